import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildClientSchema, type GraphQLSchema, graphql } from 'graphql';
import { ROOT } from '../project.js';
import { checkReply, checkRequest, completeReply } from './github-description.js';
import { isOpen } from './repository.js';
import { pageOf, routeOf } from './routes.js';
import { startStandIn } from './stand-in.js';

const REPO = '/repos/{owner}/{repo}';
const LONGEST_BODY = 65_536;
const REVIEW_STATES = {
  approved: 'APPROVED',
  commented: 'COMMENTED',
  dismissed: 'DISMISSED',
  'changes-requested': 'CHANGES_REQUESTED',
};

const refusal = (status, message, headers) => ({ status, headers, body: { message } });
const NOT_FOUND = refusal(404, 'Not Found');
const invalid = (error) => ({
  status: 422,
  body: { message: 'Validation Failed', errors: [{ code: 'custom', ...error }] },
});

const userJson = (login) => ({ login });
const commentJson = ({ id, author, body }) => ({ id, user: userJson(author), body });

function itemJson({ site, repository }, item) {
  return {
    number: item.number,
    html_url: `${site.server}/${repository.path}/${item.branch ? 'pull' : 'issues'}/${item.number}`,
    state: isOpen(item) ? 'open' : 'closed',
    title: item.title,
    body: item.body || null,
    user: userJson(item.author),
  };
}

const issueJson = (context, item) => ({ ...itemJson(context, item), ...(item.branch && { pull_request: {} }) });

function pullRequestJson(context, request) {
  const own = { id: context.repository.id, full_name: context.repository.path };
  return {
    ...itemJson(context, request),
    requested_reviewers: request.reviewers.filter((name) => !name.includes('/')).map(userJson),
    merged_at: request.state === 'merged' ? '2026-01-02T00:00:00Z' : null,
    head: { ref: request.branch, sha: request.head, repo: request.fork ? { id: 0, full_name: request.fork } : own },
    base: { ref: request.base, repo: own },
  };
}

function listing(context, items, describe) {
  const { state = 'open', direction = 'desc' } = context.query;
  const found = items.filter((item) => state === 'all' || isOpen(item) === (state === 'open'));
  found.sort((a, b) => (a.number - b.number) * (direction === 'asc' ? 1 : -1));
  return pageOf(found, context.url, 30, (item) => describe(context, item));
}

/** Pull requests are issues too, and have their comments under that name. */
const itemIn = ({ repository, params }) =>
  repository.pullRequest(params.issue_number) ?? repository.issue(params.issue_number);

function edit(item, { title = item.title, body = item.body, state = item.state }) {
  return Object.assign(item, { title, body, state: item.state === 'merged' ? 'merged' : state });
}

function withComment({ repository, params }, act) {
  for (const { comments } of [...repository.pullRequests, ...repository.issues]) {
    const index = comments.findIndex(({ id }) => id === Number(params.comment_id));
    if (index >= 0) return act(comments, index);
  }
  return NOT_FOUND;
}

const PULL_REQUEST_ROUTES = {
  [`GET ${REPO}/pulls`](context) {
    const { repository, query } = context;
    const labelOf = ({ fork, branch }) => `${(fork ?? repository.path).split('/')[0]}:${branch}`;
    // GitHub ignores a head that lacks its owner.
    const requests = repository.pullRequests
      .filter((request) => !query.head?.includes(':') || labelOf(request) === query.head)
      .filter(({ base }) => base === (query.base ?? base));
    return listing(context, requests, pullRequestJson);
  },
  [`POST ${REPO}/pulls`](context) {
    const { repository, account, body } = context;
    const branch = body.head.split(':').at(-1);
    const branches = repository.branches();
    if (!branches.has(branch)) return invalid({ field: 'head', code: 'invalid' });
    if (!branches.has(body.base)) return invalid({ field: 'base', code: 'invalid' });
    if (repository.openFrom(branch, body.base))
      return invalid({ message: `A pull request already exists for ${context.params.owner}:${branch}.` });
    if (repository.contains(branches.get(body.base), branches.get(branch)))
      return invalid({ message: `No commits between ${body.base} and ${branch}` });
    const request = repository.openPullRequest({ ...body, author: account, branch });
    return { status: 201, body: pullRequestJson(context, request) };
  },
  [`PATCH ${REPO}/pulls/{pull_number}`]: (context) => ({
    status: 200,
    body: pullRequestJson(context, edit(context.item, context.body)),
  }),
  [`GET ${REPO}/pulls/{pull_number}/reviews`]: ({ item, url }) =>
    pageOf(item.reviews, url, 30, ({ author, verdict }) => ({ user: userJson(author), state: REVIEW_STATES[verdict] })),
  [`POST ${REPO}/pulls/{pull_number}/requested_reviewers`](context) {
    const { site, item, params, body } = context;
    const people = body.reviewers ?? [];
    const teams = (body.team_reviewers ?? []).map((slug) => `${params.owner}/${slug}`);
    if (people.includes(item.author)) return refusal(422, 'Review cannot be requested from pull request author.');
    if (!people.every((name) => site.accounts.includes(name)) || !teams.every((team) => site.teams.has(team)))
      return refusal(422, 'Reviews may only be requested from collaborators.');
    item.reviewers = [...new Set([...item.reviewers, ...people, ...teams])];
    return { status: 201, body: pullRequestJson(context, item) };
  },
  [`GET ${REPO}/issues/{issue_number}/comments`]: ({ item, url }) => pageOf(item.comments, url, 30, commentJson),
  [`POST ${REPO}/issues/{issue_number}/comments`]: ({ repository, item, account, body }) => ({
    status: 201,
    body: commentJson(repository.comment(item, { author: account, body: body.body })),
  }),
  [`PATCH ${REPO}/issues/comments/{comment_id}`]: (context) =>
    withComment(context, (comments, i) => ({
      status: 200,
      body: commentJson(Object.assign(comments[i], context.body)),
    })),
  [`DELETE ${REPO}/issues/comments/{comment_id}`]: (context) =>
    withComment(context, (comments, i) => {
      comments.splice(i, 1);
      return { status: 204 };
    }),
};

const ISSUES_ARE_OFF = refusal(410, 'Issues are disabled for this repo');

const ISSUE_ROUTES = {
  [`GET ${REPO}/issues`](context) {
    const { issues, pullRequests, hasIssues } = context.repository;
    const items = [...(hasIssues ? issues : []), ...pullRequests];
    const created = items.filter(({ author }) => author === (context.query.creator ?? author));
    return listing(context, created, issueJson);
  },
  [`POST ${REPO}/issues`](context) {
    const { repository, account, body } = context;
    if (!repository.hasIssues) return ISSUES_ARE_OFF;
    return { status: 201, body: issueJson(context, repository.openIssue({ ...body, author: account })) };
  },
  [`PATCH ${REPO}/issues/{issue_number}`](context) {
    if (!context.repository.hasIssues) return ISSUES_ARE_OFF;
    return { status: 200, body: issueJson(context, edit(context.item, context.body)) };
  },
};

const ROUTES = { ...PULL_REQUEST_ROUTES, ...ISSUE_ROUTES };

function serveRest(site, request, { route, params }, query, body) {
  const repository = site.repository(`${params.owner}/${params.repo}`);
  if (!repository) return NOT_FOUND;
  const right = route in ISSUE_ROUTES ? 'issues' : 'pull-requests';
  if (request.lacks === right) {
    const needed = `${right.replace('-', '_')}=${request.method === 'GET' ? 'read' : 'write'}`;
    return refusal(403, 'Resource not accessible by personal access token', {
      'x-accepted-github-permissions': needed,
    });
  }
  if (body?.body?.length > LONGEST_BODY)
    return invalid({ field: 'body', message: `body is too long (maximum is ${LONGEST_BODY} characters)` });
  const context = { ...request, site, repository, params, query, body };
  const item = params.pull_number ? repository.pullRequest(params.pull_number) : itemIn(context);
  if ((params.pull_number || params.issue_number) && !item) return NOT_FOUND;
  return ROUTES[route]({ ...context, item });
}

let schema: GraphQLSchema | undefined;

/** Runs the query on GitHub's own schema, which checks both it and the reply. */
async function serveGraphQl({ account }, { query, variables }) {
  // The package exports no path to this file, and its entry point would parse it twice.
  schema ??= buildClientSchema(
    JSON.parse(readFileSync(join(ROOT, 'node_modules/@octokit/graphql-schema/schema.json'))),
  );
  const rootValue = { viewer: { login: account } };
  const { data, errors } = await graphql({ schema, source: query, variableValues: variables, rootValue });
  if (errors) throw new Error(`GitHub's schema does not allow this query: ${errors.join('; ')}`);
  return { status: 200, body: { data } };
}

/** The paths are those of GitHub Enterprise Server, since the stand-in has only one host. */
function serve(site, request) {
  const { method, url, bytes, account } = request;
  if (!account) return refusal(401, 'Bad credentials');
  const body = bytes.length > 0 ? JSON.parse(bytes) : undefined;
  if (method === 'POST' && url.pathname === '/api/graphql') return serveGraphQl(request, body);
  const found = routeOf(Object.keys(ROUTES), method, /^\/api\/v3(.*)/.exec(url.pathname)?.[1]);
  if (!found) throw new Error('The stand-in does not know this call.');
  const query = Object.fromEntries(url.searchParams);
  checkRequest(found.route, { ...found.params, ...query }, body);
  const reply = completeReply(found.route, serveRest(site, request, found, query, body));
  checkReply(found.route, reply);
  return reply;
}

function eventOf({ number, branch, baseBranch = 'main', queueBase }) {
  if (queueBase) {
    const ref = `refs/heads/gh-readonly-queue/${baseBranch}/pr-${number ?? 1}-${queueBase}`;
    const group = { head_ref: ref, base_ref: `refs/heads/${baseBranch}`, base_sha: queueBase };
    return { name: 'merge_group', ref, payload: { merge_group: group } };
  }
  if (!number) return { name: 'push', ref: `refs/heads/${branch ?? baseBranch}`, payload: {} };
  return {
    name: 'pull_request',
    ref: `refs/pull/${number}/merge`,
    payload: { number, pull_request: { number, head: { ref: branch }, base: { ref: baseBranch } } },
    env: { GITHUB_HEAD_REF: branch, GITHUB_BASE_REF: baseBranch },
  };
}

function jobEnv({ root, server }, path, job) {
  const { name, ref, payload, env } = eventOf(job);
  const file = join(root, `event-${randomUUID()}.json`);
  writeFileSync(file, JSON.stringify(payload));
  return {
    CI: 'true',
    GITHUB_ACTIONS: 'true',
    GITHUB_SERVER_URL: server,
    GITHUB_API_URL: `${server}/api/v3`,
    GITHUB_REPOSITORY: path,
    GITHUB_EVENT_NAME: name,
    GITHUB_EVENT_PATH: file,
    GITHUB_REF: ref,
    GITHUB_REF_NAME: ref.split('/').slice(2).join('/'),
    GITHUB_HEAD_REF: '',
    GITHUB_BASE_REF: '',
    ...env,
  };
}

/** A stand-in for GitHub, which checks each request and each reply against GitHub's published description. */
export const startGitHub = () =>
  startStandIn({ name: 'github', headRef: (number) => `refs/pull/${number}/head`, sharesNumbers: true, serve, jobEnv });
