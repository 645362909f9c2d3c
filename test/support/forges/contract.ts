import { randomUUID } from 'node:crypto';
import { expect, it, onTestFinished } from 'vitest';
import { locateForge } from '../../../src/commands/forges/locate.js';
import { InputError } from '../../../src/core/base/problems.js';
import { newProject } from '../project.js';

export const pageOf = (name) => ({ title: `About ${name}`, body: `<!-- mark -->\n\n**${name}** é "$1" \\n` });

/** A new repository whose branches each add one file to main, and the client that a CI job would have there. */
export async function repositoryOn(driver, branches = []) {
  const path = `team/r${randomUUID().slice(0, 8)}`;
  const { gitDir } = await driver.createRepository(path);
  const clone = newProject({ 'README.md': 'Hello\n' });
  clone.commit();
  const commitTo = (branch) => {
    clone.git('checkout', '-B', branch, 'main');
    clone.write({ [`${randomUUID()}.txt`]: branch }).commit();
    return clone.git('rev-parse', 'HEAD');
  };
  const heads = Object.fromEntries(branches.map((branch) => [branch, commitTo(branch)]));
  const push = (refspec) => driver.push(path, clone.directory, refspec);
  await push('refs/heads/*:refs/heads/*');
  const { kind, address } = locateForge({ env: await driver.jobEnv(path) });
  const connect = (token = driver.token, other = {}) => kind.connect({ ...address, ...other }, token);
  onTestFinished(() => driver.intercept(undefined));
  /** Replaces the branch with another change, and gives its commit. */
  async function rewrite(branch) {
    const head = commitTo(branch);
    await push(`${branch}:refs/heads/${branch}`);
    return head;
  }
  return { path, gitDir, clone, heads, push, rewrite, connect, forge: await connect(), person: driver.asPerson() };
}

/** Answers in the forge's place, the first few times that a call with this method comes to this moment. */
export function answer(driver, reply, { times = 1, method = 'GET', moment = 'before' } = {}) {
  let left = times;
  driver.calls.length = 0;
  driver.intercept(async (call, now) => (call.method === method && now === moment && left-- > 0 ? reply : undefined));
}

/** The message of the InputError that a call ends in. */
export async function failureOf(call) {
  const error = await call.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(InputError);
  return error.message;
}

/**
 * The tests that every `Forge` has to pass. `driverOf` gives the running forge. `pageSize` is the most items that it puts
 * on a page of pull requests or issues.
 */
export function testForgeContract(driverOf, { pageSize = 100 } = {}) {
  const test = (name, branches, body) =>
    it(name, async () => body({ driver: driverOf(), ...(await repositoryOn(driverOf(), branches)) }));
  testPullRequests(test);
  testReviews(test);
  testCommentsAndIssues(test);
  testPaging(test, pageSize);
  testFailures(test);
}

const numbersOf = (items) => items.map(({ number }) => number);

function testPullRequests(test) {
  test('opens, lists, edits and closes pull requests', ['trueup/a', 'b', 'env/prod'], async (repository) => {
    const { driver, path, forge, person } = repository;
    expect(await forge.openPullRequests('main')).toEqual([]);
    const opened = await forge.openPullRequest('trueup/a', 'main', pageOf('a'));
    const { number } = opened;
    expect(opened).toEqual({ ...pageOf('a'), number, branch: 'trueup/a', url: expect.stringContaining(path) });
    const theirs = await person.openPullRequest(path, 'b', 'main');
    const elsewhere = await forge.openPullRequest('trueup/a', 'env/prod', pageOf('prod'));

    expect(await forge.openPullRequest('trueup/a', 'main', pageOf('again'))).toEqual(opened);
    driver.calls.length = 0;
    expect(await forge.openPullRequests('main')).toMatchObject([opened, { number: theirs, branch: 'b', body: '' }]);
    expect(driver.calls).toHaveLength(1);
    expect(await forge.openPullRequests('env/prod')).toEqual([elsewhere]);

    await forge.editPullRequest(number, pageOf('edited'));
    expect((await driver.pullRequests(path))[0]).toMatchObject({ ...pageOf('edited'), state: 'open' });
    await forge.editPullRequest(number, { title: 'Gone', body: '' }, 'closed');
    expect((await driver.pullRequests(path))[0]).toMatchObject({ title: 'Gone', body: '', state: 'closed' });
    expect(numbersOf(await forge.openPullRequests('main'))).toEqual([theirs]);
  });

  test('leaves one open pull request when two runs open it at once', ['a'], async ({ driver, path, forge, person }) => {
    const [one, other] = await Promise.all([1, 2].map(() => forge.openPullRequest('a', 'main', pageOf('a'))));
    expect(other).toEqual(one);
    const open = (await driver.pullRequests(path)).filter(({ state }) => state === 'open');
    expect(numbersOf(open)).toEqual([one.number]);
    await person.close(path, one.number);
    expect(await forge.lastEndedPullRequest('a', 'main')).toMatchObject(one);
  });

  test(
    'finds the last pull request that ended, whatever became of its branch',
    ['trueup/a', 'b'],
    async (repository) => {
      const { path, forge, person, heads, rewrite, push } = repository;
      const last = (base = 'main') => forge.lastEndedPullRequest('trueup/a', base);
      const first = await forge.openPullRequest('trueup/a', 'main', pageOf('first'));
      expect(await last()).toBeUndefined();
      await person.close(path, first.number);
      const head = await rewrite('trueup/a');
      expect(await last()).toEqual({ ...first, isMerged: false, head: heads['trueup/a'] });
      expect(await last('b')).toBeUndefined();
      expect(await forge.lastEndedPullRequest('b', 'main')).toBeUndefined();

      const second = await forge.openPullRequest('trueup/a', 'main', pageOf('second'));
      await person.merge(path, second.number, 'squash');
      await push(':refs/heads/trueup/a');
      expect(await last()).toEqual({ ...second, isMerged: true, head });
    },
  );
}

function testReviews(test) {
  test('tells whether an approval stands', ['a'], async ({ driver, path, forge, person, rewrite }) => {
    const { number } = await forge.openPullRequest('a', 'main', pageOf('a'));
    await forge.requestReviews(number, ['@reviewer']);
    expect(await forge.reviewStateOf(number)).toBe('unreviewed');
    await person.review(path, number);
    expect(await forge.reviewStateOf(number)).toBe('reviewed');
    await person.approve(path, number);
    await person.review(path, number);
    await forge.editPullRequest(number, pageOf('edited'));
    await forge.requestReviews(number, ['@reviewer']);
    expect(await forge.reviewStateOf(number)).toBe('approved');
    await rewrite('a');
    expect(await forge.reviewStateOf(number)).toBe('reviewed');
    expect(await driver.pullRequests(path)).toMatchObject([{ approvals: 0 }]);
  });

  test('asks the owners that it can, and names the others', ['a'], async ({ driver, path, forge }) => {
    const { number } = await forge.openPullRequest('a', 'main', pageOf('a'));
    const reviewers = async () => (await driver.pullRequests(path))[0].reviewers;
    expect(await forge.requestReviews(number, [])).toEqual([]);
    const refused = await forge.requestReviews(number, ['@nobody', '@shop-lead', '@other/databases']);
    expect(refused.toSorted()).toEqual(['@nobody', '@other/databases']);
    expect(await reviewers()).toEqual(['shop-lead']);
    expect(await forge.requestReviews(number, ['@reviewer', '@team/databases'])).toEqual([]);
    // A forge that cannot ask a team asks its members.
    expect(await reviewers()).toEqual(expect.arrayContaining(['shop-lead', 'reviewer']));
    expect((await reviewers()).length).toBeGreaterThan(2);
  });
}

function testCommentsAndIssues(test) {
  test("keeps its comments apart from over 100 of someone else's", ['a'], async ({ driver, path, forge, person }) => {
    const { number } = await forge.openPullRequest('a', 'main', pageOf('a'));
    const { body } = pageOf('comment');
    expect(await forge.ownComments(number)).toEqual([]);
    await forge.addComment(number, 'First');
    for (let i = 0; i < 101; i++) await person.comment(path, number, body);
    await forge.addComment(number, body);
    const own = await forge.ownComments(number);
    expect(own.map((comment) => comment.body)).toEqual(['First', body]);

    await forge.editComment(number, own[1].id, 'Edited');
    await forge.removeComment(number, own[0].id);
    await forge.removeComment(number, own[0].id);
    expect(await forge.ownComments(number)).toEqual([{ id: own[1].id, body: 'Edited' }]);
    expect(await driver.comments(path, number)).toHaveLength(102);
  });

  test("keeps its issues apart from someone else's and from pull requests", ['a'], async (repository) => {
    const { driver, path, forge, person } = repository;
    await (await repositoryOn(driver)).forge.openIssue(pageOf('another repository'));
    await person.openIssue(path, pageOf('issue').title, pageOf('issue').body);
    await forge.openPullRequest('a', 'main', pageOf('a'));
    expect(await forge.ownIssues('open')).toEqual([]);
    await forge.openIssue(pageOf('issue'));
    const [issue, ...others] = await forge.ownIssues('open');
    const { number } = (await driver.issues(path)).find(({ author }) => author === 'trueup');
    expect([issue, ...others]).toEqual([{ ...pageOf('issue'), number, url: expect.stringContaining(path) }]);

    await forge.editIssue(number, pageOf('done'), 'closed');
    expect(await forge.ownIssues('open')).toEqual([]);
    expect(await forge.ownIssues('closed')).toEqual([{ ...issue, ...pageOf('done') }]);
    await forge.editIssue(number, pageOf('back'), 'open');
    expect(await forge.ownIssues('open')).toEqual([{ ...issue, ...pageOf('back') }]);
  });
}

function testPaging(test, pageSize) {
  const branches = Array.from({ length: pageSize + 2 }, (_, i) => `b${i}`);

  test(
    'reads every page of pull requests and of issues',
    ['a'],
    async ({ driver, path, forge, person, push, clone }) => {
      const numbers = [];
      for (const branch of branches) clone.git('branch', branch, 'a');
      await push('refs/heads/b*:refs/heads/b*');
      for (const branch of branches) numbers.push(await person.openPullRequest(path, branch, 'main'));
      expect(numbersOf(await forge.openPullRequests('main'))).toEqual(numbers);
      for (const number of numbers) await person.close(path, number);
      expect(await forge.lastEndedPullRequest('b0', 'main')).toMatchObject({ number: numbers[0] });
      expect(await forge.lastEndedPullRequest('a', 'main')).toBeUndefined();

      for (const branch of branches) await forge.openIssue(pageOf(branch));
      await person.openIssue(path, 'Theirs', '');
      const issues = (await driver.issues(path)).slice(0, -1);
      expect(numbersOf(await forge.ownIssues('open'))).toEqual(numbersOf(issues));
      expect(issues).toHaveLength(branches.length);
    },
  );
}

function testFailures(test) {
  const BAD_GATEWAY = { status: 502, headers: { 'content-type': 'text/html' }, body: '<html>Bad Gateway</html>' };

  test('says what is wrong with a token or an address, and never shows the token', [], async ({ driver, connect }) => {
    const wrong = await failureOf((await connect('not-a-token')).openPullRequests('main'));
    expect(wrong).toContain('The token is wrong');
    expect(wrong).not.toContain('not-a-token');
    const missing = await connect(driver.token, { path: 'team/missing' });
    expect(await failureOf(missing.openPullRequests('main'))).toMatch(/team\/missing: .*It was not found/);
  });

  test('names a right that the token lacks', ['a'], async ({ driver, connect }) => {
    const without = async (right) => connect(await driver.tokenWithout(right));
    expect(await failureOf((await without('issues')).openIssue(pageOf('a')))).toContain('The token lacks a right');
    const opening = (await without('pull-requests')).openPullRequest('a', 'main', pageOf('a'));
    expect(await failureOf(opening)).toContain('The token lacks a right');
  });

  test('writes nothing twice when a 502 takes the place of the reply', ['a'], async ({ driver, path, forge }) => {
    const loseReply = () => answer(driver, BAD_GATEWAY, { method: 'POST', moment: 'after' });
    // A client may give up, since the next run carries on.
    const orGiveUp = (error) => expect(error).toBeInstanceOf(InputError);
    loseReply();
    await forge.openPullRequest('a', 'main', pageOf('a')).catch(orGiveUp);
    const [{ number }, ...others] = await driver.pullRequests(path);
    loseReply();
    await forge.addComment(number, 'Once').catch(orGiveUp);
    loseReply();
    await forge.openIssue(pageOf('once')).catch(orGiveUp);
    expect(others).toEqual([]);
    expect(await driver.comments(path, number)).toHaveLength(1);
    expect(await driver.issues(path)).toHaveLength(1);
  });
}
