import { approversOf, isOpen } from './repository.js';
import { pageOf, routeOf } from './routes.js';
import { startStandIn } from './stand-in.js';

const PROJECT = '/projects/{id}';
const REQUEST = `${PROJECT}/merge_requests/{merge_request_iid}`;
const PAGING = ['page', 'per_page'];
const ORDER = [...PAGING, 'order_by', 'sort'];
const QUICK_ACTION = /^\/(close|merge|approve|assign|label|draft)( .*)?$/im;
const REVIEWER_STATES = {
  approved: 'approved',
  commented: 'reviewed',
  dismissed: 'unapproved',
  'changes-requested': 'requested_changes',
};

const refusal = (status, message) => ({ status, body: { message } });
const NOT_FOUND = refusal(404, '404 Not found');
const FORBIDDEN = refusal(403, '403 Forbidden');

const userJson = (site, username) => ({ id: site.accounts.indexOf(username) + 1, username, state: 'active' });
const stateOf = (item) => (isOpen(item) ? 'opened' : item.state);

function issueJson({ site, repository }, item) {
  return {
    // An id counts through the whole server, and no path takes it.
    id: 1000 + item.number,
    iid: item.number,
    web_url: `${site.server}/${repository.path}/-/${item.branch ? 'merge_requests' : 'issues'}/${item.number}`,
    state: stateOf(item),
    title: item.title,
    description: item.body || null,
    author: userJson(site, item.author),
  };
}

function mergeRequestJson(context, request) {
  return {
    ...issueJson(context, request),
    source_branch: request.branch,
    target_branch: request.base,
    source_project_id: request.fork ? null : context.repository.id,
    target_project_id: context.repository.id,
    sha: request.head,
    reviewers: request.reviewers.map((name) => userJson(context.site, name)),
  };
}

function noteJson({ site }, { id, author, body, isSystem = false, type = null }) {
  return { id, type, body, author: userJson(site, author), system: isSystem };
}

function listing(context, items, describe) {
  const { state = 'all', sort = 'desc' } = context.fields;
  const found = items.filter((item) => state === 'all' || stateOf(item) === state);
  return pageOf(sort === 'asc' ? found : found.toReversed(), context.url, 20, (item) => describe(context, item));
}

/** Text as GitLab stores it. trueup must never run a quick action. */
function stored(text = '') {
  const plain = text.replaceAll('\r', '').trimEnd();
  if (QUICK_ACTION.test(plain)) throw new Error(`This would run the quick action ${QUICK_ACTION.exec(plain)[0]}`);
  return plain;
}

function edit(item, { title = item.title, description = item.body ?? '', state_event: event }) {
  const state = item.state === 'merged' ? 'merged' : ({ close: 'closed', reopen: 'open' }[event] ?? item.state);
  return Object.assign(item, { title, body: stored(description), state });
}

function withNote({ item, params }, act) {
  const index = item.comments.findIndex(({ id }) => id === Number(params.note_id));
  if (index < 0) return NOT_FOUND;
  return item.comments[index].isSystem ? FORBIDDEN : act(item.comments, index);
}

/** Each route has the documented attributes that the stand-in knows, and refuses any other. */
const ROUTES = {
  'GET /user': { takes: [], serve: ({ site, account }) => ({ status: 200, body: userJson(site, account) }) },
  'GET /users': {
    takes: ['username'],
    serve({ site, fields, url }) {
      const found = site.accounts.filter((name) => name === fields.username.toLowerCase());
      return pageOf(found, url, 20, (name) => userJson(site, name));
    },
  },
  'GET /groups/{group}/members': {
    takes: PAGING,
    serve({ site, params, url }) {
      const members = site.teams.get(params.group.toLowerCase());
      return members ? pageOf(members, url, 20, (name) => userJson(site, name)) : refusal(404, '404 Group Not Found');
    },
  },
  [`GET ${PROJECT}/merge_requests`]: {
    takes: [...ORDER, 'state', 'source_branch', 'target_branch'],
    serve(context) {
      const { source_branch: source, target_branch: target } = context.fields;
      const isWanted = ({ branch, base }) => branch === (source ?? branch) && base === (target ?? base);
      return listing(context, context.repository.pullRequests.filter(isWanted), mergeRequestJson);
    },
  },
  [`POST ${PROJECT}/merge_requests`]: {
    takes: ['source_branch', 'target_branch', 'title', 'description'],
    serve(context) {
      const { repository, account, fields } = context;
      const { source_branch: branch, target_branch: base, title } = fields;
      if (!repository.branches().has(branch)) return refusal(400, { source_branch: ['does not exist'] });
      const open = repository.openFrom(branch, base);
      if (open)
        return refusal(409, [`Another open merge request already exists for this source branch: !${open.number}`]);
      const request = repository.openPullRequest({
        author: account,
        branch,
        base,
        title,
        body: stored(fields.description),
      });
      return { status: 201, body: mergeRequestJson(context, request) };
    },
  },
  [`GET ${REQUEST}`]: {
    takes: [],
    serve: (context) => ({ status: 200, body: mergeRequestJson(context, context.item) }),
  },
  [`PUT ${REQUEST}`]: {
    takes: ['title', 'description', 'state_event', 'reviewer_ids'],
    serve(context) {
      const { site, repository, item, account, fields } = context;
      const ids = fields.reviewer_ids?.slice(0, repository.isFreeTier ? 1 : undefined);
      if (ids) item.reviewers = ids.flatMap((id) => site.accounts[id - 1] ?? []);
      repository.comment(item, { author: account, body: 'changed the description', isSystem: true });
      return { status: 200, body: mergeRequestJson(context, edit(item, fields)) };
    },
  },
  [`GET ${REQUEST}/approvals`]: {
    takes: [],
    serve({ site, item }) {
      const approvers = approversOf(item).map((name) => ({ user: userJson(site, name) }));
      return { status: 200, body: { approved: true, approvals_required: 0, approved_by: approvers } };
    },
  },
  [`GET ${REQUEST}/reviewers`]: {
    takes: PAGING,
    serve: ({ site, item, url }) =>
      pageOf(item.reviewers, url, 20, (name) => ({
        user: userJson(site, name),
        state: REVIEWER_STATES[item.reviews.findLast(({ author }) => author === name)?.verdict] ?? 'unreviewed',
      })),
  },
  [`GET ${REQUEST}/notes`]: {
    takes: ORDER,
    serve(context) {
      const { comments, reviews, reviewers } = context.item;
      // Someone who was not asked reviews by a comment on the diff.
      const onDiff = reviews
        .filter(
          ({ author, verdict }) => ['commented', 'changes-requested'].includes(verdict) && !reviewers.includes(author),
        )
        .map(({ author }, i) => ({ id: 1e6 + i, author, body: 'Why?', type: 'DiffNote' }));
      return listing(context, [...comments, ...onDiff], noteJson);
    },
  },
  [`POST ${REQUEST}/notes`]: {
    takes: ['body'],
    serve(context) {
      const { repository, item, account, fields } = context;
      const note = repository.comment(item, { author: account, body: stored(fields.body) });
      return { status: 201, body: noteJson(context, note) };
    },
  },
  [`PUT ${REQUEST}/notes/{note_id}`]: {
    takes: ['body'],
    serve: (context) =>
      withNote(context, (notes, i) => {
        notes[i].body = stored(context.fields.body);
        return { status: 200, body: noteJson(context, notes[i]) };
      }),
  },
  [`DELETE ${REQUEST}/notes/{note_id}`]: {
    takes: [],
    serve: (context) =>
      withNote(context, (notes, i) => {
        notes.splice(i, 1);
        return { status: 204 };
      }),
  },
  [`GET ${PROJECT}/issues`]: {
    takes: [...ORDER, 'state', 'scope'],
    serve(context) {
      const isWanted = ({ author }) => context.fields.scope !== 'created_by_me' || author === context.account;
      return listing(context, context.repository.issues.filter(isWanted), issueJson);
    },
  },
  [`POST ${PROJECT}/issues`]: {
    takes: ['title', 'description'],
    serve(context) {
      const { repository, account, fields } = context;
      const issue = repository.openIssue({ author: account, title: fields.title, body: stored(fields.description) });
      return { status: 201, body: issueJson(context, issue) };
    },
  },
  [`PUT ${PROJECT}/issues/{issue_iid}`]: {
    takes: ['title', 'description', 'state_event'],
    serve: (context) => ({ status: 200, body: issueJson(context, edit(context.item, context.fields)) }),
  },
};

function serve(site, request) {
  const { method, url, bytes, account, lacks } = request;
  if (!account) return refusal(401, '401 Unauthorized');
  // GitLab has no scope for issues or merge requests alone. The nearest token is one with read_api.
  if (lacks && method !== 'GET') return { status: 403, body: { error: 'insufficient_scope', scope: 'api' } };
  const { route, params } = routeOf(Object.keys(ROUTES), method, /^\/api\/v4(.*)/.exec(url.pathname)?.[1]) ?? {};
  if (!route) throw new Error('The stand-in does not know this call.');
  const fields = { ...Object.fromEntries(url.searchParams), ...(bytes.length > 0 && JSON.parse(bytes)) };
  const unknown = Object.keys(fields).filter((name) => !ROUTES[route].takes.includes(name));
  if (unknown.length > 0) throw new Error(`The stand-in does not know the attribute ${unknown}.`);

  const repository = params.id && site.repository(params.id);
  if (params.id && !repository) return refusal(404, '404 Project Not Found');
  if (route.includes('/issues') && !repository.hasIssues) return FORBIDDEN;
  const item = repository?.pullRequest(params.merge_request_iid) ?? repository?.issue(params.issue_iid);
  if (route.includes('_iid}') && !item) return NOT_FOUND;
  return ROUTES[route].serve({ ...request, site, repository, item, params, fields });
}

function jobEnv({ server }, path, { number, branch, baseBranch = 'main', queueBase }) {
  const common = {
    CI: 'true',
    GITLAB_CI: 'true',
    CI_SERVER_URL: server,
    CI_API_V4_URL: `${server}/api/v4`,
    CI_PROJECT_PATH: path,
    CI_DEFAULT_BRANCH: 'main',
  };
  if (!number && !queueBase) return { ...common, CI_PIPELINE_SOURCE: 'push', CI_COMMIT_BRANCH: branch ?? baseBranch };
  return {
    ...common,
    CI_PIPELINE_SOURCE: 'merge_request_event',
    CI_MERGE_REQUEST_EVENT_TYPE: queueBase ? 'merge_train' : 'detached',
    CI_MERGE_REQUEST_IID: String(number ?? 1),
    CI_MERGE_REQUEST_PROJECT_PATH: path,
    CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: branch ?? 'change',
    CI_MERGE_REQUEST_TARGET_BRANCH_NAME: baseBranch,
    CI_MERGE_REQUEST_TARGET_BRANCH_SHA: queueBase ?? '',
  };
}

/** A stand-in for GitLab, written from its documentation. */
export const startGitLab = () =>
  startStandIn({ name: 'gitlab', headRef: (number) => `refs/merge-requests/${number}/head`, serve, jobEnv });
