import { SKETCHED_KINDS } from '../../src/cluster/sketches/kinds.js';
import { Store } from '../../src/cluster/store/store.js';
import { rehearse } from '../../src/rehearsal/rehearse.js';

export const HOST = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';

export const object = (apiVersion, kind, name, rest = {}, namespace = undefined) => ({
  apiVersion,
  kind,
  ...rest,
  metadata: { name, namespace, ...rest.metadata },
});

export const inData = (apiVersion, kind, name, rest) => object(apiVersion, kind, name, rest, 'data');

/** The node `a1` is in the zone `a`. */
export const node = (name, { cpu = '4', labels = {}, pods = '110', ...spec } = {}) =>
  object('v1', 'Node', name, {
    metadata: { labels: { [HOST]: name, [ZONE]: name[0], ...labels } },
    spec,
    status: { allocatable: { cpu, memory: '16Gi', pods } },
  });

export const nodes = (...names) => names.map((name) => node(name));

export const budget = (name, spec, app = name) =>
  inData('policy/v1', 'PodDisruptionBudget', name, { spec: { selector: { matchLabels: { app } }, ...spec } });

export const priorityClass = (name, value, rest) =>
  object('scheduling.k8s.io/v1', 'PriorityClass', name, { value, ...rest });

export const apart = (app, topologyKey = HOST, type = 'podAntiAffinity') => ({
  affinity: {
    [type]: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector: { matchLabels: { app } }, topologyKey }],
    },
  },
});

export const spreadOver = (app, topologyKey, rest) => ({
  topologySpreadConstraints: [
    { maxSkew: 1, topologyKey, whenUnsatisfiable: 'DoNotSchedule', labelSelector: { matchLabels: { app } }, ...rest },
  ],
});

export const podSpec = ({ cpu = '1', container = {}, ...rest } = {}) => ({
  containers: [{ name: 'main', image: 'server:1', resources: { requests: { cpu } }, ...container }],
  ...rest,
});

/** `on` is a node's name. With a `!` after it the pod is not ready, and without a name it is pending. */
export function pod(name, on, { labels = {}, owner, ...spec } = {}) {
  const ownerReferences = owner && [{ uid: 'uid', controller: true, ...owner }];
  const conditions = [{ type: 'Ready', status: on && !on.endsWith('!') ? 'True' : 'False' }];
  return inData('v1', 'Pod', name, {
    metadata: { labels, ownerReferences },
    spec: { ...podSpec(spec), nodeName: on.replace('!', '') || undefined },
    status: { phase: on ? 'Running' : 'Pending', conditions },
  });
}

/** A claim and its volume, which has to be in the given zone or on the given host. */
export function disk(claim, where = {}, spec = {}) {
  const matchExpressions = Object.entries(where).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [
    inData('v1', 'PersistentVolumeClaim', claim, { spec: { volumeName: `pv-${claim}` }, status: { phase: 'Bound' } }),
    object('v1', 'PersistentVolume', `pv-${claim}`, {
      spec: {
        accessModes: ['ReadWriteOnce'],
        claimRef: { name: claim, namespace: 'data' },
        csi: { driver: 'disks.example.com', volumeHandle: claim },
        nodeAffinity:
          matchExpressions.length > 0 ? { required: { nodeSelectorTerms: [{ matchExpressions }] } } : undefined,
        ...spec,
      },
    }),
  ];
}

export const mounting = (claimName) => ({ volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] });

/** A workload, and one of its pods on each of the nodes. `disks` ties a claim of each pod to its zone or its host. */
export function workload(kind, name, on, { disks, spec = {}, labels: more, ...template } = {}) {
  const labels = { app: name, ...more };
  const isDeployment = kind === 'Deployment';
  const owner = { apiVersion: kind === 'Job' ? 'batch/v1' : 'apps/v1', kind, name };
  const pods = on.flatMap((where, i) => {
    const claim = `data-${name}-${i}`;
    const made = pod(`${name}-${i}`, where, {
      ...template,
      ...(disks && mounting(claim)),
      labels: { ...labels, ...(isDeployment && { 'pod-template-hash': 'abc' }) },
      owner: isDeployment ? { ...owner, kind: 'ReplicaSet', name: `${name}-abc` } : owner,
    });
    return [made, ...(disks ? disk(claim, { [disks]: disks === ZONE ? where[0] : where }) : [])];
  });
  const { priority: _, ...written } = template;
  const count = on.length;
  return [
    inData(owner.apiVersion, kind, name, {
      spec: {
        replicas: kind === 'DaemonSet' ? undefined : count,
        selector: { matchLabels: { app: name } },
        template: { metadata: { labels }, spec: podSpec(written) },
        volumeClaimTemplates: disks && [{ metadata: { name: 'data' } }],
        ...spec,
      },
      status: { replicas: count, readyReplicas: count, updatedReplicas: count, desiredNumberScheduled: count },
    }),
    ...pods,
  ];
}

export const statefulSet = (...args) => workload('StatefulSet', ...args);
export const deployment = (...args) => workload('Deployment', ...args);

export const plain = (objects) => JSON.parse(JSON.stringify(objects.flat(Number.POSITIVE_INFINITY)));

/** As a live read gives it: a kind without objects is known to have none, unless it is `unlisted`. */
export function storeOf(objects, unlisted = []) {
  const listed = [...SKETCHED_KINDS, 'StatefulSet', 'Deployment', 'DaemonSet', 'Job'].filter(
    (kind) => !unlisted.includes(kind),
  );
  return new Store('test', { objects: plain(objects), listed: listed.map((kind) => ({ kind })) });
}

export const play = (objects, scenario, { unlisted, ...options } = {}) =>
  rehearse(storeOf(objects, unlisted), scenario, options);

export const drain = (objects, ...names) => play(objects, { type: 'drain', nodes: names });

/** Each pod's outcome and reason, with a `?` if it is not certain. */
export const fatesIn = ({ pods }) =>
  Object.fromEntries(
    pods.map(({ pod, outcome, reason, certain }) => [
      pod.split('/')[1],
      [outcome, reason].filter(Boolean).join(' ') + (certain ? '' : '?'),
    ]),
  );

export const harmsIn = ({ workloads }) =>
  workloads.map(
    ({ workload, harm, isLasting, reason }) => `${workload.name} ${harm}${isLasting ? ' for good' : ''}: ${reason}`,
  );
