import { afterAll, afterEach, describe, expect, it } from 'vitest';
import { GitHubForge } from '../../../src/commands/forges/github/forge.js';
import { github } from '../../../src/commands/forges/github/kind.js';
import { connected, PAGE, SHORT_LIMITS } from '../../support/forges/connected.js';
import { testForgeContract } from '../../support/forges/contract.js';
import { startGitHub } from '../../support/forges/github.js';
import { checkReply, completeReply } from '../../support/forges/github-description.js';

const driver = await startGitHub();
afterEach(() => driver.intercept(undefined));
afterAll(() => driver.stop());

describe('the contract', () => testForgeContract(() => driver));

const setUp = (branches) => connected(driver, github, GitHubForge, branches);

it.each([
  ['https://github.com', 'https://api.github.com'],
  ['https://acme.ghe.com', 'https://api.acme.ghe.com'],
  ['https://github.example.com', 'https://github.example.com/api/v3'],
])('the API of %s is at %s', (server, api) => {
  expect(github.apiAt(server)).toBe(api);
});

it('reads the CODEOWNERS of .github/ before the others', () => {
  const files = { '.github/CODEOWNERS': '* @first', CODEOWNERS: '* @second', 'docs/CODEOWNERS': '* @third' };
  expect(github.ownersBy((path) => files[path])('a')).toEqual(['@first']);
  expect(github.ownersBy((path) => (path.startsWith('docs') ? files[path] : undefined))('a')).toEqual(['@third']);
  expect(github.ownersBy(() => undefined)).toBeUndefined();
});

describe('whose token it is', () => {
  it("is found for an app's token, once, and only when needed", async () => {
    const { path, connect } = await setUp();
    const forge = connect(driver.site.addToken({ account: 'github-actions[bot]' }));
    const { number } = await forge.openPullRequest('fix', 'main', PAGE);
    await forge.ownComments(number);
    await forge.ownIssues('open');
    expect(driver.calls.filter((call) => call.path === '/api/graphql')).toEqual([]);

    await forge.openIssue(PAGE);
    await forge.addComment(number, 'ours');
    await driver.asPerson().comment(path, number, 'theirs');
    await driver.asPerson().openIssue(path, PAGE.title, PAGE.body);
    const [issues, comments] = await Promise.all([forge.ownIssues('open'), forge.ownComments(number)]);
    expect(issues).toMatchObject([{ number: number + 1 }]);
    expect(comments).toMatchObject([{ body: 'ours' }]);
    expect(driver.calls.filter((call) => call.path === '/api/graphql')).toHaveLength(1);
  });

  it('is asked again after a failure, which GraphQL sends with a status of 200', async () => {
    const { forge } = await setUp();
    await forge.openIssue(PAGE);
    const refusal = { status: 200, body: { errors: [{ type: 'RATE_LIMITED', message: 'API rate limit' }] } };
    driver.intercept(({ path }) => (path === '/api/graphql' ? refusal : undefined));
    await expect(forge.ownIssues('open')).rejects.toThrow('reached its rate limit');
    driver.intercept(undefined);
    expect(await forge.ownIssues('open')).toHaveLength(1);
  });

  it("is asked at /graphql in GitHub's cloud", async () => {
    // The stand-in has the paths of an Enterprise Server, so the replies are given here.
    const address = { server: 'https://acme.ghe.com', api: driver.server, path: 'team/a' };
    const viewer = [{ status: 200 }, { status: 200, body: { data: { viewer: { login: 'a[bot]' } } } }];
    const comments = { status: 200, body: [{ id: 1, body: 'ours', user: { login: 'a[bot]' } }] };
    driver.intercept(({ path }) => (path === '/graphql' ? viewer.shift() : comments));
    const forge = new GitHubForge(address, driver.token, SHORT_LIMITS);
    expect(await forge.ownComments(1)).toEqual([{ id: 1, body: 'ours' }]);
  });
});

it('names the setting that bars Actions from opening pull requests', async () => {
  const { forge } = await setUp();
  const message = 'GitHub Actions is not permitted to create or approve pull requests.';
  driver.intercept(() => ({ status: 403, body: { message } }));
  await expect(forge.openPullRequest('fix', 'main', PAGE)).rejects.toThrow('Settings > Actions > General');
});

it('takes a pull request from a deleted fork for a stranger', async () => {
  const { forge } = await setUp();
  const from = (number, repo) => ({ number, body: null, head: { ref: 'fix', repo }, base: { repo: { id: 1 } } });
  // GitHub sends this null, though its description does not allow it.
  driver.intercept(() => ({ status: 200, body: [from(1, null), from(2, { id: 1 })] }));
  expect(await forge.openPullRequests('main')).toMatchObject([{ number: 2, body: '' }]);
});

it.each([
  ['a:approved a:commented', 'approved'],
  ['a:approved b:changes-requested', 'approved'],
  ['a:changes-requested a:approved', 'approved'],
  ['a:approved a:changes-requested', 'reviewed'],
  ['a:dismissed b:commented', 'reviewed'],
  ['a:approved a:dismissed', 'unreviewed'],
])('after the reviews %s, a pull request is %s', async (reviews, state) => {
  const { forge, repository } = await setUp();
  const { number } = await forge.openPullRequest('fix', 'main', PAGE);
  for (const [author, verdict] of reviews.split(' ').map((review) => review.split(':')))
    repository.pullRequest(number).reviews.push({ author, verdict });
  expect(await forge.reviewStateOf(number)).toBe(state);
});

describe('reviewers', () => {
  it('are asked in one call', async () => {
    const { forge, path } = await setUp();
    const { number } = await forge.openPullRequest('fix', 'main', PAGE);
    expect(await forge.requestReviews(number, ['@shop-lead', '@Team/Databases'])).toEqual([]);
    expect(driver.calls).toHaveLength(2);
    expect(await driver.pullRequests(path)).toMatchObject([{ reviewers: ['shop-lead', 'team/databases'] }]);
  });

  it('who cannot be asked do not lose the others', async () => {
    const { forge, path } = await setUp();
    const { number } = await forge.openPullRequest('fix', 'main', PAGE);
    const refused = ['@trueup', '@nobody', '@team/nobody', '@other/databases', 'lead@example.com'];
    expect(await forge.requestReviews(number, [...refused, '@shop-lead'])).toEqual(refused);
    expect(await driver.pullRequests(path)).toMatchObject([{ reviewers: ['shop-lead'] }]);
  });

  it('who are dropped in silence are reported', async () => {
    const { forge } = await setUp();
    driver.intercept(() => ({ status: 201, body: { requested_reviewers: [{ login: 'Shop-Lead' }] } }));
    expect(await forge.requestReviews(1, ['@shop-lead', '@gone'])).toEqual(['@gone']);
  });
});

describe('the check against the published description', () => {
  it.each([
    ['GET', 'pulls?state=merged', undefined, '/state must be equal to one of the allowed values'],
    ['GET', 'pulls?perPage=5', undefined, 'must NOT have additional properties perPage'],
    ['POST', 'pulls', { head: 'fix' }, "must have required property 'base'"],
    ['POST', 'issues', { title: 'a', text: 'b' }, 'must NOT have additional properties text'],
    ['POST', '/api/graphql', { query: '{ viewer { username } }' }, 'Cannot query field "username"'],
  ])('refuses %s %s, and records it', async (method, call, body, fault) => {
    const { address } = await setUp();
    const url = new URL(call, `${address.api}/repos/${address.path}/`);
    const headers = { authorization: `token ${driver.token}` };
    expect((await fetch(url, { method, headers, body: JSON.stringify(body) })).status).toBe(400);
    expect(driver.site.faults.splice(0)).toEqual([expect.stringContaining(fault)]);
  });

  it('refuses a reply with a wrong, unknown or missing field, or a wrong status', () => {
    const route = 'POST /repos/{owner}/{repo}/issues';
    const checking = (body) => () => checkReply(route, completeReply(route, { status: 201, body }));
    expect(checking({ number: 1 })).not.toThrow();
    expect(checking({ number: '1' })).toThrow('/number must be integer');
    expect(checking({ user: { name: 'a', username: 'a' } })).toThrow('additional properties username');
    expect(() => checkReply(route, { status: 201, body: {} })).toThrow('must have required property');
    expect(() => checkReply(route, { status: 200, body: {} })).toThrow('no status 200');
  });
});
