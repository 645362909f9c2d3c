import fc from 'fast-check';
import { containerImage, definePolicy, fields, reclaimPolicy, tolerations } from '../../../src/index.js';
import { step } from '../../support/arbitraries.ts';
import { DEDICATED, MAINTENANCE, SPOT } from '../../support/policies.ts';

export const PASSWORD = 'hunter2x';
const FIRST_AGENT = 'agent:1.0';

const labelling = (name, kind, labelsOf) =>
  definePolicy({
    name,
    match: { kinds: [kind] },
    correct: (draft) => void Object.assign(labelsOf(draft), { team: 'data' }),
  });

/** Some contradict each other, and some have the same name, which is one policy that has been edited. */
export const POLICIES = {
  agent2: containerImage({ name: 'agent', container: 'agent', tag: '2.0', labels: { agent: '2.0' } }),
  agent3: containerImage({ name: 'agent', container: 'agent', tag: '3.0' }),
  rivalAgent: containerImage({ name: 'rival', container: 'agent', tag: '4.0', match: { names: ['b'] } }),
  maintenance: tolerations({ name: 'maintenance', add: [MAINTENANCE] }),
  spot: tolerations({ name: 'spot', add: [SPOT], match: { names: ['a', 'bare'] } }),
  undedicate: tolerations({ name: 'undedicate', remove: [DEDICATED] }),
  retain: reclaimPolicy({ name: 'reclaim', policy: 'Retain' }),
  refusedDelete: reclaimPolicy({ name: 'reclaim', policy: 'Delete' }),
  allowedDelete: reclaimPolicy({
    name: 'reclaim',
    policy: 'Delete',
    allowDelete: true,
    match: { kinds: ['PersistentVolume'] },
  }),
  unlabel: fields({ name: 'unlabel', remove: ['metadata.labels.agent', 'spec.template.metadata.labels.team'] }),
  volumeLabel: labelling('volume-label', 'PersistentVolume', ({ metadata }) => metadata.labels),
  templateLabel: labelling('template-label', 'StatefulSet', ({ spec }) => spec.template.metadata.labels),
};

const policySet = fc.uniqueArray(fc.constantFrom(...Object.keys(POLICIES)), {
  maxLength: 4,
  selector: (key) => POLICIES[key].name,
});
const database = fc.constantFrom('a', 'b');

const steps = fc.oneof(
  step(6, 'merge', {
    policies: fc.option(policySet),
    snapshot: fc.constantFrom('fresh', 'fresh', 'same', 'old', 'withoutVolumes'),
    syncs: fc.boolean(),
  }),
  step(3, 'commitSomethingElse'),
  step(1, 'renameApps'),
  step(2, 'pushRevert'),
  step(2, 'setAgentByHand', { name: database, image: fc.constantFrom(FIRST_AGENT, 'agent:2.5', 'agent:9.0') }),
  step(1, 'untolerateByHand', { name: database }),
  step(1, 'applyLater', { name: database }),
  step(1, 'selfHeal'),
  step(2, 'snapshot'),
  step(2, 'revert'),
  step(1, 'loseOutput'),
  step(1, 'scale', { name: database, replicas: fc.integer({ min: 0, max: 5 }) }),
  step(1, 'upgrade', { name: database, image: fc.constantFrom('postgres:17', 'postgres:18') }),
  step(1, 'tolerateByHand', { name: fc.constantFrom('a', 'b', 'bare') }),
  step(1, 'reclaimByHand', { policy: fc.constantFrom('Retain', 'Delete') }),
  step(1, 'release'),
  step(2, 'replace', {
    name: fc.constantFrom('a', 'b', 'bare', 'volume'),
    how: fc.constantFrom('delete', 'recreate', 'restore'),
  }),
);

const origin = fc.record({
  by: fc.constantFrom('script', 'kubectl', 'helm'),
  isDedicated: fc.boolean(),
  hasPassword: fc.constantFrom(false, false, true),
});

export const histories = fc.record({
  origins: fc.record({ a: origin, b: origin }),
  reclaimPolicy: fc.constantFrom('Delete', 'Retain'),
  takesOver: fc.boolean(),
  // As Flux does, and an Application of the user's own. Then only the guard protects.
  appliesAll: fc.boolean(),
  steps: fc.array(steps, { minLength: 1, maxLength: 14, size: 'max' }),
});

export function databaseManifest(name, namespace, { by, isDedicated, hasPassword }, image = 'postgres:16') {
  const containers = [
    { name: 'db', image, env: hasPassword ? [{ name: 'PASSWORD', value: PASSWORD }] : undefined },
    { name: 'agent', image: FIRST_AGENT },
  ];
  const template = {
    metadata: { labels: { app: name } },
    spec: { containers, tolerations: isDedicated ? [DEDICATED] : undefined },
  };
  const metadata = {
    name,
    namespace,
    labels: { app: name },
    annotations: by === 'helm' ? { 'meta.helm.sh/release-name': name } : undefined,
  };
  return JSON.parse(
    JSON.stringify({
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      metadata,
      spec: { replicas: 2, serviceName: name, selector: { matchLabels: { app: name } }, template },
    }),
  );
}

export function otherManifests(namespace, persistentVolumeReclaimPolicy) {
  const accessModes = ['ReadWriteOnce'];
  const volume = `volume-${namespace}`;
  return {
    bare: {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'bare', namespace },
      spec: { containers: [{ name: 'tool', image: 'postgres:16' }] },
    },
    claim: {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'claim', namespace },
      spec: { accessModes, volumeName: volume, resources: { requests: { storage: '1Gi' } } },
    },
    volume: {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: volume, labels: { history: namespace } },
      spec: {
        accessModes,
        capacity: { storage: '1Gi' },
        csi: { driver: 'disk.example.com', volumeHandle: volume },
        claimRef: { name: 'claim', namespace },
        persistentVolumeReclaimPolicy,
      },
    },
  };
}
