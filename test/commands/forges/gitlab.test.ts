import { afterAll, afterEach, describe, expect, it } from 'vitest';
import { GitLabForge } from '../../../src/commands/forges/gitlab/forge.js';
import { gitlab } from '../../../src/commands/forges/gitlab/kind.js';
import { connected, PAGE } from '../../support/forges/connected.js';
import { testForgeContract } from '../../support/forges/contract.js';
import { startGitLab } from '../../support/forges/gitlab.js';

const driver = await startGitLab();
afterEach(() => driver.intercept(undefined));
afterAll(() => driver.stop());

describe('the contract', () => testForgeContract(() => driver));

async function withMergeRequest(page = PAGE) {
  const lab = await connected(driver, gitlab, GitLabForge);
  const { number } = await lab.forge.openPullRequest('fix', 'main', page);
  return { ...lab, number, request: lab.repository.pullRequest(number) };
}

it('runs no quick action, and reads each text back as it was given', async () => {
  const page = { title: 'a', body: '/merge\n/CLOSE now\n\\/close\n/var/lib/data\n /label x' };
  const { forge, number, request } = await withMergeRequest(page);
  expect(request.body).toBe('\\/merge\n\\/CLOSE now\n\\\\/close\n/var/lib/data\n /label x');
  await forge.editPullRequest(number, page);
  await forge.addComment(number, '/clo\rse');
  await forge.editComment(number, (await forge.ownComments(number))[0].id, page.body);
  await forge.openIssue(page);
  await forge.editIssue(1, page, 'open');
  expect(await forge.openPullRequests('main')).toMatchObject([page]);
  expect(await forge.ownComments(number)).toMatchObject([{ body: page.body }]);
  expect(await forge.ownIssues('open')).toMatchObject([page]);
});

it("leaves out GitLab's own notes, which have this account's name", async () => {
  const { forge, number, request } = await withMergeRequest();
  await forge.editPullRequest(number, { ...PAGE, body: 'Three.' });
  expect(request.comments).toMatchObject([{ author: 'trueup', isSystem: true }]);
  expect(await forge.ownComments(number)).toEqual([]);
});

it('closes the twin of a merge request that was opened twice at once, and does not count it as ended', async () => {
  const { forge, path, repository } = await connected(driver, gitlab, GitLabForge);
  driver.intercept(({ method }, when) => {
    if (method === 'POST' && when === 'after')
      repository.openPullRequest({ author: 'trueup', branch: 'fix', base: 'main', ...PAGE });
  });
  expect(await forge.openPullRequest('fix', 'main', PAGE)).toMatchObject({ number: 1 });
  expect(await driver.pullRequests(path)).toMatchObject([{ state: 'open' }, { state: 'closed' }]);
  expect(await forge.lastEndedPullRequest('fix', 'main')).toBeUndefined();
});

it.each([
  ['shop-lead', 'approve', 'approved'],
  ['shop-lead', 'review', 'reviewed'],
  ['shop-lead', 'requestChanges', 'reviewed'],
  ['reviewer', 'review', 'reviewed'],
  ['reviewer', 'comment', 'unreviewed'],
])('with shop-lead asked and no approval required, %s who does %s leaves it %s', async (name, act, state) => {
  const { forge, path, number } = await withMergeRequest();
  await forge.requestReviews(number, ['@shop-lead']);
  await driver.asPerson(name)[act](path, number, 'Hello.');
  expect(await forge.reviewStateOf(number)).toBe(state);
});

describe('reviewers', () => {
  it("are added to those that it has, and a group's members stand for it", async () => {
    const { forge, number, request } = await withMergeRequest();
    request.reviewers = ['reviewer'];
    expect(await forge.requestReviews(number, ['@team/databases', '@Shop-Lead'])).toEqual([]);
    expect(request.reviewers).toEqual(['reviewer', 'shop-lead', 'billing-lead']);
    driver.calls.length = 0;
    expect(await forge.requestReviews(number, ['@shop-lead'])).toEqual([]);
    expect(driver.calls.filter(({ method }) => method !== 'GET')).toEqual([]);
  });

  it('who cannot be asked do not lose the others', async () => {
    const { forge, number, request } = await withMergeRequest();
    driver.site.teams.set('leads', ['shop-lead', 'trueup']).set('everyone', Array(21).fill('reviewer'));
    const refused = ['@trueup', '@nobody', '@team/nobody', '@everyone', '@@maintainer', 'lead@example.com'];
    expect(await forge.requestReviews(number, [...refused, '@leads'])).toEqual(refused);
    expect(request.reviewers).toEqual(['shop-lead']);
  });

  it('beyond the one of the free tier are reported', async () => {
    const { forge, number, repository } = await withMergeRequest();
    repository.isFreeTier = true;
    expect(await forge.requestReviews(number, ['@shop-lead', '@billing-lead'])).toEqual(['@billing-lead']);
  });
});

describe('a job', () => {
  const path = 'team/data/platform';
  const base = driver.jobEnv(path);
  const detached = { ...driver.jobEnv(path, { number: 7, branch: 'fix' }), CI_MERGE_REQUEST_DIFF_BASE_SHA: 'd1' };
  const onBranch = (list, branch = 'fix') => ({ ...base, CI_COMMIT_BRANCH: branch, CI_OPEN_MERGE_REQUESTS: list });
  const seven = { number: 7, branch: 'fix', baseBranch: 'main' };

  it.each([
    ['the default branch', onBranch(`${path}!7`, 'main'), {}],
    ['a branch', onBranch(undefined), {}],
    ['a branch with a merge request', onBranch(`other/${path}!2,${path}!7`), { number: 7, branch: 'fix' }],
    ['a branch with two', onBranch(`${path}!7,${path}!8`), {}],
    ['a merge request', detached, seven],
    [
      'a merged result or train',
      { ...detached, CI_MERGE_REQUEST_TARGET_BRANCH_SHA: 't1' },
      { ...seven, baseCommit: 't1' },
    ],
    ['a fork', { ...detached, CI_PROJECT_PATH: 'someone/platform' }, { ...seven, baseCommit: 'd1' }],
  ])('for %s', (_, env, request) => {
    const address = { server: driver.server, api: `${driver.server}/api/v4`, path };
    expect(gitlab.jobIn(env)).toEqual({ address, request });
  });

  it('of another CI system is none', () => {
    expect(gitlab.jobIn({ ...base, GITLAB_CI: undefined })).toBeUndefined();
  });
});

describe('CODEOWNERS', () => {
  const ownersOf = (text, path) => gitlab.ownersBy(() => text)(path);

  it('is the first of three files', () => {
    const among = (...files) => gitlab.ownersBy((path) => (files.includes(path) ? `* @${path}` : undefined))?.('a');
    expect(among('.gitlab/CODEOWNERS', 'docs/CODEOWNERS', 'CODEOWNERS')).toEqual(['@CODEOWNERS']);
    expect(among('.gitlab/CODEOWNERS', 'docs/CODEOWNERS')).toEqual(['@docs/CODEOWNERS']);
    expect(among('.gitlab/CODEOWNERS')).toEqual(['@.gitlab/CODEOWNERS']);
    expect(among('.github/CODEOWNERS')).toBeUndefined();
  });

  it.each([
    ['*', '.hidden/a.yaml', true],
    ['/', 'apps/a.yaml', true],
    ['shop/db.yaml', 'apps/shop/db.yaml', true],
    ['/shop/db.yaml', 'apps/shop/db.yaml', false],
    ['shop/', 'apps/shop/base/db.yaml', true],
    ['shop/', 'apps/workshop/db.yaml', false],
    ['/apps', 'apps/db.yaml', false],
    ['/apps/*', 'apps/shop/db.yaml', false],
    ['/apps/**', 'apps/shop/db.yaml', false],
    ['/apps/**', 'apps/db.yaml', true],
    ['/apps/**/*.yaml', 'apps/db.yaml', true],
    ['db-[0-3].yaml', 'db-2.yaml', true],
    ['db-[!0-3].yaml', 'db-2.yaml', false],
    ['db-[!0-3].yaml', 'db-4.yaml', true],
    ['*.{yaml,yml}', 'db.yaml', false],
    ['/old\\ (v1)/', 'old (v1)/db.yaml', true],
    ['\\#notes', '#notes', true],
  ])('the pattern %s on %s: %s', (pattern, path, isMatch) => {
    expect(ownersOf(`${pattern} @a`, path)).toEqual(isMatch ? ['@a'] : []);
  });

  const text = [
    '\uFEFF# Everything @no-one',
    '* @platform',
    '!/manifests/',
    '^[Data stores][2] @team/databases @@maintainer',
    'db.yaml',
    '/apps/shop/ @shop-lead stray lead@example.com',
    '!*.lock',
    '[Billing]',
    '/apps/billing/ @billing-lead @platform',
    '/apps/billing/scratch/',
    '[DATA STORES]',
    '/apps/shop/cache.* @cache',
  ].join('\r\n');

  it.each([
    ['README.md', '@platform'],
    ['manifests/db.yaml', '@team/databases @@maintainer'],
    ['apps/shop/db.yaml', '@platform @shop-lead lead@example.com'],
    ['apps/shop/cache.yaml', '@platform @cache'],
    ['apps/shop/cache.lock', '@platform'],
    ['apps/billing/db.yaml', '@platform @team/databases @@maintainer @billing-lead'],
    ['apps/billing/scratch/a', '@platform'],
  ])('with sections gives %s to %s', (path, owners) => {
    expect(ownersOf(text, path).join(' ')).toBe(owners);
  });
});
