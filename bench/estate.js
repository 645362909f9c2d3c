import { ADMITTED_TOLERATIONS, AGENT, CREATED, container, POD_DEFAULTS, TOLERATION, uidOf } from './fleet.js';

export const ZONES = ['eu-west-1a', 'eu-west-1b', 'eu-west-1c'];

const HOST = 'kubernetes.io/hostname';
const ZONE = 'topology.kubernetes.io/zone';
const DRIVER = 'disk.example.com';
const REVISION = '7d9f8c6b5';

const DAEMONS = ['logs', 'metrics', 'network'].map((role) => ({ role, kind: 'DaemonSet', cpu: 100 }));
/** The cluster has these workloads once for each node. Ten of a node's thirty pods have anti-affinity or spread. */
const ROLES = [
  { role: 'db', kind: 'StatefulSet', replicas: 3, cpu: 1000, hasBudget: true, isApart: true },
  { role: 'queue', kind: 'StatefulSet', replicas: 3, cpu: 500, hasBudget: true },
  { role: 'api', kind: 'Deployment', replicas: 7, cpu: 400, hasBudget: true, isApart: true, isSpread: true },
  { role: 'web', kind: 'Deployment', replicas: 9, cpu: 250, hasBudget: true },
  { role: 'worker', kind: 'Deployment', replicas: 4, cpu: 300 },
  { role: 'tool', kind: 'Deployment', replicas: 1, cpu: 150 },
];
const MILLICORES_USED = [...DAEMONS, ...ROLES].reduce((sum, { cpu, replicas = 1 }) => sum + cpu * replicas, 0);

export const nodeName = (n) => `node-${String(n).padStart(4, '0')}`;
export const zoneOf = (n) => ZONES[n % ZONES.length];
export const poolOf = (n) => (Math.floor(n / ZONES.length) % 3 === 0 ? 'old' : 'new');

/**
 * Every workload, with the number of the node of each of its pods. The pods are dealt out to the nodes in turn. That
 * fills all nodes alike, as long as their number is not a multiple of three.
 */
export function workloadsOf(nodes, { perNamespace = 10, hugeReplicas = 0, hasLocalDisks = false } = {}) {
  const workloads = DAEMONS.map((daemon) => ({
    ...daemon,
    name: daemon.role,
    namespace: 'kube-system',
    on: Array.from({ length: nodes }, (_, n) => n),
  }));
  const huge = { ...ROLES[3], name: 'huge', namespace: 'team-0', isSpread: true, on: [] };
  let dealt = 0;
  for (let i = 0; i < nodes; i++) {
    for (const role of ROLES) {
      const on = Array.from({ length: role.replicas }, () => dealt++ % nodes);
      if (role.kind === 'Deployment' && !role.isApart && huge.on.length < hugeReplicas) huge.on.push(...on);
      else
        workloads.push({
          ...role,
          name: `${role.role}-${i}`,
          namespace: `team-${Math.floor(i / perNamespace)}`,
          on,
          isBroken: role.role === 'db' && i % 10 === 0,
          isStuck: role.role === 'queue' && i % 50 === 0,
          isLocal: role.role === 'db' && hasLocalDisks,
        });
    }
  }
  return [...workloads, ...(hugeReplicas > 0 ? [huge] : [])].map((workload, index) => ({ ...workload, index }));
}

export const podName = ({ kind, name }, i) => `${name}-${kind === 'Deployment' ? `${REVISION}-` : ''}${i}`;

const labelsOf = ({ name, role }) => ({ app: name, tier: role === 'db' ? 'database' : role });
const selectorOf = ({ name }) => ({ matchLabels: { app: name } });
const claimName = (workload, i) => `data-${podName(workload, i)}`;
const volumeName = ({ index }, i) => `pvc-${uidOf(index, i + 1)}`;

function objectOf(apiVersion, kind, name, { namespace, index = 0 }, metadata, rest) {
  const stamps = { creationTimestamp: CREATED, resourceVersion: `${index}`, uid: `${kind}-${name}-4b44-4506-8f62` };
  return { apiVersion, kind, metadata: { ...stamps, name, namespace, ...metadata }, ...rest };
}

function podSpecOf(workload) {
  const { kind, role, cpu, isApart, isSpread, isBroken } = workload;
  const labelSelector = selectorOf(workload);
  const sized = (millicores) => ({
    resources: {
      limits: { memory: `${millicores * 2}Mi` },
      requests: { cpu: `${millicores}m`, memory: `${millicores * 2}Mi` },
    },
  });
  const main = container(role, role === 'db' ? 'postgres:16' : `registry.example.com/${role}:1.4`, {
    ...sized(cpu - 50),
    env: [
      { name: 'LOG_LEVEL', value: 'info' },
      { name: 'PASSWORD', valueFrom: { secretKeyRef: { key: 'password', name: workload.name } } },
    ],
    ports: [{ containerPort: 8080, name: 'main', protocol: 'TCP' }],
    readinessProbe: { failureThreshold: 3, periodSeconds: 10, tcpSocket: { port: 8080 }, timeoutSeconds: 1 },
    volumeMounts: kind === 'StatefulSet' ? [{ mountPath: '/var/lib/postgresql/data', name: 'data' }] : undefined,
  });
  return {
    affinity: isApart && {
      podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector, topologyKey: HOST }] },
    },
    containers: [main, container('agent', `${AGENT}:${isBroken ? '1.0' : '2.0'}`, sized(50))],
    ...POD_DEFAULTS,
    tolerations: isBroken ? undefined : [TOLERATION],
    topologySpreadConstraints: isSpread && [
      { labelSelector, maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule' },
    ],
  };
}

const CLAIM_SPEC = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '10Gi' } } };

function ownerObjectOf(workload) {
  const { kind, name, on } = workload;
  const [labels, replicas] = [labelsOf(workload), kind === 'DaemonSet' ? undefined : on.length];
  return objectOf(
    'apps/v1',
    kind,
    name,
    workload,
    { generation: 1, labels },
    {
      spec: {
        replicas,
        selector: selectorOf(workload),
        template: { metadata: { labels }, spec: podSpecOf(workload) },
        volumeClaimTemplates:
          kind === 'StatefulSet' ? [{ metadata: { labels, name: 'data' }, spec: CLAIM_SPEC }] : undefined,
      },
      status: {
        observedGeneration: 1,
        availableReplicas: replicas,
        readyReplicas: replicas,
        replicas,
        updatedReplicas: replicas,
      },
    },
  );
}

function podOf(workload, i) {
  const { kind, name, on } = workload;
  const spec = podSpecOf(workload);
  const owner = kind === 'Deployment' ? { kind: 'ReplicaSet', name: `${name}-${REVISION}` } : { kind, name };
  const metadata = {
    generateName: `${owner.name}-`,
    labels: {
      ...labelsOf(workload),
      [kind === 'Deployment' ? 'pod-template-hash' : 'controller-revision-hash']: REVISION,
    },
    ownerReferences: [
      { apiVersion: 'apps/v1', controller: true, ...owner, uid: `${owner.kind}-${owner.name}-4b44-4506-8f62` },
    ],
  };
  const claims =
    kind === 'StatefulSet' ? [{ name: 'data', persistentVolumeClaim: { claimName: claimName(workload, i) } }] : [];
  const token = { defaultMode: 420, sources: [{ serviceAccountToken: { expirationSeconds: 3607, path: 'token' } }] };
  return objectOf('v1', 'Pod', podName(workload, i), workload, metadata, {
    spec: {
      ...spec,
      nodeName: nodeName(on[i]),
      preemptionPolicy: 'PreemptLowerPriority',
      priority: 0,
      serviceAccountName: 'default',
      tolerations: [...(spec.tolerations ?? []), ...ADMITTED_TOLERATIONS],
      volumes: [...claims, { name: 'kube-api-access', projected: token }],
    },
    status: {
      conditions: ['Initialized', 'Ready', 'ContainersReady', 'PodScheduled'].map((type) => ({
        lastTransitionTime: CREATED,
        status: 'True',
        type,
      })),
      containerStatuses: spec.containers.map(({ name, image }) => ({
        image,
        name,
        ready: true,
        restartCount: 0,
        state: { running: { startedAt: CREATED } },
      })),
      phase: 'Running',
      qosClass: 'Burstable',
      startTime: CREATED,
    },
  });
}

function claimOf(workload, i) {
  const metadata = { annotations: { 'pv.kubernetes.io/bind-completed': 'yes' }, labels: labelsOf(workload) };
  return objectOf('v1', 'PersistentVolumeClaim', claimName(workload, i), workload, metadata, {
    spec: { ...CLAIM_SPEC, volumeName: volumeName(workload, i) },
    status: { capacity: { storage: '10Gi' }, phase: 'Bound' },
  });
}

function volumeOf(workload, i) {
  const { namespace, index, on, isLocal, isBroken } = workload;
  const [key, value] = isLocal ? [HOST, nodeName(on[i])] : [ZONE, zoneOf(on[i])];
  return objectOf(
    'v1',
    'PersistentVolume',
    volumeName(workload, i),
    { index },
    {},
    {
      spec: {
        accessModes: ['ReadWriteOnce'],
        capacity: { storage: '10Gi' },
        claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name: claimName(workload, i), namespace },
        ...(isLocal
          ? { local: { path: `/disks/${index}` } }
          : { csi: { driver: DRIVER, volumeHandle: `vol-${index}-${i}` } }),
        nodeAffinity: {
          required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }] },
        },
        persistentVolumeReclaimPolicy: isBroken ? 'Delete' : 'Retain',
      },
      status: { phase: 'Bound' },
    },
  );
}

function budgetOf(workload) {
  const limit = workload.isStuck ? { minAvailable: workload.on.length } : { maxUnavailable: 1 };
  return objectOf(
    'policy/v1',
    'PodDisruptionBudget',
    workload.name,
    workload,
    {},
    {
      spec: { ...limit, selector: selectorOf(workload) },
    },
  );
}

function* nodeObjectsOf(n, fullness) {
  const [name, millicores] = [nodeName(n), Math.ceil(MILLICORES_USED / fullness)];
  const allocatable = { cpu: `${millicores}m`, memory: `${millicores * 4}Mi`, pods: '110' };
  const labels = { [HOST]: name, 'kubernetes.io/os': 'linux', pool: poolOf(n), [ZONE]: zoneOf(n) };
  yield objectOf(
    'v1',
    'Node',
    name,
    {},
    { labels },
    {
      spec: {},
      status: { allocatable, capacity: allocatable, conditions: [{ status: 'True', type: 'Ready' }] },
    },
  );
  yield objectOf(
    'storage.k8s.io/v1',
    'CSINode',
    name,
    {},
    {},
    {
      spec: { drivers: [{ allocatable: { count: 25 }, name: DRIVER, nodeID: name }] },
    },
  );
}

/** The objects of a cluster whose pods request the share `fullness` of its CPU. */
export function* estate(nodes, { fullness = 0.7, ...shape } = {}) {
  const workloads = workloadsOf(nodes, shape);
  for (const namespace of new Set(workloads.map((workload) => workload.namespace))) {
    yield objectOf('v1', 'Namespace', namespace, {});
    yield objectOf('v1', 'ServiceAccount', 'default', { namespace });
  }
  for (let n = 0; n < nodes; n++) yield* nodeObjectsOf(n, fullness);
  for (const workload of workloads) yield ownerObjectOf(workload);
  for (const workload of workloads) if (workload.hasBudget) yield budgetOf(workload);
  const stateful = workloads.filter(({ kind }) => kind === 'StatefulSet');
  for (const [make, owners] of [
    [volumeOf, stateful],
    [claimOf, stateful],
    [podOf, workloads],
  ])
    for (const workload of owners) for (const i of workload.on.keys()) yield make(workload, i);
}
