import { expect, it } from 'vitest';
import { configMap, database, resource, statefulSet } from '../../../src/engine/testing/index.js';
import { mounting } from '../../support/operators.ts';
import { agent, CONTAINERS, retain } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { edited } from '../../support/sync.ts';
import { deployment } from './workloads.ts';

const markdownOf = async (project) => (await project.succeed('plan', '--format=markdown')).stdout;

it('names a volume by its claim', async () => {
  const project = newProject()
    .state(database('orders', { namespace: 'shop' }))
    .policies(retain());
  expect(await markdownOf(project)).toContain('`shop/data-orders-2 on PersistentVolume/');
});

it('names every database that goes down, and cuts other things first', async () => {
  const names = Array.from({ length: 900 }, (_, i) => `db-${i}`);
  const containersOf = (name) => ({ ...CONTAINERS, agent: `registry.example.com/${name}:1.0` });
  const state = names.map((name) => statefulSet(name, { replicas: 1, containers: containersOf(name) }));
  const markdown = await markdownOf(newProject().state(state).policies(agent()));
  const [risks, changes] = markdown.split('### What it does');
  expect(new Set(risks.match(/db-\d+/g))).toEqual(new Set(names));
  expect(changes).toContain('Left out for length');
  expect(Buffer.byteLength(markdown)).toBeLessThan(65_536);
});

const rolling = (maxSurge, maxUnavailable) => ({ strategy: { rollingUpdate: { maxSurge, maxUnavailable } } });
const RECREATE = { strategy: { type: 'Recreate' } };

it.each([
  ['the usual strategy', {}, undefined, []],
  ['a surge', rolling(1, 0), undefined, []],
  ['a surge and a shared volume', rolling(1, 0), 'ReadWriteMany', []],
  ['two replicas and no surge', { replicas: 2, ...rolling(0, 1) }, undefined, []],
  ['a surge and a volume of its own', rolling(1, 0), 'ReadWriteOnce', [/one replica/]],
  ['a surge that it need not wait for', rolling(1, 1), undefined, [/one replica/]],
  ['a share that rounds to no pod', rolling(0, '25%'), undefined, [/one replica/]],
  ['Recreate', { replicas: 3, ...RECREATE }, undefined, [/all its pods at once/]],
  ['no pod that has to stay', { replicas: 3, ...rolling(1, '100%') }, undefined, [/all its pods at once/]],
])('tells whether a Deployment with %s goes down', async (_, spec, accessMode, risks) => {
  const volumes = accessMode && [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const claim = resource('v1', 'PersistentVolumeClaim', 'data', { spec: { accessModes: [accessMode] } });
  const project = newProject()
    .state(deployment('web', spec, { containers: CONTAINERS, podSpec: { volumes } }), accessMode ? claim : [])
    .policies(agent(), retain());
  const [change] = (await project.plan()).changes;
  expect(change.risks.filter((risk) => risk.includes('down'))).toEqual(
    risks.map((risk) => expect.stringMatching(risk)),
  );
});

it('names the databases that go down before the other workloads', async () => {
  const project = newProject()
    .state(
      deployment('api', RECREATE, { containers: CONTAINERS }),
      statefulSet('orders', { replicas: 1, containers: CONTAINERS }),
    )
    .policies(agent());
  expect((await markdownOf(project)).match(/(?<=^- ⚠️ \*\*1 .*: `)\w+/gm)).toEqual(['StatefulSet', 'Deployment']);
});

it.each([
  [{ updateStrategy: { type: 'OnDelete' } }, /^db-0 to db-2 will get this only when deleted/],
  [{ updateStrategy: { rollingUpdate: { partition: 2 } } }, /^db-0 and db-1 will get this only when someone lowers/],
])('says which pods stay as they are under %j', async (spec, note) => {
  const project = newProject()
    .state(statefulSet('db', { containers: CONTAINERS, spec }))
    .policies(agent());
  expect((await project.plan()).changes[0].notes).toEqual([expect.stringMatching(note)]);
});

it('says which broken pod to delete', async () => {
  const state = database('db', { containers: CONTAINERS, ready: 2 }).map((object) =>
    object.metadata.name === 'db-2'
      ? edited(object, ({ status }) => {
          status.containerStatuses = [{ name: 'agent', state: { waiting: { reason: 'ImagePullBackOff' } } }];
        })
      : object,
  );
  const project = newProject({ 'trueup.yaml': { rollout: { maxWorkloads: 1 } } })
    .state(state)
    .policies(agent());
  expect((await project.plan()).changes[0].notes).toEqual([expect.stringMatching(/wait for db-2\. .*delete it/)]);
});

it('does not say that a custom resource restarts nothing', async () => {
  const project = newProject()
    .state(resource('example.com/v1', 'Cache', 'cache', { spec: { version: '1' } }))
    .policies({
      name: 'upgrade',
      rule: 'fields',
      set: { 'spec.version': '2' },
      match: { kinds: ['Cache.example.com'] },
    });
  const markdown = await markdownOf(project);
  expect(markdown).toContain('Its operator decides whether pods restart');
  expect(markdown).toContain('**Nothing goes down**, as far as trueup can tell. See the risks.');
  expect(markdown).not.toMatch(/restarts nothing|no restarts/);
});

it('does not warn of a policy that has nothing left to do', async () => {
  const rolled = statefulSet('db', {
    podSpec: mounting('settings'),
    annotations: { 'reloader.stakater.com/auto': 'true' },
  });
  const project = newProject({
    'policies/none.js': "export default { name: 'none', reads: ['ConfigMap'], create: () => [] };",
  })
    .state(rolled, configMap('settings', {}))
    .policies({ name: 'config', rule: 'configRollout' });
  expect((await project.succeed('plan')).stderr).toBe('');
});

it('warns of a policy that selects something only in the sample', async () => {
  const project = newProject({ 'snapshots/sample.json': listOf(database('orders')) })
    .state(database('other'))
    .policies(retain({ match: { names: ['orders'] } }));
  expect((await project.succeed('plan')).stderr).toContain('policy retain selects nothing');
});
