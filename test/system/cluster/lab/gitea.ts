import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { PASSWORD, startGiteaServer } from './gitea-server.js';
import { eventually, Processes } from './processes.js';

const ACCOUNTS = ['trueup', 'reviewer', 'shop-lead', 'billing-lead'];
const SCOPES = { 'pull-requests': 'write:repository', issues: 'write:issue', account: 'read:user' };
const WEBHOOK = '/.webhook';

const git = (folder, ...args) => promisify(execFile)('git', args, { cwd: folder });

/** A real Gitea on loopback, with the same driver as the stand-ins of the other forges. */
export async function startGitea() {
  const lab = new GiteaLab();
  await lab.start().catch(async (error) => {
    await lab.stop();
    throw error;
  });
  return lab;
}

class GiteaLab {
  name = 'gitea';
  calls = [];
  #folder = realpathSync(mkdtempSync(join(tmpdir(), 'trueup-gitea-')));
  #processes = new Processes(this.#folder);
  #proxy = createServer((incoming, response) =>
    this.#serve(incoming, response).catch((error) => response.writeHead(500).end(String(error))),
  );
  #tokensOfTrueup = [];
  /** `URL COMMIT` of each push to a pull request that Gitea has digested. */
  #digested = new Set();
  #webhooks = new EventEmitter();
  #handler;
  #gitea;
  #personToken;

  async start() {
    // Gitea's client may keep a connection for longer than Node does by default.
    this.#proxy.keepAliveTimeout = 0;
    await once(this.#proxy.listen(0, '127.0.0.1'), 'listening');
    this.server = `http://127.0.0.1:${this.#proxy.address().port}`;
    this.#gitea = await startGiteaServer(this.#processes, this.server);
    /** For what only a test of Gitea needs. */
    this.api = this.#gitea.api;

    for (const username of ACCOUNTS) {
      const account = { username, email: `${username}@example.com`, password: PASSWORD, must_change_password: false };
      await this.api('POST', 'admin/users', account);
    }
    await this.api('POST', 'orgs', { username: 'team' });
    const units_map = { 'repo.code': 'write', 'repo.issues': 'write', 'repo.pulls': 'write' };
    for (const [name, members] of Object.entries({ writers: ACCOUNTS, databases: ['reviewer'] })) {
      const { id } = await this.api('POST', 'orgs/team/teams', { name, units_map, includes_all_repositories: true });
      for (const member of members) await this.api('PUT', `teams/${id}/members/${member}`);
    }
    const config = { url: this.server + WEBHOOK, content_type: 'json' };
    await this.api('POST', 'orgs/team/hooks', { type: 'gitea', active: true, events: ['pull_request_sync'], config });
    this.#personToken = await this.#newToken('reviewer', ['write:repository']);
    this.token = await this.tokenWithout();
  }

  /** `right` may also be `account`. Pushing and pull requests share a scope, so a token without it can still read. */
  async tokenWithout(right) {
    const scopes = Object.entries(SCOPES).flatMap(([name, scope]) => (name === right ? [] : scope));
    const token = await this.#newToken('trueup', right === 'pull-requests' ? [...scopes, 'read:repository'] : scopes);
    this.#tokensOfTrueup.push(token);
    return token;
  }

  async createRepository(path) {
    await this.api('POST', 'orgs/team/repos', { name: path.split('/')[1], default_branch: 'main' });
    const gitDir = this.#gitDirOf(path);
    // It only refuses pushes to refs/pull/, and costs a start of Gitea for each branch of each push.
    rmSync(join(gitDir, 'hooks/update'));
    return { url: `${this.server}/${path}.git`, gitDir };
  }

  async push(path, folder, refspec) {
    const url = `${this.server.replace('//', `//reviewer:${this.#personToken}@`)}/${path}.git`;
    await git(folder, '-c', 'credential.helper=', 'push', '--quiet', '--force', url, refspec);
  }

  /** Gitea has no merge queue, but its runner would pass such an event on as it does any other. */
  jobEnv(path, { number, branch, baseBranch = 'main', queueBase } = {}) {
    const [name, event] = queueBase
      ? ['merge_group', { merge_group: { base_sha: queueBase, base_ref: `refs/heads/${baseBranch}` } }]
      : number || branch
        ? ['pull_request', { number, pull_request: { number, head: { ref: branch }, base: { ref: baseBranch } } }]
        : ['schedule', {}];
    const file = join(this.#folder, `${randomUUID()}.json`);
    writeFileSync(file, JSON.stringify(event));
    return {
      GITEA_ACTIONS: 'true',
      GITHUB_ACTIONS: 'true',
      GITHUB_SERVER_URL: this.server,
      GITHUB_API_URL: `${this.server}/api/v1`,
      GITHUB_REPOSITORY: path,
      GITHUB_EVENT_NAME: name,
      GITHUB_EVENT_PATH: file,
      ...(event.pull_request
        ? { GITHUB_REF: `refs/pull/${number}/head`, GITHUB_HEAD_REF: branch, GITHUB_BASE_REF: baseBranch }
        : { GITHUB_REF: `refs/heads/${baseBranch}`, GITHUB_REF_NAME: baseBranch }),
    };
  }

  async pullRequests(path) {
    const describe = async ({ number, head, base, title, body, state, merged }) => {
      const reviews = await this.#gitea.list(`repos/${path}/pulls/${number}/reviews`);
      const asked = reviews.filter((review) => review.state === 'REQUEST_REVIEW');
      return {
        ...{ number, branch: head.label, base: base.label, title, body, state: merged ? 'merged' : state },
        reviewers: asked.map(({ user, team }) => (team ? `team/${team.name}` : user.login)),
        approvals: reviews.filter((one) => one.state === 'APPROVED' && one.official && !one.dismissed).length,
      };
    };
    return Promise.all((await this.#pullsIn(path, 'all')).map(describe));
  }

  async issues(path) {
    const issues = await this.#gitea.list(`repos/${path}/issues?state=all&type=issues`);
    return issues.map(({ number, title, body, state, user }) => ({ number, title, body, state, author: user.login }));
  }

  async comments(path, number) {
    const comments = await this.api('GET', `repos/${path}/issues/${number}/comments`);
    return comments.map(({ id, body, user }) => ({ id, body, author: user.login }));
  }

  asPerson(name = 'reviewer') {
    const act = (method, path, body) => this.api(method, `repos/${path}`, body, { sudo: name });
    return {
      openPullRequest: async (path, head, base = 'main') =>
        (await act('POST', `${path}/pulls`, { head, base, title: `Merge ${head}` })).number,
      approve: async (path, number) => {
        await this.#dismissStaleApprovals(path, (await act('GET', `${path}/pulls/${number}`)).base.label);
        await act('POST', `${path}/pulls/${number}/reviews`, { event: 'APPROVED' });
      },
      review: (path, number) => act('POST', `${path}/pulls/${number}/reviews`, { event: 'COMMENT', body: 'Why?' }),
      merge: async (path, number, style = 'merge') => {
        const { base, head } = await act('GET', `${path}/pulls/${number}`);
        // Gitea gives one answer for a conflict and for a merge check that is still in its queue.
        await git(this.#gitDirOf(path), 'merge-tree', '--write-tree', `refs/heads/${base.label}`, head.sha);
        await eventually(() => act('POST', `${path}/pulls/${number}/merge`, { Do: style }), 30);
      },
      close: (path, number) => act('PATCH', `${path}/pulls/${number}`, { state: 'closed' }),
      edit: (path, number, page) => act('PATCH', `${path}/pulls/${number}`, page),
      reopen: (path, number) => act('PATCH', `${path}/pulls/${number}`, { state: 'open' }),
      comment: (path, number, body) => act('POST', `${path}/issues/${number}/comments`, { body }),
      openIssue: async (path, title, body) => (await act('POST', `${path}/issues`, { title, body })).number,
    };
  }

  intercept(handler) {
    this.#handler = handler;
  }

  async stop() {
    this.#proxy.close().closeAllConnections();
    await this.#processes.stop();
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }

  #gitDirOf(path) {
    return join(this.#folder, 'repositories', `${path.toLowerCase()}.git`);
  }

  async #newToken(name, scopes) {
    const authorization = `Basic ${btoa(`${name}:${PASSWORD}`)}`;
    return (await this.api('POST', `users/${name}/tokens`, { name: randomUUID(), scopes }, { authorization })).sha1;
  }

  /** A repository has no list of pull requests before its first push. */
  async #pullsIn(path, state) {
    const { empty } = await this.api('GET', `repos/${path}`);
    return empty ? [] : this.#gitea.list(`repos/${path}/pulls?state=${state}`);
  }

  async #dismissStaleApprovals(path, base) {
    const rules = `repos/${path}/branch_protections`;
    if ((await this.api('GET', rules)).some(({ rule_name }) => rule_name === base)) return;
    await this.api('POST', rules, {
      rule_name: base,
      enable_push: true,
      enable_force_push: true,
      dismiss_stale_approvals: true,
    });
  }

  async #serve(incoming, response) {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming);
    if (url === WEBHOOK) {
      const { pull_request: pull } = JSON.parse(body);
      this.#digested.add(`${pull.url} ${pull.head.sha}`);
      this.#webhooks.emit('digested');
      return response.end();
    }
    const [scheme, credential = ''] = headers.authorization?.split(' ') ?? [];
    const isTrueup = this.#tokensOfTrueup.includes(scheme === 'Basic' ? atob(credential).split(':')[1] : credential);
    const [, repository, service] = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(info\/refs|git-\w+-pack)/.exec(url) ?? [];
    const call = { method, path: url, isGit: Boolean(service), isPush: service === 'git-receive-pack' };
    if (isTrueup) this.calls.push(call);

    const intercepted = (moment) => (isTrueup ? this.#handler?.(call, moment) : undefined);
    const forward = () => this.#forward({ method, path: url, headers }, body);
    let reply = await intercepted('before');
    if (!reply?.status) {
      const served = await (call.isPush ? this.#digesting(repository, forward) : forward());
      reply = await intercepted('after');
      if (!reply?.status) reply = served;
    }
    const isText = typeof reply.body !== 'object' || Buffer.isBuffer(reply.body);
    response.writeHead(reply.status, reply.headers).end(isText ? reply.body : JSON.stringify(reply.body));
  }

  async #forward(options, body) {
    const [reply] = await once(request(this.#gitea.origin, { ...options, agent: false }).end(body), 'response');
    return { status: reply.statusCode, headers: reply.headers, body: await buffer(reply) };
  }

  /** Gitea dismisses approvals some time after a push, and then calls the webhook. The push ends only with that. */
  async #digesting(path, push) {
    const heads = async () => (await this.#pullsIn(path, 'open')).map(({ url, head }) => [url, head.sha]);
    const before = new Map(await heads());
    const reply = await push();
    const moved = before.size === 0 ? [] : (await heads()).filter(([url, sha]) => (before.get(url) ?? sha) !== sha);
    const signal = AbortSignal.timeout(30_000);
    for (const key of moved.map((head) => head.join(' ')))
      while (!this.#digested.has(key)) await once(this.#webhooks, 'digested', { signal });
    return reply;
  }
}
