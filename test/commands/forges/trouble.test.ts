import { once } from 'node:events';
import { createServer } from 'node:http';
import { inspect } from 'node:util';
import { afterAll, afterEach, describe, expect, it, onTestFinished } from 'vitest';
import { GitHubForge } from '../../../src/commands/forges/github/forge.js';
import { github } from '../../../src/commands/forges/github/kind.js';
import { GitLabForge } from '../../../src/commands/forges/gitlab/forge.js';
import { gitlab } from '../../../src/commands/forges/gitlab/kind.js';
import { InputError } from '../../../src/core/base/problems.js';
import { connected, PAGE, SHORT_LIMITS } from '../../support/forges/connected.js';
import { startGitHub } from '../../support/forges/github.js';
import { startGitLab } from '../../support/forges/gitlab.js';

const JSON_TYPE = { 'content-type': 'application/json' };
const HTML_TYPE = { 'content-type': 'text/html' };
const TRIES = SHORT_LIMITS.retries + 1;
const inSeconds = (seconds) => String(Math.floor(Date.now() / 1000) + seconds);

const FORGES = [
  {
    kind: github,
    Client: GitHubForge,
    driver: await startGitHub(),
    rights: { issues: '"Issues: write"', 'pull-requests': '"Pull requests: write"' },
    quotaSpent: (seconds) => ({
      status: 403,
      headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': inSeconds(seconds) },
      body: { message: 'API rate limit exceeded' },
    }),
    tooFast: (seconds) => ({
      status: 403,
      headers: { 'retry-after': String(seconds) },
      body: { message: 'You have exceeded a secondary rate limit.' },
    }),
  },
  {
    kind: gitlab,
    Client: GitLabForge,
    driver: await startGitLab(),
    rights: { issues: 'the scope api', 'pull-requests': 'the scope api' },
    quotaSpent: (seconds) => ({ status: 429, headers: { 'ratelimit-reset': inSeconds(seconds) }, body: 'Retry later' }),
    tooFast: (seconds) => ({ status: 429, headers: { 'retry-after': String(seconds) }, body: 'Retry later' }),
  },
];

/** Another server on loopback, for the length of one test. */
async function otherServer(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}

describe.each(FORGES)('$driver.name', ({ kind, Client, driver, rights, quotaSpent, tooFast }) => {
  afterEach(() => driver.intercept(undefined));
  afterAll(() => driver.stop());

  const setUp = () => connected(driver, kind, Client);
  const clientAt = (server, limits = {}) =>
    new Client({ server, api: kind.apiAt(server), path: 'team/a' }, driver.token, { ...SHORT_LIMITS, ...limits });

  /** Answers the next calls in the forge's place. */
  const answer = (reply, times = Infinity, at = 'before') => {
    let left = times;
    driver.intercept((_, when) => (when === at && left-- > 0 ? reply : undefined));
  };

  async function failureOf(call, token = driver.token) {
    const error = await call.catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(inspect(error, { depth: null })).not.toContain(token);
    return error.message;
  }

  it('reads every page of each list, and leaves out forks', async () => {
    const { forge, repository } = await setUp();
    const { number } = await forge.openPullRequest('fix', 'main', PAGE);
    for (let i = 0; i < 105; i++) {
      repository.openPullRequest({ author: 'reviewer', branch: 'fix', base: 'main', ...PAGE, fork: 'team/fork' });
      repository.openIssue({ author: 'trueup', title: `${i}`, body: null });
      repository.comment(repository.pullRequest(number), { author: i % 2 ? 'reviewer' : 'trueup', body: `${i}` });
    }
    repository.pullRequest(number).state = 'closed';
    const newest = await forge.openPullRequest('fix', 'main', PAGE);
    expect(await forge.openPullRequests('main')).toEqual([newest]);
    for (const request of repository.pullRequests) if (request.fork) request.state = 'closed';
    expect(await forge.lastEndedPullRequest('fix', 'main')).toMatchObject({ number });
    const issues = await forge.ownIssues('open');
    expect(issues.map(({ title, body }) => title + body)).toEqual(Array.from({ length: 105 }, (_, i) => `${i}`));
    const comments = await forge.ownComments(number);
    expect(comments.map(({ body }) => body)).toEqual(Array.from({ length: 53 }, (_, i) => `${2 * i}`));
  });

  describe.each([
    [
      'a 502',
      { status: 502, headers: HTML_TYPE, body: '<html>Bad gateway</html>' },
      '(HTTP 502). The server has failed',
    ],
    ['an empty reply', { status: 200, headers: JSON_TYPE, body: '' }, 'The reply was empty'],
    ['no content', { status: 204 }, 'The reply was empty'],
    ['half a reply', { status: 200, headers: JSON_TYPE, body: '[{"a":' }, 'not the JSON'],
    ['a login page', { status: 200, headers: HTML_TYPE, body: '<html>Sign in</html>' }, 'not a login page'],
  ])('%s', (_, reply, message) => {
    it('is tried again, and is never taken for an empty list', async () => {
      const { forge } = await setUp();
      const opened = await forge.openPullRequest('fix', 'main', PAGE);
      answer(reply, TRIES - 1);
      expect(await forge.openPullRequests('main')).toEqual([opened]);
      answer(reply);
      driver.calls.length = 0;
      expect(await failureOf(forge.openPullRequests('main'))).toContain(message);
      expect(driver.calls).toHaveLength(TRIES);
    });

    it.each(['before', 'after'])('%s a write leaves one pull request, comment and issue', async (moment) => {
      const { forge, path } = await setUp();
      answer(reply, 1, moment);
      expect(await forge.openPullRequest('fix', 'main', PAGE)).toMatchObject({ number: 1, branch: 'fix', ...PAGE });
      answer(reply, 1, moment);
      await forge.addComment(1, 'Once.\n');
      answer(reply, 1, moment);
      await forge.openIssue(PAGE);
      for (const all of [driver.pullRequests(path), driver.comments(path, 1), driver.issues(path)])
        expect(await all).toHaveLength(1);
    });
  });

  it('bounds the tries of a write, and of the look at whether it has worked', async () => {
    const { forge } = await setUp();
    driver.intercept(({ method }) => (method === 'POST' ? { status: 502 } : undefined));
    expect(await failureOf(forge.openIssue(PAGE))).toContain('could not open an issue (HTTP 502)');
    expect(driver.calls.filter(({ method }) => method === 'POST')).toHaveLength(TRIES);
    answer({ status: 502 });
    driver.calls.length = 0;
    expect(await failureOf(forge.openIssue(PAGE))).toContain('HTTP 502');
    expect(driver.calls).toHaveLength(1 + TRIES);
  });

  it('takes JSON of another shape for no answer', async () => {
    const { forge } = await setUp();
    answer({ status: 200, body: {} });
    for (const call of [
      () => forge.openPullRequests('main'),
      () => forge.openPullRequest('fix', 'main', PAGE),
      () => forge.reviewStateOf(1),
      () => forge.ownComments(1),
      () => forge.ownIssues('open'),
    ])
      expect(await failureOf(call())).toContain('not the JSON');
  });

  it('gives up on pages that never end', async () => {
    const { forge } = await setUp();
    answer({ status: 200, headers: { link: `<${driver.server}/list?page=2>; rel="next"` }, body: [] });
    expect(await failureOf(forge.openPullRequests('main'))).toContain('not the JSON');
  });

  describe.each([
    ['a spent quota', quotaSpent],
    ['a limit on speed', tooFast],
    ['a 429 with Retry-After', (seconds) => ({ status: 429, headers: { 'retry-after': String(seconds) } })],
  ])('%s', (_, limit) => {
    it('is waited for if it ends soon', async () => {
      const { forge } = await setUp();
      const end = Number(inSeconds(1)) * 1000;
      driver.intercept((_, when) => (when === 'before' && Date.now() < end ? limit(1) : undefined));
      expect(await forge.openPullRequests('main')).toEqual([]);
      expect(driver.calls.length).toBeLessThanOrEqual(2);
    });

    it('is told with its end otherwise', async () => {
      const { forge } = await setUp();
      answer(limit(1790));
      expect(await failureOf(forge.openPullRequests('main'))).toContain('rate limit. Run again in 30 min.');
      expect(driver.calls).toHaveLength(1);
    });
  });

  it('gives up on a rate limit that keeps coming back', async () => {
    const { forge } = await setUp();
    answer(tooFast(0));
    expect(await failureOf(forge.openPullRequests('main'))).toContain('rate limit');
    expect(driver.calls).toHaveLength(TRIES);
  });

  it('bounds the waits of all calls together', async () => {
    const forge = (await setUp()).connect(driver.token, { longestWaitMs: 1000 });
    answer(tooFast(1), 3);
    const calls = await Promise.allSettled([1, 2, 3].map(() => forge.openPullRequests('main')));
    expect(calls.map(({ status }) => status).sort()).toEqual(['fulfilled', 'fulfilled', 'rejected']);
  });

  it.each([
    ['never answers', () => {}],
    ['stops in mid-reply', (_, response) => response.writeHead(200, JSON_TYPE).write('[')],
  ])('gives up on a server that %s', async (_, handle) => {
    const forge = clientAt((await otherServer(handle)).url, { timeoutMs: 50 });
    expect(await failureOf(forge.openPullRequests('main'))).toMatch(/no reply in 0.05 s.* cannot be reached/);
  });

  it('tells of a connection that is refused', async () => {
    const { url, stop } = await otherServer();
    stop();
    expect(await failureOf(clientAt(url).ownIssues('open'))).toMatch(/ECONNREFUSED.* cannot be reached/);
  });

  it('tells of a wrong token, and takes one with a line break at its end', async () => {
    const { connect } = await setUp();
    expect(await failureOf(connect('expired-1').ownIssues('open'), 'expired-1')).toContain('The token is wrong');
    await failureOf(connect('first-line\nsecond-line').openPullRequests('main'), 'second-line');
    expect(await connect(`${driver.token}\n`).openPullRequests('main')).toEqual([]);
  });

  it.each([
    ['issues', (forge) => forge.openIssue(PAGE)],
    ['pull-requests', (forge) => forge.openPullRequest('fix', 'main', PAGE)],
  ])('names the right that a token lacks for %s', async (right, call) => {
    const token = await driver.tokenWithout(right);
    const message = await failureOf(call((await setUp()).connect(token)), token);
    expect(message).toContain('The token lacks a right');
    expect(message).toContain(rights[right]);
    expect(driver.calls).toHaveLength(1);
  });

  it('tells that issues are turned off', async () => {
    const { forge, repository } = await setUp();
    repository.hasIssues = false;
    expect(await failureOf(forge.openIssue(PAGE))).toContain('Issues are turned off');
  });

  it("passes on the forge's reason for a refusal, without the token", async () => {
    const { forge } = await setUp();
    expect(await failureOf(forge.openPullRequest('missing', 'main', PAGE))).toMatch(/head invalid|does not exist/);
    answer({ status: 400, body: { message: `Bad header ${driver.token}` } });
    expect(await failureOf(forge.openIssue(PAGE))).toContain('Bad header ***');
  });

  it('sends nothing to another host, by a redirect or by a paging link', async () => {
    const { forge } = await setUp();
    const opened = await forge.openPullRequest('fix', 'main', PAGE);
    const seen = [];
    const { url } = await otherServer((request, response) => response.end(String(seen.push(request.url))));
    answer({ status: 307, headers: { location: `${url}/moved` } });
    expect(await failureOf(forge.openPullRequests('main'))).toContain('redirected');

    driver.intercept(({ path }) => {
      driver.intercept(undefined);
      return { status: 200, headers: { link: `<${url}${path}&page=1>; rel="next"` }, body: [] };
    });
    expect(await forge.openPullRequests('main')).toEqual([opened]);
    expect(seen).toEqual([]);
  });
});
