import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Chooser } from '../../../src/rehearsal/chooser.js';
import { nodesFor } from '../../../src/rehearsal/place/place.js';
import { Scene } from '../../../src/rehearsal/scene.js';
import { Simulation } from '../../../src/rehearsal/simulation.js';
import { storeOf } from '../../rehearsal/estate.ts';
import { runs } from '../../support/arbitraries.ts';
import { eventually, useLab, volumeManifest } from './lab/index.ts';

const { cluster } = useLab({ gitops: false, controllers: false });

const ZONE = 'topology.kubernetes.io/zone';
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const rarely = (arbitrary) => fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });
const some = (arbitrary, minLength = 0) => fc.array(arbitrary, { minLength, maxLength: 2 });
const zone = fc.constantFrom('a', 'b');
const effect = fc.constantFrom('NoSchedule', 'NoExecute', 'PreferNoSchedule');
const labels = fc.record(
  { pool: fc.constantFrom('db', 'web'), [ZONE]: zone, cores: fc.constantFrom('4', '16') },
  { requiredKeys: [] },
);

const nodes = fc.record({
  labels,
  taints: fc.uniqueArray(
    fc.record({ key: fc.constantFrom('dedicated', 'spot'), value: fc.constantFrom('db', 'web'), effect }),
    { maxLength: 1 },
  ),
  unschedulable: rarely(fc.boolean()),
  allocatable: fc.record({
    cpu: fc.constantFrom('1', '1500m', '4'),
    memory: fc.constantFrom('2Gi', '8Gi'),
    'example.com/gpu': maybe(fc.constant('1')),
  }),
});
const expression = fc.oneof(
  fc.record({
    key: fc.constantFrom('pool', ZONE),
    operator: fc.constantFrom('In', 'NotIn'),
    values: some(fc.constantFrom('db', 'a', 'b'), 1),
  }),
  fc.record({ key: fc.constantFrom('pool', 'gone'), operator: fc.constantFrom('Exists', 'DoesNotExist') }),
  fc.record({
    key: fc.constant('cores'),
    operator: fc.constantFrom('Gt', 'Lt'),
    values: fc.constantFrom(['4'], ['8']),
  }),
);
const terms = fc.record({ nodeSelectorTerms: some(fc.record({ matchExpressions: some(expression) }), 1) });
const amounts = fc.record(
  { cpu: fc.constantFrom('500m', '750m', '1'), memory: fc.constantFrom('1Gi', '2049Mi') },
  { requiredKeys: [] },
);
const resources = fc.oneof(
  fc.record({ requests: amounts }),
  fc.record({ limits: fc.oneof(amounts, amounts, amounts, fc.constant({ 'example.com/gpu': '1' })) }),
);
const toleration = fc.oneof(
  fc.record({
    key: fc.constantFrom('dedicated', 'spot'),
    operator: fc.constant('Equal'),
    value: fc.constantFrom('db', 'web'),
    effect: maybe(effect),
  }),
  fc.record({
    key: maybe(fc.constantFrom('dedicated', 'node.kubernetes.io/unschedulable')),
    operator: fc.constant('Exists'),
    effect: maybe(effect),
  }),
);
const cases = fc.record({
  nodes: some(nodes, 1),
  nodeSelector: rarely(labels),
  required: rarely(terms),
  tolerations: some(toleration),
  containers: some(fc.record({ resources }), 1),
  initContainers: rarely(some(fc.record({ resources, restartPolicy: maybe(fc.constant('Always')) }))),
  volume: rarely(fc.oneof(fc.record({ zone }), fc.record({ label: fc.constantFrom('a', 'b', 'a__b') }))),
});

/** A label of its own keeps each case to its own nodes, which are empty. */
function objectsOf({ nodes, nodeSelector, required, tolerations, containers, initContainers = [], volume }, i) {
  const name = `case-${i}`;
  const named = (list, prefix) => list.map((container, j) => ({ ...container, name: `${prefix}${j}`, image: 'db' }));
  const disk = volume && volumeManifest(name, 'default');
  if (volume?.zone)
    disk.spec.nodeAffinity = {
      required: { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [volume.zone] }] }] },
    };
  if (volume?.label) disk.metadata.labels = { [ZONE]: volume.label };
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name, namespace: 'default', annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
    spec: { accessModes: ['ReadWriteOnce'], volumeName: name, resources: { requests: { storage: '1Gi' } } },
  };
  const spec = {
    nodeSelector: { ...nodeSelector, case: name },
    affinity: required && { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } },
    tolerations,
    containers: named(containers, 'main'),
    initContainers: named(initContainers, 'init'),
    volumes: volume && [{ name: 'data', persistentVolumeClaim: { claimName: name } }],
  };
  return JSON.parse(
    JSON.stringify({
      pod: { apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace: 'default' }, spec },
      volumes: volume ? [disk] : [],
      claims: volume ? [claim] : [],
      nodes: nodes.map(({ labels, allocatable, ...spec }, j) => ({
        apiVersion: 'v1',
        kind: 'Node',
        metadata: { name: `${name}-${j}`, labels: { ...labels, case: name } },
        spec,
        status: { allocatable: { ...allocatable, pods: '10' } },
      })),
    }),
  );
}

it('agrees with kube-scheduler on which generated pods fit a node', async () => {
  const all = fc.sample(cases, runs(400)).map(objectsOf);
  cluster.create(all.flatMap(({ nodes, volumes, claims, pod }) => [...nodes, ...volumes, ...claims, pod]));
  await cluster.startScheduler();

  const placed = await eventually(() => {
    const pods = cluster.list('pods', 'default');
    expect(pods.filter(({ status }) => !status.conditions?.some(({ type }) => type === 'PodScheduled'))).toHaveLength(
      0,
    );
    return new Set(pods.filter(({ spec }) => spec.nodeName).map(({ metadata }) => metadata.name));
  }, 240);
  const differing = all.filter((objects) => {
    const scene = new Scene(storeOf(Object.values(objects)));
    const fits = Array.isArray(nodesFor(scene.pods[0], new Simulation(scene, new Chooser(0))));
    return fits !== placed.has(objects.pod.metadata.name);
  });
  expect(differing).toEqual([]);
  expect(Math.min(placed.size, all.length - placed.size)).toBeGreaterThan(all.length / 5);
});
