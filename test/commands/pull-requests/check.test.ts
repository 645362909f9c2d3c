import { afterAll, beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { startGitHub } from '../../support/forges/github.js';
import { databaseIn, QUIET, RESTARTS, teamOn } from '../../support/forges/team.js';
import { application, appliedBy, databaseWithClaimYaml } from '../../support/gitops.js';
import { agent, retain, tolerate } from '../../support/policies.js';
import { listOf } from '../../support/project.js';

let forge: Awaited<ReturnType<typeof startGitHub>>;
beforeAll(async () => {
  forge = await startGitHub();
});
afterAll(() => forge.stop());

const README = { 'README.md': 'The platform.' };
const exported = (...objects) => ({ 'snapshots/prod.json': listOf(objects) });

/** A project whose output is up to date on its base. */
async function settled(policies, state = databaseIn('shop'), more = {}) {
  const team = await teamOn(forge, { policies, files: exported(state), ...more });
  await team.commit((project) => project.synth());
  return team;
}

async function verdictOn(team, change, branch = 'work') {
  await team.commit(change, branch);
  const { code, stdout, stderr } = await team.check(branch);
  return { code, text: stdout + stderr };
}

it.each([
  [
    'an exception has expired',
    (team) => ({
      'trueup.yaml': {
        gitops: { repoURL: team.url },
        exceptions: [{ policy: 'retain', reason: 'a trial', until: '2020-01-01' }],
      },
      ...exported(databaseIn('shop'), databaseIn('lab')),
    }),
  ],
  ['a corrected object was deleted', () => exported(databaseIn('lab', 'db', { reclaimPolicy: 'Retain' }))],
  ['a policy is broken', () => ({ 'policies/broken.yaml': [{ name: 'broken', rule: 'nothing' }] })],
  ['the guard was edited', () => ({ 'manifests/prod/root.yaml': '# Written by trueup.\n' })],
])('passes a change to a README after %s on the base, with a note', async (_, wrong) => {
  const team = await settled([retain(), agent()]);
  await team.commit(wrong(team));
  expect((await team.pull().trueup('synth', '--check', '--no-restarts')).code).not.toBe(0);
  expect(await verdictOn(team, README)).toEqual({ code: 0, text: expect.stringContaining('base') });
  expect((await team.comments('work')).join()).not.toContain('agent:2.0');
});

it('fails a new policy without its output, also on a base that is behind, and passes it after synth', async () => {
  const team = await settled([agent()]);
  await team.commit(exported(databaseIn('shop'), databaseIn('lab')));
  const policies = { 'policies/policies.yaml': [agent(), retain()] };
  expect(await verdictOn(team, policies)).toEqual({
    code: 1,
    text: expect.stringContaining('trueup synth --no-restarts --base'),
  });
  expect(await verdictOn(team, (project) => project.synth('--no-restarts'))).toMatchObject({ code: 0 });
  expect(await team.comments('work')).toEqual([expect.stringContaining('4 volumes protected')]);
});

it('passes a policy that restarts pods without its output, and shows what will follow', async () => {
  const team = await settled([retain()]);
  expect(await verdictOn(team, { 'policies/policies.yaml': [retain(), agent()] })).toMatchObject({ code: 0 });
  expect(await team.comments('work')).toEqual([expect.stringContaining('agent:2.0')]);
});

it('fails a manifest that was edited by hand, and a policy that is broken by this pull request', async () => {
  const team = await settled([agent()]);
  const [file] = Object.keys(team.project.manifests()).map((name) => `manifests/prod/apply/${name}`);
  const tampered = { [file]: team.project.read(file).replace('agent:2.0', 'agent:9.0') };
  expect(await verdictOn(team, tampered)).toEqual({ code: 1, text: expect.stringContaining(file) });
  expect(await verdictOn(team, { 'policies/more.yaml': [{ name: 'more', rule: 'nothing' }] }, 'broken')).toMatchObject({
    code: 2,
  });
});

it('fails output that cannot be checked because the base is broken', async () => {
  const team = await teamOn(forge, { policies: [agent()], state: databaseIn('shop') });
  await team.propose();
  await team.commit({ 'policies/broken.yaml': [{ name: 'broken', rule: 'nothing' }] });
  expect((await team.check(RESTARTS)).code).toBe(2);
});

it("fails trueup's own pull request once the base's policy wants something else", async () => {
  const team = await teamOn(forge, { policies: [retain(), agent()], state: databaseIn('shop') });
  await team.propose();
  await team.commit({ 'policies/policies.yaml': [retain(), agent('3.0')] });
  expect([(await team.check(QUIET)).code, (await team.check(RESTARTS)).code]).toEqual([0, 1]);
});

it('fails a downgrade that the pull request makes, and notes one that is on the base', async () => {
  const team = await teamOn(forge, { policies: [], files: { 'apps/shop/db.yaml': databaseWithClaimYaml('16') } });
  const app = application('shop', { repoURL: team.url, path: 'apps/shop' });
  const running = (tag) => exported(app, appliedBy(app, [parse(databaseWithClaimYaml(tag))]));
  const upgrade = agent('17', { name: 'postgres', container: 'db' });
  await team.commit((project) => project.write(running('16')).policies(upgrade).synth());
  await team.commit({ ...running('17'), 'policies/policies.yaml': [upgrade, tolerate()] });

  const back = { 'apps/shop/db.yaml': databaseWithClaimYaml('16') };
  expect(await verdictOn(team, back)).toEqual({ code: 1, text: expect.stringContaining('take it back') });
  await team.commit(back);
  expect(await verdictOn(team, README, 'readme')).toEqual({ code: 0, text: expect.stringContaining('take it back') });
});

it('judges an entry of a merge queue against the entry before it', async () => {
  const state = [databaseIn('a'), databaseIn('b')];
  const team = await teamOn(forge, {
    policies: [agent()],
    settings: { rollout: { maxWorkloads: 1 } },
    files: exported(state),
  });
  for (const name of 'ab')
    await team.commit(async (project) => {
      await project.policies(agent('2.0', { match: { namespaces: [name] } })).synth();
      project.policies(agent());
    }, name);
  await team.commit(README, 'readme');

  const queued = async (...branches) => {
    const job = await team.job();
    job.git('checkout', '--detach');
    for (const branch of branches) {
      job.git('merge', '--squash', `origin/${branch}`);
      job.commit();
    }
    Object.assign(job.env, forge.jobEnv(team.path, { queueBase: job.git('rev-parse', 'HEAD~') }), {
      TRUEUP_COMMENT_TOKEN: forge.token,
    });
    return job.trueup('check');
  };
  expect((await queued('b')).code).toBe(0);
  expect(await queued('b', 'a')).toMatchObject({ code: 1, stdout: expect.stringContaining('maxWorkloads is 1') });
  expect((await queued('b', 'a', 'readme')).code).toBe(0);
});

it('judges a branch that is behind by its merge, with what is not committed, and says if it conflicts', async () => {
  const state = [databaseIn('a'), databaseIn('b')];
  const team = await teamOn(forge, {
    policies: [agent()],
    settings: { rollout: { maxWorkloads: 1 } },
    files: exported(state),
  });
  const restarting = (name) => async (project) => {
    await project.policies(agent('2.0', { match: { namespaces: [name] } })).synth();
    project.policies(agent());
  };
  await team.commit(restarting('b'), 'b');
  await team.commit({ 'notes.md': 'Mine.' }, 'notes');
  await team.commit(restarting('a'));
  const jobOn = (branch) => team.job(branch, { number: 1, branch });
  expect(await (await jobOn('b')).trueup('check')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('maxWorkloads is 1'),
  });

  const job = await jobOn('notes');
  expect((await job.succeed('check')).stdout).toContain('has no corrections');
  job.write({ 'policies/volumes.yaml': [retain()] }).git('status');
  const before = job.files('.');
  expect(await job.trueup('check')).toMatchObject({ code: 1, stdout: expect.stringContaining('Stale output') });
  expect(job.files('.')).toEqual(before);

  await team.commit({ 'notes.md': 'Theirs.' });
  expect((await (await jobOn('notes')).succeed('check')).stdout).toContain('conflicts with its base');
});

it("names a file in the output that is not trueup's", async () => {
  const file = 'manifests/prod/apply/shop/volumes/mine.yaml';
  const verdict = await verdictOn(await settled([retain()]), { [file]: 'kind: PersistentVolume' });
  expect(verdict).toEqual({ code: 0, text: expect.stringContaining(`${file}: was not written by trueup`) });
});

it('works for a fork: without secrets, or with a token that cannot comment', async () => {
  const team = await settled([retain()]);
  await team.commit(README, 'work');
  const summary = team.project.path('summary.md');
  const secrets = { TRUEUP_COMMENT_TOKEN: '', TRUEUP_VERIFY_KUBECONFIG: '', TRUEUP_HASH_KEY: '' };
  expect((await team.check('work', { ...secrets, GITHUB_STEP_SUMMARY: summary, FORCE_COLOR: '1' })).code).toBe(0);
  expect(team.project.read('summary.md')).toMatch(/^[^\p{Cc}]*trueup/u);
  const refused = await team.check('work', { TRUEUP_COMMENT_TOKEN: await forge.tokenWithout('pull-requests') });
  expect(refused).toMatchObject({ code: 0, stderr: expect.stringContaining('not posted') });
});

it("keeps one comment of its own up to date, among a hundred others and someone else's with its mark", async () => {
  const team = await settled([retain()]);
  await team.commit(README, 'work');
  const number = await team.person.openPullRequest(team.path, 'work', 'main');
  const others = ['<!-- trueup plan -->\n\nNot ours.', ...Array.from({ length: 120 }, (_, i) => `Comment ${i}`)];
  for (const text of others) await team.person.comment(team.path, number, text);
  await team.check('work');
  await verdictOn(team, { 'policies/policies.yaml': [retain(), agent()] });
  expect(await team.comments('work')).toEqual([...others, expect.stringContaining('agent:2.0')]);
});

it("loads the base's own policies, which import trueup, and leaves the checkout as it was", async () => {
  const policy = (value) => ({
    'policies/team.ts': `import { definePolicy } from 'trueup';
      export default definePolicy({ name: 'team', match: { kinds: ['StatefulSet'] }, correct({ metadata }) { metadata.labels.team = '${value}'; } });`,
  });
  const team = await teamOn(forge, { policies: [], files: { ...exported(databaseIn('shop')), ...policy('data') } });
  await team.commit(README, 'work');
  const job = await team.job('work');
  job.env = team.home.env;
  job.git('status');
  const before = job.files('.');
  expect((await job.succeed('check')).stdout).toContain('lacks 1 other correction');
  expect(job.files('.')).toEqual(before);
  expect(await job.trueup('check', '--base', 'nowhere')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('fetch the whole history'),
  });
});
