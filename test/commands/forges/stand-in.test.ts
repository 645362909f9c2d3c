import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, expect, it } from 'vitest';
import { startGitHub } from '../../support/forges/github.js';
import { GIT_ENV } from '../../support/forges/repository.js';
import { newProject } from '../../support/project.js';

const driver = await startGitHub();
afterAll(() => driver.stop());

it('a stand-in takes pushes with a token, dismisses approvals when the diff changes, and merges in Git', async () => {
  const path = 'team/git';
  const { url } = await driver.createRepository(path);
  const project = newProject();
  const env = { ...GIT_ENV, GIT_AUTHOR_NAME: 'a', GIT_AUTHOR_EMAIL: 'a@example.com', GIT_TERMINAL_PROMPT: '0' };
  const git = (...args) => promisify(execFile)('git', args, { cwd: project.directory, env });
  const commit = async (text, ...flags) => {
    project.write({ 'a.txt': text });
    await git('add', 'a.txt');
    await git('commit', '--message', `${text} ${flags}`, ...flags);
  };
  const push = (branch) =>
    git('push', '--force', url.replace('//', `//x:${driver.token}@`), `HEAD:refs/heads/${branch}`);
  const person = driver.asPerson();

  await git('init');
  await commit('one');
  await expect(git('push', url, 'HEAD:refs/heads/main')).rejects.toThrow('could not read Username');
  await driver.push(path, project.directory, 'HEAD:refs/heads/main');
  expect(driver.calls).toEqual([]);
  await commit('two');
  await push('first');
  expect(driver.calls.at(-1)).toMatchObject({ method: 'POST', isGit: true, isPush: true });
  const first = await person.openPullRequest(path, 'first', 'main');
  await person.approve(path, first);
  await commit('two', '--amend');
  await push('first');
  expect(await driver.pullRequests(path)).toMatchObject([{ approvals: 1 }]);

  await push('second');
  const second = await person.openPullRequest(path, 'second', 'main');
  await commit('three', '--amend');
  await push('first');
  await person.merge(path, first, 'squash');
  await expect(person.merge(path, second)).rejects.toThrow();
  expect(await driver.pullRequests(path)).toMatchObject([{ approvals: 0, state: 'merged' }, { state: 'open' }]);
  await git('fetch', url, 'main');
  expect((await git('show', 'FETCH_HEAD:a.txt')).stdout).toBe('three');
});
