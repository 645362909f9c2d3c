import { describe, expect, it } from 'vitest';
import { addressOf, locateForge } from '../../../src/commands/forges/locate.js';
import { newProject } from '../../support/project.js';

const ON_GITHUB = {
  GITHUB_SERVER_URL: 'https://github.example.com',
  GITHUB_API_URL: 'https://api.example.com',
  GITHUB_REPOSITORY: 'team/app',
};
const ON_GITEA = { ...ON_GITHUB, GITHUB_SERVER_URL: 'http://gitea:3000/', GITHUB_API_URL: 'http://gitea:3000/api/v1' };

function placeOf(flag, remote, env = {}) {
  const { kind, address } = locateForge({ flag, remote, env });
  return `${kind.names[0]} ${address.server} ${address.path}`;
}

describe('the forge and the repository', () => {
  it.each([
    [undefined, 'git@github.com:team/app.git', 'github https://github.com team/app'],
    [undefined, 'ssh://git@ssh.github.com:443/team/app.git', 'github https://github.com team/app'],
    [undefined, 'http://me:secret@Codeberg.org/team/app/', 'gitea https://codeberg.org team/app'],
    ['forgejo', 'ssh://git@example.com:2222/team/app.git', 'gitea https://example.com team/app'],
    ['gitea', 'http://example.com:3000/git/team/app.git', 'gitea http://example.com:3000/git team/app'],
    ['gitea=https://example.com/git/', 'https://example.com/git/team/app', 'gitea https://example.com/git team/app'],
    ['gitea=https://example.com/git', 'example.com:team/app.git', 'gitea https://example.com/git team/app'],
    ['gitea=https://example.com', 'git@work:team/app.git', 'gitea https://example.com team/app'],
    ['gitea=https://example.com/git/team/app', 'git@example.com:team/app', 'gitea https://example.com/git team/app'],
    ['gitea=https://x.test/git/team/app.git', 'https://x.test/git/team/app', 'gitea https://x.test/git team/app'],
    ['gitea=https://x.test/team/app', 'https://x.test/team/app.git', 'gitea https://x.test team/app'],
    [undefined, 'git@gitlab.com:a/b/app.git', 'gitlab https://gitlab.com a/b/app'],
    ['gitlab=https://x.test/lab', 'https://x.test/lab/a/b/app.git', 'gitlab https://x.test/lab a/b/app'],
    ['gitlab=https://x.test/a/b/app', 'https://x.test/a/b/app.git', 'gitlab https://x.test a/b/app'],
  ])('come from --forge %s and the remote %s', (flag, remote, place) => {
    expect(placeOf(flag, remote)).toBe(place);
  });

  it('come from the job before the remote, and from --forge before the job', () => {
    const remote = 'git@codeberg.org:other/app.git';
    expect(placeOf(undefined, remote, ON_GITHUB)).toBe('github https://github.example.com team/app');
    expect(placeOf(undefined, remote, ON_GITEA)).toBe('gitea http://gitea:3000 team/app');
    expect(placeOf(undefined, remote, { ...ON_GITHUB, FORGEJO_ACTIONS: 'true' })).toMatch(/^gitea /);
    expect(placeOf('gitea', remote, ON_GITHUB)).toBe('gitea https://codeberg.org other/app');
    expect(placeOf('gitea=https://x.test', undefined, ON_GITEA)).toBe('gitea https://x.test team/app');
    expect(placeOf('gitea=https://codeberg.org', remote, ON_GITEA)).toBe('gitea https://codeberg.org other/app');
    const flag = 'github=https://github.example.com/team/app';
    expect(locateForge({ flag, env: ON_GITHUB }).address.api).toBe('https://api.example.com');
  });

  it.each([
    [undefined, 'https://me:secret@example.com/team/app', 'example.com is no well-known forge. Pass --forge NAME or'],
    [undefined, '/srv/app.git', 'has no remote on a forge'],
    ['gitea', undefined, 'git remote add origin'],
    ['https://me:secret@example.com', undefined, 'this names no forge'],
    ['gitea=example.com', undefined, 'such as https://git.example.com'],
  ])('are asked for with --forge %s and the remote %s', (flag, remote, words) => {
    expect(() => placeOf(flag, remote)).toThrow(words);
    expect(() => placeOf(flag, remote)).not.toThrow('secret');
  });
});

it("gives another repository's address only on the same forge", () => {
  const located = locateForge({ flag: 'gitea=https://x.test/git', remote: 'git@ssh.x.test:team/app.git', env: {} });
  const here = ['https://x.test/git/team/db.git', 'ssh://git@x.test:22/team/db', 'git@ssh.x.test:team/db.git'];
  for (const remote of here) expect(addressOf(remote, located)).toEqual({ ...located.address, path: 'team/db' });
  const elsewhere = [
    'https://y.test/git/team/db',
    'https://x.test:8443/git/team/db',
    'https://x.test/team/db',
    '../db',
  ];
  expect(elsewhere.filter((remote) => addressOf(remote, located))).toEqual([]);
  const inJob = locateForge({ remote: 'git@codeberg.org:mirror/app.git', env: ON_GITEA });
  expect(addressOf('git@codeberg.org:team/db.git', inJob)).toBeUndefined();
});

it('reads what a job of Actions is about', () => {
  const requestOf = (event, env) => {
    const GITHUB_EVENT_PATH = newProject(event && { 'event.json': event }).path('event.json');
    return locateForge({ env: { ...ON_GITHUB, GITHUB_EVENT_PATH, ...env } }).request;
  };
  const request = { number: 7, branch: 'fix', baseBranch: 'main' };
  expect(requestOf({ pull_request: { number: 7, head: { ref: 'fix' }, base: { ref: 'main', sha: 'a1' } } })).toEqual(
    request,
  );
  const variables = { GITHUB_REF: 'refs/pull/7/merge', GITHUB_HEAD_REF: 'fix', GITHUB_BASE_REF: 'main' };
  expect(requestOf(undefined, variables)).toEqual(request);
  expect(requestOf({ merge_group: { base_sha: 'a1', base_ref: 'refs/heads/main' } })).toEqual({
    baseBranch: 'main',
    baseCommit: 'a1',
  });
  expect(requestOf({ schedule: '23 * * * *' }, { GITHUB_BASE_REF: '', GITHUB_HEAD_REF: '' })).toEqual({});
});
