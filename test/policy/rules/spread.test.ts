import { describe, expect, it } from 'vitest';
import { database, resource, statefulSet, tryPolicies } from '../../../src/engine/testing/index.js';
import { spread } from '../../../src/index.js';
import { cloudNativePg, node } from '../../support/operated.ts';
import { listOf, newProject } from '../../support/project.ts';
import { edited } from '../../support/sync.ts';

const [ZONE, HOST] = ['topology.kubernetes.io/zone', 'kubernetes.io/hostname'];
const labelSelector = { matchLabels: { app: 'db' } };
const soft = (topologyKey, more) => ({
  topologyKey,
  maxSkew: 1,
  whenUnsatisfiable: 'ScheduleAnyway',
  labelSelector,
  ...more,
});
const hard = (topologyKey, more) =>
  soft(topologyKey, { whenUnsatisfiable: 'DoNotSchedule', nodeTaintsPolicy: 'Honor', ...more });
const apart = (selector = labelSelector) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOST, labelSelector: selector }],
    },
  },
});

/** A node for each letter, which is its zone. */
const nodesIn = (zones) =>
  [...zones].map((zone, i) => node(`node-${i}`, { labels: { [ZONE]: zone, [HOST]: `node-${i}` } }));
function deployment(replicas, podSpec) {
  const { selector, template } = statefulSet('db', { podSpec }).spec;
  return resource('apps/v1', 'Deployment', 'db', { spec: { replicas, selector, template } });
}
/** Ties each volume to the zone of one letter. */
function tied(objects, zones) {
  const volumes = objects.filter(({ kind }) => kind === 'PersistentVolume');
  return objects.map((object) => {
    const matchExpressions = [{ key: ZONE, operator: 'In', values: [zones[volumes.indexOf(object)]] }];
    const nodeAffinity = { required: { nodeSelectorTerms: [{ matchExpressions }] } };
    return volumes.includes(object) ? edited(object, ({ spec }) => Object.assign(spec, { nodeAffinity })) : object;
  });
}
const zonal = (zones) => tied(database('db', { replicas: zones.length }), zones);

function outcomeOf(options, state) {
  const policy = spread({ name: 'spread', across: ['zone', 'host'], ...options });
  const { plan, synced } = tryPolicies(policy, state);
  expect(tryPolicies(policy, synced).plan.changes).toEqual([]);
  const [{ spec }] = synced;
  return {
    constraints: (spec.template?.spec ?? spec).topologySpreadConstraints,
    said: [...plan.held, ...plan.findings].map(({ message }) => message),
  };
}

describe('a preference', () => {
  const theirs = { topologyKey: ZONE, maxSkew: 2, whenUnsatisfiable: 'DoNotSchedule', labelSelector };
  const rolling = { matchLabelKeys: ['pod-template-hash'] };
  const ofPostgres = { labelSelector: { matchLabels: { 'cnpg.io/cluster': 'orders', 'cnpg.io/podRole': 'instance' } } };

  it.each([
    ["has the workload's selector", statefulSet('db'), [soft(ZONE), soft(HOST)]],
    ["counts only one version of a Deployment's pods", deployment(2), [soft(ZONE, rolling), soft(HOST, rolling)]],
    ["goes into an operator's resource", cloudNativePg(), [soft(ZONE, ofPostgres), soft(HOST, ofPostgres)]],
    [
      'keeps a constraint that is there',
      statefulSet('db', { podSpec: { topologySpreadConstraints: [theirs] } }),
      [theirs, soft(HOST)],
    ],
    ['is not needed beside an anti-affinity', statefulSet('db', { podSpec: apart() }), [soft(ZONE)]],
    [
      'is needed beside one to other pods',
      statefulSet('db', { podSpec: apart({ matchLabels: { app: 'web' } }) }),
      [soft(ZONE), soft(HOST)],
    ],
    ['does not restart a single replica', statefulSet('db', { replicas: 1 }), undefined],
  ])('%s', (_, workload, constraints) => {
    expect(outcomeOf({}, [workload, nodesIn('abc')])).toEqual({ constraints, said: [] });
  });

  it('leaves out a key that no node has', () => {
    expect(outcomeOf({}, [statefulSet('db'), node('only', { labels: { [HOST]: 'only' } })])).toEqual({
      constraints: [soft(HOST)],
      said: [expect.stringContaining(`No node has the label ${ZONE}`)],
    });
  });
});

describe('a required spread', () => {
  const small = node('small', { labels: { [ZONE]: 'a', [HOST]: 'small' }, allocatable: { cpu: '1' } });
  const large = { containers: [{ name: 'db', image: 'db:1', resources: { requests: { cpu: '2' } } }] };
  const reserved = node('reserved', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] });
  const beside = { affinity: { podAffinity: apart({ matchLabels: { app: 'web' } }).affinity.podAntiAffinity } };

  it.each([
    ['more pods than nodes', ['host'], [deployment(5), nodesIn('ab')]],
    ['one node in each zone', ['zone', 'host'], [deployment(5), nodesIn('abc')]],
    ['a spare node in each zone', ['zone', 'host'], [zonal('abc'), nodesIn('aabbcc')]],
    ['volumes that are even', ['zone'], [zonal('aabc'), nodesIn('abc')]],
    ['a node without the label that it cannot use', ['zone'], [deployment(2), nodesIn('ab'), reserved]],
    ['a small node that it can do without', ['host'], [deployment(2, large), nodesIn('aaa'), small]],
    ["an operator's volumes in two zones", ['zone'], [tied(cloudNativePg(), 'ab'), nodesIn('ab')]],
  ])('is written with %s', (_, across, state) => {
    const constraints = across.map((name) =>
      expect.objectContaining({ ...hard(name === 'zone' ? ZONE : HOST), labelSelector: expect.anything() }),
    );
    expect(outcomeOf({ across, required: true }, state)).toEqual({ constraints, said: [] });
  });

  it.each([
    ['volumes that are uneven', ['zone'], [zonal('aab'), nodesIn('abc')], /keep 2 pods in a and 0 in c/],
    ["an operator's volumes in one zone", ['zone'], [tied(cloudNativePg(), 'aa'), nodesIn('ab')], /keep 2 pods in a/],
    ['no spare node where its volumes are', ['host'], [zonal('aa'), nodesIn('aab')], /a drain could strand one/],
    [
      'an empty node that is too small',
      ['host'],
      [deployment(2, large), nodesIn('aa'), small],
      /a drain could strand one/,
    ],
    ['a zone with too few nodes', ['zone', 'host'], [deployment(4), nodesIn('abbb')], /even in both/],
    ['too few nodes for its anti-affinity', ['zone'], [deployment(4, apart()), nodesIn('aabbb')], /even in both/],
    ['a node without the label', ['zone'], [deployment(2), nodesIn('a'), node('bare')], /Node bare has no label/],
    ['a pod affinity', ['host'], [deployment(2, beside), nodesIn('ab')], /beside other pods/],
    ['no nodes in the state', ['host'], [deployment(2)], /lacks the nodes or volumes/],
    [
      'no volumes in the state',
      ['zone'],
      [zonal('ab').filter(({ kind }) => kind !== 'PersistentVolume'), nodesIn('ab')],
      /lacks the nodes or volumes/,
    ],
  ])('is held with %s', (_, across, state, message) => {
    expect(outcomeOf({ across, required: true }, state)).toEqual({ said: [expect.stringMatching(message)] });
  });

  it('is judged alike from a snapshot', async () => {
    const state = [zonal('aab'), tied(database('even'), 'abc'), nodesIn('abc')];
    const project = newProject({ 'raw.json': listOf(state) });
    project.policies({ name: 'spread', rule: 'spread', across: ['zone'], required: true });
    await project.succeed('snapshot', '--state=raw.json', '--cluster=prod');
    expect(await project.plan()).toMatchObject({
      changes: [{ object: { name: 'even' } }],
      held: [{ object: { name: 'db' }, reason: 'blocks-drains', message: expect.stringContaining('keep 2 pods in a') }],
    });
  });
});

it.each([[[]], [['zones']], [['example.com/a b']]])('refuses to spread across %j', (across) => {
  expect(spread({ name: 'spread', across }).violations).toHaveLength(1);
});
