import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { answer, failureOf, pageOf, repositoryOn, testForgeContract } from '../../support/forges/contract.js';
import { startGitea } from './lab/gitea.js';
import { freePorts } from './lab/processes.js';

let gitea: Awaited<ReturnType<typeof startGitea>>;
beforeAll(async () => {
  gitea = await startGitea();
});
afterAll(() => gitea?.stop());

// These come first, while the account has less than a page of issues.
describe("Gitea's own ways", () => {
  it("finds the account's issues of a private repository in one call", async () => {
    const { path, forge, connect } = await repositoryOn(gitea);
    await gitea.api('PATCH', `repos/${path}`, { private: true });
    await forge.openIssue(pageOf('a'));
    const fresh = await connect(await gitea.tokenWithout('account'), { path: path.toUpperCase() });
    gitea.calls.length = 0;
    expect(await fresh.ownIssues('open')).toMatchObject([pageOf('a')]);
    expect(gitea.calls).toHaveLength(1);
  });

  it('counts the approvals that Gitea counts', async () => {
    const { path, forge, rewrite } = await repositoryOn(gitea, ['a']);
    const { number } = await forge.openPullRequest('a', 'main', pageOf('a'));
    const review = (sudo, event) =>
      gitea.api('POST', `repos/${path}/pulls/${number}/reviews`, { event, body: 'Seen' }, { sudo });
    await gitea.api('POST', 'admin/users', {
      username: 'passer-by',
      email: 'p@example.com',
      password: 'long enough',
      must_change_password: false,
    });
    await review('passer-by', 'APPROVED');
    expect(await forge.reviewStateOf(number)).toBe('reviewed');
    await review('reviewer', 'APPROVED');
    // No branch protection dismisses it.
    await rewrite('a');
    expect(await forge.reviewStateOf(number)).toBe('approved');
    await review('reviewer', 'REQUEST_CHANGES');
    expect(await forge.reviewStateOf(number)).toBe('reviewed');
  });

  it("passes over a fork's pull request, and one that was pushed without a branch", async () => {
    const { path, forge, person, push } = await repositoryOn(gitea, ['a']);
    await gitea.api('POST', `repos/${path}/forks`, {}, { sudo: 'reviewer' });
    const number = await person.openPullRequest(path, 'reviewer:a', 'main');
    await push('a:refs/for/main/a');
    expect(await gitea.pullRequests(path)).toHaveLength(2);
    expect(await forge.openPullRequests('main')).toEqual([]);
    await person.close(path, number);
    expect(await forge.lastEndedPullRequest('a', 'main')).toBeUndefined();
  });

  it('takes it well that a pull request was merged just before it is closed', async () => {
    const { path, forge, person } = await repositoryOn(gitea, ['a']);
    const { number } = await forge.openPullRequest('a', 'main', pageOf('a'));
    await person.merge(path, number);
    await forge.editPullRequest(number, pageOf('a'), 'closed');
    expect(await gitea.pullRequests(path)).toMatchObject([{ state: 'merged' }]);
  });

  it('names the scope that reads the account', async () => {
    const { forge, connect } = await repositoryOn(gitea, ['a']);
    const { number } = await forge.openPullRequest('a', 'main', pageOf('a'));
    await forge.addComment(number, 'Hello');
    const without = await connect(await gitea.tokenWithout('account'));
    expect(await failureOf(without.ownComments(number))).toContain('it needs the scope read:user');
  });

  it('follows no redirect, as from the old name of a repository', async () => {
    const { path, forge } = await repositoryOn(gitea);
    await gitea.api('PATCH', `repos/${path}`, { name: 'renamed' });
    gitea.calls.length = 0;
    expect(await failureOf(forge.openIssue(pageOf('a')))).toContain('Update the Git remote');
    expect(gitea.calls).toHaveLength(1);
  });
});

describe('a call that fails', () => {
  const limit = (seconds) => ({ status: 429, headers: { 'retry-after': String(seconds) } });

  it('is tried again after a 502, a short rate limit or an empty reply', async () => {
    const { path, forge } = await repositoryOn(gitea);
    for (const reply of [{ status: 502 }, limit(1), { status: 200, body: '' }]) {
      answer(gitea, reply);
      expect(await forge.openPullRequests('main')).toEqual([]);
      expect(gitea.calls).toHaveLength(2);
    }
    answer(gitea, { status: 502 }, { method: 'POST' });
    await forge.openIssue(pageOf('a'));
    expect(await gitea.issues(path)).toHaveLength(1);
  });

  it('ends in a message when the failure lasts', async () => {
    const { forge } = await repositoryOn(gitea);
    for (const [reply, tries, words] of [
      [{ status: 502, body: `No upstream for ${gitea.token}` }, 4, 'No upstream for ***). The server has failed'],
      [{ status: 200, body: '<html>Log in</html>' }, 4, 'not the JSON of this API'],
      [limit(3600), 1, 'rate limit. Run again in 60 min'],
    ]) {
      answer(gitea, reply, { times: Infinity });
      expect(await failureOf(forge.openPullRequests('main'))).toContain(words);
      expect(gitea.calls).toHaveLength(tries);
    }
  });

  it('says that a server cannot be reached', async () => {
    const { connect } = await repositoryOn(gitea);
    const api = `http://127.0.0.1:${await freePorts(1)}/api/v1`;
    const forge = await connect(gitea.token, { api });
    expect(await failureOf(forge.ownIssues('open'))).toMatch(/ECONNREFUSED.* cannot be reached/);
  });
});

describe('the contract', () => testForgeContract(() => gitea, { pageSize: 10 }));
