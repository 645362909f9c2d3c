import { chmodSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startGitHub } from '../../support/forges/github.js';
import { deployedFrom, teamWithWarehouse } from '../../support/forges/proposing.js';
import { databaseIn, QUIET, RESTARTS, teamOn } from '../../support/forges/team.js';
import { databaseYaml } from '../../support/gitops.js';
import { agent, retain } from '../../support/policies.js';
import { listOf } from '../../support/project.js';
import { edited, synced } from '../../support/sync.js';

let forge: Awaited<ReturnType<typeof startGitHub>>;
beforeAll(async () => {
  forge = await startGitHub();
});
afterAll(() => forge.stop());

const usual = () => teamOn(forge, { policies: [retain(), agent()], state: databaseIn('shop') });
const withWorkload = (change) => databaseIn('shop').map((one, i) => (i === 0 ? edited(one, change) : one));

async function withApp(files = {}) {
  const team = await teamOn(forge, { policies: [agent()], files: { 'apps/shop/db.yaml': databaseYaml(), ...files } });
  team.state = deployedFrom(team, 'shop');
  return team;
}

it('does not push when a workload is scaled, but does when the guard would refuse its manifest', async () => {
  const team = await usual();
  await team.propose();
  await team.does('approve', RESTARTS);
  const heads = team.heads();
  team.state = withWorkload(
    ({ metadata, spec }) => Object.assign(metadata, { generation: 2 }) && Object.assign(spec, { replicas: 5 }),
  );
  await team.propose();
  expect([team.heads(), await team.comments(RESTARTS)]).toEqual([heads, []]);
  expect((await team.request(RESTARTS)).title).toMatch(/^Restart 5 pods/);

  team.state = withWorkload(
    ({ metadata, spec }) => Object.assign(metadata, { generation: 2 }) && Object.assign(spec, { minReadySeconds: 5 }),
  );
  const quiet = team.git('rev-parse', QUIET);
  await team.propose();
  expect([team.heads() === heads, team.git('rev-parse', QUIET)]).toEqual([false, quiet]);
  expect(await team.comments(RESTARTS)).toHaveLength(1);
});

it('carries an undo through its later waves, under a title that says so', async () => {
  const state = [databaseIn('a'), databaseIn('b')];
  const team = await teamOn(forge, { policies: [agent()], state });
  await team.propose();
  await team.does('merge', RESTARTS);
  const upgraded = synced(team.pull(), state);
  await team.commit(async (project) => {
    const file = team.home.write({ 'export.json': listOf(upgraded) }).path('export.json');
    await project.succeed('snapshot', '--state', file, '--cluster', 'prod');
    project.policies().write({ 'trueup.yaml': { gitops: { repoURL: team.url }, rollout: { maxWorkloads: 1 } } });
    await project.succeed('undo', 'agent');
  });
  team.state = synced(team.project, upgraded);
  await team.propose();
  expect((await team.open()).find(({ branch }) => branch === RESTARTS).title).toBe(
    'Restart 2 pods and withdraw 1 manifest to undo agent',
  );
  await team.expectToPass(RESTARTS);
});

it('takes new pieces into a pull request that is not approved', async () => {
  const team = await teamOn(forge, { policies: [agent()], state: databaseIn('shop') });
  await team.propose();
  await team.does('review', RESTARTS);
  team.state = [databaseIn('shop'), databaseIn('billing')];
  await team.propose();
  expect([team.objectsOn(RESTARTS), await team.comments(RESTARTS)]).toEqual([['billing/db', 'shop/db'], []]);
});

it('does not grow a pull request that is approved while the run plans', async () => {
  const team = await teamOn(forge, { policies: [agent()], state: databaseIn('shop') });
  await team.propose();
  const heads = team.heads();
  team.state = [databaseIn('shop'), databaseIn('billing')];
  forge.intercept(async ({ path }, when) => {
    if (when === 'after' && path.includes('/reviews')) await team.does('approve', RESTARTS);
  });
  await team.propose().finally(() => forge.intercept(undefined));
  expect(team.heads()).toBe(heads);
});

it('closes an approved pull request that is no longer needed, says why, and opens it again when it is', async () => {
  const team = await teamOn(forge, { policies: [agent()], state: databaseIn('shop') });
  await team.propose();
  await team.does('approve', RESTARTS);
  const exceptions = [{ policy: 'agent', reason: 'vendor pin' }];
  await team.commit({ 'trueup.yaml': { gitops: { repoURL: team.url }, exceptions } });
  await team.propose();
  expect((await team.request(RESTARTS)).state).toBe('closed');
  expect(await team.comments(RESTARTS)).toEqual([expect.stringContaining('vendor pin')]);

  await team.commit({ 'trueup.yaml': { gitops: { repoURL: team.url } } });
  await team.propose();
  expect(await team.openBranches()).toEqual([RESTARTS]);
});

it.each(['merge', 'rebase'])('still follows a branch that was updated by a %s of its base', async (way) => {
  const team = await withApp();
  await team.propose();
  await team.commit({ 'apps/shop/db.yaml': `# The shop's orders.\n${databaseYaml()}` });
  const project = team.pull(RESTARTS);
  project.git('fetch', team.gitDir, 'main');
  project.git(way, 'FETCH_HEAD');
  await forge.push(team.path, project.directory, `HEAD:refs/heads/${RESTARTS}`);
  await team.expectNothingToDo();
  await team.commit({ 'policies/policies.yaml': [agent('3.0')] });
  await team.propose();
  expect(team.diffOf(RESTARTS)).toContain('agent:3.0');
});

it('leaves a commit alone that a person has amended, and takes the branch up again once that is merged', async () => {
  const team = await withApp();
  await team.propose();
  const project = team.pull(RESTARTS).write({ 'notes.md': 'Tuesday' });
  project.git('add', '--all');
  project.git('commit', '--amend', '--no-edit');
  await forge.push(team.path, project.directory, `HEAD:refs/heads/${RESTARTS}`);
  await team.commit({ 'policies/policies.yaml': [agent('3.0')] });
  expect(await team.propose()).toContain('(taken-over)');

  await team.does('merge', RESTARTS, 'squash');
  await team.propose();
  expect(team.diffOf(RESTARTS)).toContain('agent:3.0');
});

it("keeps a person's commit that comes while the run plans", async () => {
  const team = await withApp();
  await team.propose();
  await team.commit({ 'policies/policies.yaml': [agent('3.0')] });
  forge.intercept(async ({ path }, when) => {
    if (when === 'after' && path.includes('/reviews')) await team.commit({ 'notes.md': 'Tuesday' }, RESTARTS);
  });
  expect(await team.propose().finally(() => forge.intercept(undefined))).toContain('Someone has pushed');
  expect(team.git('show', `${RESTARTS}:notes.md`)).toBe('Tuesday');
});

it('carries on a pull request that the shell script of 0.2.0 has opened', async () => {
  const team = await usual();
  const job = await team.proposingJob();
  await job.synth();
  job.git('add', '--all');
  job.git('commit', '--author=trueup <trueup@noreply.invalid>', '--message=Restart');
  Object.assign(job.env, { GIT_COMMITTER_EMAIL: 'trueup@noreply.invalid' });
  job.git('commit', '--amend', '--no-edit');
  await forge.push(team.path, job.directory, `HEAD:refs/heads/${RESTARTS}`);
  const number = await team.person.openPullRequest(team.path, RESTARTS, 'main');
  await team.propose();
  expect(team.git('rev-parse', RESTARTS)).toBe(job.git('rev-parse', 'HEAD'));
  expect(await team.request(RESTARTS)).toMatchObject({ number, title: expect.stringMatching(/^Restart 2 pods/) });
});

it("leaves people's other branches under trueup/ and another project's alone", async () => {
  const team = await usual();
  await team.commit({
    'eu/trueup.yaml': {},
    'eu/policies/policies.yaml': [agent()],
    'eu/snapshots/eu.json': listOf(databaseIn('lab')),
  });
  await team.commit({ 'notes.md': '' }, 'trueup/upgrade');
  await team.person.openPullRequest(team.path, 'trueup/upgrade', 'main');
  expect(await team.propose()).not.toContain('trueup/upgrade');
  const heads = team.heads();

  const inEu = async () => {
    const job = await team.job();
    const eu = Object.assign(Object.create(job), {
      directory: job.path('eu'),
      env: { ...job.env, TRUEUP_TOKEN: forge.token },
    });
    return eu.trueup('propose');
  };
  expect(await inEu()).toMatchObject({ code: 2, stderr: expect.stringContaining('pullRequests.prefix') });
  expect(team.heads()).toBe(heads);
  await team.commit({ 'eu/trueup.yaml': { pullRequests: { prefix: 'trueup/eu/' } } });
  await inEu();
  expect(await team.openBranches()).toEqual([QUIET, 'trueup/eu/restarts', RESTARTS, 'trueup/upgrade']);
  await team.expectNothingToDo();
});

it('commits only files that it has written, and leaves the checkout as it found it', async () => {
  const team = await withApp();
  const job = await team.proposingJob();
  const litter = [
    'gha-creds-1.json',
    'staged.txt',
    'manifests/prod/notes.txt',
    'apps/token.txt',
    'snapshots/notes.txt',
    '.gitignore',
  ];
  job.write(Object.fromEntries(litter.map((file) => [file, '# litter']))).git('add', 'staged.txt');
  job.git('status');
  const before = job.files('.');
  await job.succeed('propose');
  expect(job.files('.')).toEqual(before);
  expect(team.git('diff', 'main', RESTARTS)).not.toContain('litter');
  expect(team.git('ls-tree', '-r', '--name-only', RESTARTS)).toContain('snapshots/prod/snapshot.json');
});

it('commits no raw export', async () => {
  const team = await teamOn(forge, { policies: [agent()] });
  await (await team.proposingJob()).state(databaseIn('shop')).succeed('propose');
  expect(team.git('diff', '--name-only', 'main', RESTARTS, '--', 'snapshots')).toBe('');
});

it.each(['apps/shop/db.yaml', 'policies/policies.yaml'])(
  'refuses a change to %s that is not committed',
  async (file) => {
    const team = await withApp();
    const job = await team.proposingJob();
    job.write({ [file]: `${job.read(file)}# hunter2\n` });
    expect(await job.trueup('propose')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`${file}: has changes that are not committed`),
    });
    expect(team.heads()).toBe('');
  },
);

it("keeps a file's mode, and commits it with the repository's line ends", async () => {
  const team = await withApp({ '.gitattributes': 'apps/** text eol=crlf\n' });
  await team.commit((project) => chmodSync(project.path('apps/shop/db.yaml'), 0o755));
  await team.propose();
  expect(team.git('diff', '--numstat', '--summary', 'main', RESTARTS, '--', 'apps')).toBe('1\t1\tapps/shop/db.yaml');
});

it('publishes no commit that the base lacks', async () => {
  const team = await usual();
  const job = await team.proposingJob();
  job.commit();
  expect(await job.trueup('propose')).toMatchObject({ code: 2, stderr: expect.stringContaining('would publish') });
});

it('goes on if the base has got other commits since the checkout, and stops if it has got a merge of ours', async () => {
  const team = await usual();
  const [early, late] = [await team.proposingJob(), await team.proposingJob()];
  await team.commit({ 'README.md': 'Platform' });
  await early.succeed('propose');
  await team.does('merge', QUIET, 'squash');
  expect((await late.succeed('propose')).stdout).toContain('Stopped');
  expect(await team.requests()).toHaveLength(2);
});

it('works in a shallow checkout', async () => {
  const team = await usual();
  await team.propose();
  for (const text of ['one', 'two']) await team.commit({ 'README.md': text });
  const job = await team.proposingJob(['--depth=1']);
  expect((await job.succeed('propose')).stdout).toMatch(/^Nothing to do/);
  await team.commit({ 'policies/policies.yaml': [agent('3.0')] });
  await (await team.proposingJob(['--depth=1'])).succeed('propose');
  expect(team.diffOf(RESTARTS)).toContain('agent:3.0');
});

it('prints what it would do in a dry run, with or without a token', async () => {
  const team = await usual();
  expect(await team.propose('--dry-run')).toMatch(
    /^Would push trueup\/corrections to .*: Protect 2 volumes[\s\S]*Would open the dashboard/,
  );
  expect([team.heads(), await team.requests(), await team.dashboard()]).toEqual(['', [], undefined]);

  const job = await team.proposingJob();
  job.env = team.home.env;
  expect((await job.succeed('propose', '--dry-run')).stdout).toContain('Would open a pull request for trueup/restarts');
  expect(await job.trueup('propose')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('TRUEUP_TOKEN: is not set'),
  });
});

it('shows holds on the dashboard when there is no pull request, and opens the same issue again', async () => {
  const team = await teamOn(forge, { policies: [agent()] });
  const foreign = { ...databaseIn('shop')[0] };
  foreign.metadata.annotations = { 'meta.helm.sh/release-name': 'shop' };
  foreign.metadata.labels['app.kubernetes.io/managed-by'] = 'Helm';
  team.state = [foreign];
  await team.propose();
  const { number, body } = await team.dashboard();
  expect(body).toMatch(/StatefulSet\/shop\/db[\s\S]*Helm/);
  expect(await team.open()).toEqual([]);

  await team.person.openIssue(team.path, 'A copy', body);
  await team.commit({ 'policies/policies.yaml': [agent('1.0')] });
  await team.propose();
  expect((await team.dashboard()).state).toBe('closed');
  await team.commit({ 'policies/policies.yaml': [agent()] });
  await team.propose();
  expect(await forge.issues(team.path)).toMatchObject([
    { number, state: 'open' },
    { body, state: 'open' },
  ]);
});

it('opens the pull requests with a token that may not write issues, and then says so', async () => {
  const team = await usual();
  team.env = { TRUEUP_TOKEN: await forge.tokenWithout('issues'), FORCE_COLOR: '1' };
  expect(await (await team.proposingJob()).trueup('propose')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/issues/i),
  });
  expect(await team.open()).toMatchObject([
    { title: 'Protect 2 volumes for retain' },
    { body: expect.not.stringContaining('\u001b') },
  ]);
  await team.commit({ 'trueup.yaml': { gitops: { repoURL: team.url }, pullRequests: { dashboard: false } } });
  await team.expectNothingToDo();
});

it('closes nothing, and pushes nothing that is approved, for a cluster that fails', async () => {
  const team = await teamOn(forge, { policies: [retain(), agent()], settings: { gitops: {} } });
  team.states = { eu: databaseIn('shop'), us: databaseIn('billing', 'db', { reclaimPolicy: 'Retain' }) };
  await team.propose();
  await team.does('approve', RESTARTS);
  const heads = team.heads();
  const job = (await team.proposingJob()).write({ 'snapshots/eu/shop/statefulset.snapshot.json': '{' });
  expect((await job.trueup('propose')).code).toBe(2);
  expect([await team.openBranches(), team.heads()]).toEqual([[QUIET, RESTARTS], heads]);
});

it('sends the token to no other host, and records no edit that it cannot propose', async () => {
  const { team } = await teamWithWarehouse(forge);
  const job = await team.proposingJob();
  const elsewhere = await startGitHub();
  job.git('-C', 'checkouts/warehouse', 'remote', 'set-url', 'origin', `${elsewhere.server}/team/warehouse.git`);
  const { stdout } = await job.succeed('propose').finally(() => elsewhere.stop());
  expect(stdout).toContain('1 change in no pull request yet');
  expect(await team.open()).toEqual([]);
});

it('declines a change in both repositories when a person closes it in one', async () => {
  const { team, warehouse } = await teamWithWarehouse(forge);
  await team.propose();
  await warehouse.does('close', RESTARTS);
  await team.propose();
  await team.expectNothingToDo();
  expect([await team.open(), await warehouse.open()]).toEqual([[], []]);
});

it('keeps the token out of arguments, other programs, policies and messages', async () => {
  const team = await withApp({
    'apps/shop/kustomization.yaml': { resources: ['db.yaml'] },
    'policies/spy.ts': `export default { name: 'spy', match: { kinds: ['StatefulSet'] }, correct() { console.log('policy', JSON.stringify(process.env)); } };`,
  });
  const job = await team.proposingJob();
  const log = team.home.path('log');
  const spy = (rest) => `#!/bin/sh\necho "$0 $*" >> ${log}\n${rest}\n`;
  team.home.write({
    'bin/git': spy(`PATH='${process.env.PATH}' exec git "$@"`),
    'bin/kustomize': spy(`env >> ${log}; exit 1`),
    '.cache': null,
  });
  job.write({ '.git/hooks/pre-push': spy(`env >> ${log}`) });
  for (const file of [team.home.path('bin/git'), team.home.path('bin/kustomize'), job.path('.git/hooks/pre-push')])
    chmodSync(file, 0o755);
  Object.assign(job.env, { PATH: `${team.home.path('bin')}:${job.env.PATH}`, TRUEUP_DEBUG: '1' });
  team.home.write({ log: '' });
  await team.commit({ 'README.md': '' });

  const { output } = await team.start(job).result;
  const seen = output + readFileSync(log, 'utf8');
  for (const witness of ['bin/kustomize', 'ls-remote', 'policy {']) expect(seen).toContain(witness);
  for (const secret of [forge.token, Buffer.from(`x-access-token:${forge.token}`).toString('base64')])
    expect(seen).not.toContain(secret);
});

it('tries a push again after a 502, and names the right that a refused one needs', async () => {
  const team = await usual();
  const answers = [{ status: 502 }];
  forge.intercept(async ({ isPush }) => (isPush ? answers.shift() : undefined));
  await team.propose();
  expect([answers, await team.openBranches()]).toEqual([[], [QUIET, RESTARTS]]);

  await team.commit({ 'policies/policies.yaml': [agent('3.0')] });
  forge.intercept(async ({ isPush }) => (isPush ? { status: 403 } : undefined));
  const result = await (await team.proposingJob()).trueup('propose').finally(() => forge.intercept(undefined));
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("to write this repository's contents") });
});
