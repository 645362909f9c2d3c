import { afterAll, beforeAll, expect, it } from 'vitest';
import { startGitHub } from '../../support/forges/github.js';
import { deployedFrom } from '../../support/forges/proposing.js';
import { databaseIn, QUIET, RESTARTS, teamOn } from '../../support/forges/team.js';
import { databaseYaml } from '../../support/gitops.js';
import { agent, retain, tolerate } from '../../support/policies.js';
import { ROOT } from '../../support/project.js';
import { synced } from '../../support/sync.js';

let forge: Awaited<ReturnType<typeof startGitHub>>;
beforeAll(async () => {
  forge = await startGitHub();
});
afterAll(() => forge.stop());

const splitBy = (key, more = {}) => ({ pullRequests: { splitBy: key, ...more } });
const inNamespaces = (...names) => names.map((name) => databaseIn(name));
const contents = async (team) =>
  Object.fromEntries((await team.openBranches()).map((branch) => [branch, team.objectsOn(branch)]));

it("splits by namespace, with each volume in its claim's, and twelve open ones cost ten calls at most", async () => {
  const names = [...'abcdefghijkl'];
  const team = await teamOn(forge, {
    policies: [retain(), agent()],
    settings: splitBy('namespace'),
    state: inNamespaces(...names),
  });
  await team.propose();
  expect(await team.openBranches()).toEqual(names.map((name) => `trueup/namespace/${name}`));
  const volumes = databaseIn('c').flatMap(({ kind, metadata }) => (kind === 'PersistentVolume' ? metadata.name : []));
  expect(team.objectsOn('trueup/namespace/c')).toEqual(['c/db', ...volumes].sort());
  await team.expectNothingToDo();

  for (const name of 'hbkd') await team.does('merge', `trueup/namespace/${name}`, 'squash');
  for (const name of 'acefgijl') await team.does('close', `trueup/namespace/${name}`);
  await team.propose();
  await team.expectNothingToDo();
  for (const name of 'lacjefgi')
    for (const deed of ['reopen', 'merge']) await team.does(deed, `trueup/namespace/${name}`);
  await team.pull().succeed('synth', '--check');
});

it('splits by cluster', async () => {
  const team = await teamOn(forge, { policies: [agent()], settings: { ...splitBy('cluster'), gitops: {} } });
  team.states = { eu: databaseIn('shop'), us: databaseIn('billing') };
  await team.propose();
  expect(await contents(team)).toEqual({ 'trueup/cluster/eu': ['shop/db'], 'trueup/cluster/us': ['billing/db'] });
  for (const branch of ['trueup/cluster/us', 'trueup/cluster/eu']) await team.does('merge', branch);
  await team.pull().succeed('synth', '--check');
});

it('splits by stage, and offers a later stage only its volumes', async () => {
  const rollout = { stages: [{ name: 'canary', match: { namespaces: ['shop'] } }, { name: 'rest' }] };
  const team = await teamOn(forge, {
    policies: [retain(), agent()],
    settings: { ...splitBy('stage'), rollout },
    state: inNamespaces('shop', 'billing'),
  });
  await team.propose();
  expect((await team.open()).map(({ branch, title }) => [branch, title])).toEqual([
    ['trueup/stage/rest', 'Protect 2 volumes for retain (stage rest)'],
    ['trueup/stage/canary', 'Restart 2 pods and protect 2 volumes for agent and retain (stage canary)'],
  ]);
  expect((await team.dashboard()).body).toMatch(/rest.*waits for stage canary/);
});

it('splits by policy, and rewrites the second of two that change one object', async () => {
  const team = await teamOn(forge, {
    policies: [agent(), tolerate()],
    settings: splitBy('policy'),
    state: databaseIn('shop'),
  });
  const [first, second] = ['trueup/policy/agent', 'trueup/policy/tolerate-maintenance'];
  await team.propose();
  expect(team.diffOf(first)).not.toContain('maintenance');
  expect(team.diffOf(second)).not.toContain('agent:2.0');
  await team.expectToPass(first);
  await team.does('approve', first);
  await team.does('merge', second);

  await team.propose();
  expect(await team.comments(first)).toContainEqual(expect.stringContaining('conflict'));
  await team.expectToPass(first);
  await team.does('merge', first);
  await team.pull().succeed('synth', '--check');
  expect(JSON.stringify(team.project.manifest('db'))).toMatch(/agent:2\.0.*maintenance/);
});

it('lets a change wait that needs what another pull request creates', async () => {
  const priorityClass = (name) => ({
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata: { name },
    value: 1,
  });
  const policies = [
    { name: 'use', rule: 'fields', match: { kinds: ['StatefulSet'] }, set: { 'pod.priorityClassName': 'database' } },
  ];
  const team = await teamOn(forge, {
    policies,
    settings: splitBy('policy'),
    files: {
      'policies/class.ts': `import { ApiObject } from '${ROOT}/node_modules/cdk8s';
        import { ensure } from 'trueup';
        const build = (chart) => new ApiObject(chart, 'class', ${JSON.stringify(priorityClass('database'))});
        export default ensure({ name: 'class', reads: ['PriorityClass'], build });`,
    },
    state: [databaseIn('shop'), priorityClass('low')],
  });
  expect(await team.propose()).toContain('1 change in no pull request yet');
  expect(await team.openBranches()).toEqual(['trueup/policy/class']);
  expect((await team.dashboard()).body).toContain('StatefulSet/shop/db');
});

it("keeps all pull requests together within the wave, and an approved one's place from a newcomer", async () => {
  const settings = { ...splitBy('namespace'), rollout: { maxWorkloads: 2 } };
  const team = await teamOn(forge, { policies: [agent()], settings, state: inNamespaces('m', 'n', 'o') });
  await team.propose();
  expect(await team.openBranches()).toEqual(['trueup/namespace/m', 'trueup/namespace/n']);
  await team.does('approve', 'trueup/namespace/n');
  const heads = team.heads();

  const state = inNamespaces('a', 'm', 'n', 'o');
  team.state = state;
  await team.propose();
  expect(team.heads()).toBe(heads);
  for (const branch of ['trueup/namespace/n', 'trueup/namespace/m']) {
    await team.expectToPass(branch);
    await team.does('merge', branch);
  }
  await team.propose();
  expect(await team.openBranches()).toEqual([]);
  team.state = synced(team.pull(), state);
  await team.propose();
  expect(await team.openBranches()).toEqual(['trueup/namespace/a', 'trueup/namespace/o']);
});

it('opens no more than the limit, volumes first, and closes for them only what no one has reviewed', async () => {
  const retained = (name) => databaseIn(name, 'db', { reclaimPolicy: 'Retain' });
  const state = [retained('a'), retained('b'), retained('c')];
  const team = await teamOn(forge, {
    policies: [retain(), agent()],
    settings: splitBy('namespace', { limit: 2 }),
    state,
  });
  expect(await team.propose()).toContain('trueup/namespace/c (queued)');
  await team.does('review', 'trueup/namespace/b');

  team.state = [state, databaseIn('y'), databaseIn('z')];
  await team.propose();
  expect(await team.openBranches()).toEqual(['trueup/namespace/b', 'trueup/namespace/y']);
  await team.expectNothingToDo();
  for (const name of 'by') await team.does('merge', `trueup/namespace/${name}`);
  await team.propose();
  expect(await team.openBranches()).toEqual(['trueup/namespace/a', 'trueup/namespace/z']);
});

it.each(['abc', 'cba', 'bca'])(
  'merges the pull requests of three runs in the order %s, with no run between',
  async (order) => {
    const team = await teamOn(forge, { policies: [agent()], settings: splitBy('namespace') });
    for (const names of ['a', 'ab', 'abc']) {
      team.state = inNamespaces(...names);
      await team.commit({ 'README.md': names });
      expect((await team.propose()).match(/^Pushed/gm)).toHaveLength(1);
    }
    await team.expectNothingToDo();
    for (const name of order) await team.does('merge', `trueup/namespace/${name}`);
    await team.pull().succeed('synth', '--check');
  },
);

it('closes the usual two when a split is set, but lets an approved one keep its pieces', async () => {
  const team = await teamOn(forge, { policies: [retain(), agent()], state: databaseIn('shop') });
  await team.propose();
  await team.does('approve', QUIET);
  const head = team.git('rev-parse', QUIET);
  await team.commit({ 'trueup.yaml': { gitops: { repoURL: team.url }, ...splitBy('namespace') } });
  await team.propose();
  expect(await contents(team)).toMatchObject({ 'trueup/namespace/shop': ['shop/db'] });
  expect([await team.openBranches(), team.git('rev-parse', QUIET)]).toEqual([[QUIET, 'trueup/namespace/shop'], head]);
});

it("opens a pull request into an environment's branch", async () => {
  const team = await teamOn(forge, { policies: [agent()] });
  await team.commit({ 'apps/shop/db.yaml': databaseYaml() }, 'prod');
  const repositories = [{ url: team.url, revision: 'prod', path: 'checkouts/prod' }];
  await team.commit({ 'trueup.yaml': { gitops: { repoURL: team.url }, repositories } });
  team.checkouts = { 'checkouts/prod': [team, 'prod'] };
  team.state = deployedFrom(team, 'shop', 'prod');
  await team.propose();
  expect(await team.open()).toMatchObject([
    { branch: RESTARTS, base: 'main', body: expect.stringContaining('/pull/2') },
    { branch: `${RESTARTS}--prod`, base: 'prod', body: expect.stringContaining('/pull/1') },
  ]);
  expect(team.diffOf(`${RESTARTS}--prod`, 'prod')).toContain('+          image: registry.example.com/agent:2.0');
  await team.expectNothingToDo();

  await team.does('merge', RESTARTS);
  const heads = team.heads();
  await team.propose();
  expect([await team.openBranches(), team.heads()]).toEqual([[`${RESTARTS}--prod`], heads]);
});

it.each([
  ['owner', 'no CODEOWNERS file'],
  ['stage', 'rollout has no stages'],
  ['team', 'splitBy'],
])('refuses a split by %s that cannot work', async (key, message) => {
  const team = await teamOn(forge, { policies: [agent()], settings: splitBy(key), state: databaseIn('shop') });
  const job = await team.job();
  job.env.TRUEUP_TOKEN = forge.token;
  expect(await job.trueup('propose')).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
