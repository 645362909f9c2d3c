import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { serveGit } from './git-http.js';
import { approversOf, GIT_ENV, StandInRepository } from './repository.js';

/** The accounts, tokens and repositories of one stand-in. */
class Site {
  root = mkdtempSync(join(tmpdir(), 'trueup-forge-'));
  accounts = ['trueup', 'reviewer', 'shop-lead', 'billing-lead'];
  teams = new Map([['team/databases', ['shop-lead', 'billing-lead']]]);
  tokens = new Map();
  repositories = new Map();
  /** What the stand-in was asked, or has answered, against the forge's rules. `stop` throws these. */
  faults = [];

  addToken(grant) {
    const token = `token-${randomUUID()}`;
    this.tokens.set(token, grant);
    return token;
  }

  repository(path) {
    const repository = this.repositories.get(path.toLowerCase());
    repository?.digestPushes();
    return repository;
  }
}

function tokenIn({ authorization = '', 'private-token': privateToken }) {
  const [scheme, value] = authorization.split(' ');
  if (!/^basic$/i.test(scheme)) return value ?? privateToken;
  return Buffer.from(value, 'base64').toString().split(':')[1];
}

function send(response, { status, headers, body = '' }) {
  const isRaw = typeof body === 'string' || Buffer.isBuffer(body);
  response.writeHead(status, { ...(isRaw ? {} : { 'content-type': 'application/json' }), ...headers });
  response.end(isRaw ? body : JSON.stringify(body));
}

function personAt(site, name) {
  const on =
    (act) =>
    async (path, number, ...rest) => {
      const repository = site.repository(path);
      act(repository, repository.pullRequest(number) ?? repository.issue(number), ...rest);
    };
  const reviewing = (verdict) => on((_, request) => request.reviews.push({ author: name, verdict }));
  return {
    openPullRequest: async (path, branch, base) =>
      site.repository(path).openPullRequest({ author: name, branch, base, title: branch, body: null }).number,
    openIssue: async (path, title, body) => site.repository(path).openIssue({ author: name, title, body }).number,
    approve: reviewing('approved'),
    review: reviewing('commented'),
    requestChanges: reviewing('changes-requested'),
    merge: on((repository, request, style = 'merge') => repository.merge(request, name, style)),
    close: on((_, item) => Object.assign(item, { state: 'closed' })),
    edit: on((_, item, page) => Object.assign(item, page)),
    reopen: on((_, item) => Object.assign(item, { state: 'open' })),
    comment: on((repository, item, body) => repository.comment(item, { author: name, body })),
  };
}

/** Starts a forge on loopback, and gives the driver that tests use. `forge` has what sets one kind apart. */
export async function startStandIn(forge) {
  const site = new Site();
  const calls = [];
  let interceptor: ((call: object, when: 'before' | 'after') => Promise<object | undefined>) | undefined;

  async function serve(request, { isGit, isPush }) {
    if (!isGit) return forge.serve(site, request);
    if (!request.account && (isPush || request.token))
      return { status: 401, headers: { 'www-authenticate': 'Basic realm="forge"' } };
    return serveGit(site.root, request);
  }

  async function answer(incoming) {
    const { method, headers } = incoming;
    const url = new URL(incoming.url, site.server);
    const token = tokenIn(headers);
    const grant = site.tokens.get(token);
    const request = { method, url, headers, token, ...grant, bytes: await buffer(incoming) };
    const isGit = /\.git\/(info\/refs|git-\w+-pack)$/.test(url.pathname);
    const call = { method, path: incoming.url, isGit, isPush: isGit && incoming.url.endsWith('git-receive-pack') };
    if (!grant) return serve(request, call);
    calls.push(call);
    const early = await interceptor?.(call, 'before');
    if (early) return early;
    const reply = await serve(request, call);
    return (await interceptor?.(call, 'after')) ?? reply;
  }

  const server = createServer((incoming, response) =>
    answer(incoming).then(
      (reply) => send(response, reply),
      (error) => {
        if (incoming.complete) site.faults.push(`${incoming.method} ${incoming.url}: ${error.message}`);
        send(response, { status: 400, body: { message: error.message } });
      },
    ),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  site.server = `http://127.0.0.1:${server.address().port}`;

  return {
    name: forge.name,
    server: site.server,
    token: site.addToken({ account: 'trueup' }),
    site,
    calls,
    tokenWithout: async (right) => site.addToken({ account: 'trueup', lacks: right }),
    async createRepository(path) {
      const gitDir = join(site.root, `${path}.git`);
      const { headRef, sharesNumbers } = forge;
      const id = site.repositories.size + 1;
      site.repositories.set(path.toLowerCase(), new StandInRepository({ id, path, gitDir, headRef, sharesNumbers }));
      return { url: `${site.server}/${path}.git`, gitDir };
    },
    async push(path, folder, refspec) {
      const repository = site.repository(path);
      await promisify(execFile)('git', ['push', '--force', repository.gitDir, refspec], { cwd: folder, env: GIT_ENV });
      repository.digestPushes();
    },
    jobEnv: (path, job = {}) => forge.jobEnv(site, path, job),
    pullRequests: async (path) =>
      site.repository(path).pullRequests.map((request) => {
        const { number, branch, base, title, body, state, reviewers } = request;
        const approvals = approversOf(request).length;
        return { number, branch, base, title, body: body ?? '', state, reviewers: [...reviewers], approvals };
      }),
    issues: async (path) => site.repository(path).issues.map(({ comments: _, ...issue }) => issue),
    async comments(path, number) {
      const repository = site.repository(path);
      const { comments } = repository.pullRequest(number) ?? repository.issue(number);
      return comments.filter(({ isSystem }) => !isSystem).map(({ id, body, author }) => ({ id, body, author }));
    },
    asPerson: (name = 'reviewer') => personAt(site, name),
    intercept(handler) {
      interceptor = handler;
    },
    async stop() {
      server.close().closeAllConnections();
      rmSync(site.root, { recursive: true, force: true, maxRetries: 3 });
      if (site.faults.length > 0) throw new Error(site.faults.join('\n'));
    },
  };
}
