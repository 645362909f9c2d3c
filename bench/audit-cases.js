import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { load, scannersOf, trueupAudit } from './audit.js';

const HOST = 'kubernetes.io/hostname';
const ZONE = 'topology.kubernetes.io/zone';
const NODES = ['a1', 'a2', 'b1', 'b2', 'c1', 'c2'];
const UNREADY = {
  phase: 'Running',
  conditions: [{ type: 'Ready', status: 'False' }],
  containerStatuses: [{ name: 'main', image: '', imageID: '', ready: false, restartCount: 0 }],
};
const PROBE = { tcpSocket: { port: 'main' } };
const NOBODY = { matchLabels: { app: 'nobody' } };
const AMOUNTS = { cpu: '10m', memory: '16Mi' };

/** Each is a sound workload with one thing changed. */
const CASES = {
  'A `Delete` volume': { isDatabase: true, reclaimPolicy: 'Delete' },
  'A class that makes those': { isDatabase: true, classPolicy: 'Delete' },
  'A database in an `emptyDir`': {
    pod: { volumes: [{ name: 'data', emptyDir: {} }] },
    container: { image: 'postgres:16', volumeMounts: [{ name: 'data', mountPath: '/var/lib/postgresql/data' }] },
  },
  'A database whose claim is not at its data folder': {
    isDatabase: true,
    container: { image: 'postgres:16', volumeMounts: [{ name: 'data', mountPath: '/data' }] },
  },
  "A database on nodes' disks": { isDatabase: true, tiedTo: HOST },
  'A Lost claim': { isDatabase: true, spare: { claim: 'Lost' } },
  'A Released volume': { isDatabase: true, spare: { volume: 'Released' } },
  'An Available volume': { isDatabase: true, spare: { volume: 'Available' } },
  'A Pending claim': { isDatabase: true, spare: { claim: 'Pending' } },
  'A claim left by a scale-down': { isDatabase: true, spare: { claim: 'Bound', volume: 'Bound' } },
  'One replica': { on: ['a1'] },
  'All replicas on one node': { on: ['a1', 'a1', 'a1'], isSpread: false },
  'All replicas in one zone': { on: ['a1', 'a2', 'a1'], isSpread: false },
  'No requests': { container: { resources: {} } },
  'No readiness probe': { container: { readinessProbe: undefined } },
  'No liveness probe': { container: { livenessProbe: undefined } },
  'A database without a priority': { isDatabase: true, pod: { priorityClassName: undefined } },
  'A database with 5 s to shut down': { isDatabase: true, pod: { terminationGracePeriodSeconds: 5 } },
  'An image on `latest`': { container: { image: 'example.com/app:latest' } },
  'No budget': { budgets: [] },
  'Two budgets': { budgets: [{ maxUnavailable: 1 }, { maxUnavailable: 1 }] },
  'A budget with `maxUnavailable: 0`': { budgets: [{ maxUnavailable: 0 }] },
  'A budget that needs all 3 replicas': { budgets: [{ minAvailable: 3 }] },
  'A budget that covers no pod': { budgets: [{ maxUnavailable: 1 }, { maxUnavailable: 1, selector: NOBODY }] },
  'An autoscaler that may go down to one replica': { minReplicas: 1 },
  'An autoscaler that may go down to what the budget needs': { minReplicas: 2, budgets: [{ minAvailable: 2 }] },
  'A pod that is not ready': { hasUnreadyPod: true },
  'A cordoned node': { node: { spec: { unschedulable: true } } },
  'A node whose disk is full': { node: { conditions: [{ type: 'DiskPressure', status: 'True' }] } },
  'A pod without an owner': { hasBarePod: true },
  'A ConfigMap that is gone': { container: { envFrom: [{ configMapRef: { name: 'gone' } }] } },
  'A Secret that is gone': { container: { envFrom: [{ secretRef: { name: 'gone' } }] } },
  'A pull secret that is gone': { account: { imagePullSecrets: [{ name: 'gone' }] } },
  'A ServiceAccount that is gone': { pod: { serviceAccountName: 'gone' } },
  'A node pool that is gone': { pod: { nodeSelector: { pool: 'gone' } } },
};

function* objectsOf(name, shape) {
  const { isDatabase, on = ['a1', 'b1', 'c1'], isSpread = true, budgets = [{ maxUnavailable: 1 }], spare } = shape;
  const { reclaimPolicy = 'Retain', classPolicy = 'Retain', tiedTo = ZONE } = shape;
  const labels = { app: name };
  const selector = { matchLabels: labels };
  const named = (apiVersion, kind, own, rest, more) => ({
    apiVersion,
    kind,
    metadata: { name: own, namespace: name, ...more },
    ...rest,
  });
  const clusterWide = (...parts) => named(...parts, { namespace: undefined });
  yield clusterWide('v1', 'Namespace', name, {});
  yield named('v1', 'ServiceAccount', 'default', shape.account);
  if (shape.node) yield nodeOf(name, 'a', shape.node);

  const container = {
    ...{ name: 'main', image: 'example.com/app:1.0', ports: [{ name: 'main', containerPort: 8080 }] },
    ...{ resources: { requests: AMOUNTS, limits: AMOUNTS }, readinessProbe: PROBE, livenessProbe: PROBE },
    ...shape.container,
  };
  const constraint = { topologyKey: ZONE, maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway', labelSelector: selector };
  const spec = {
    ...{ containers: [container], serviceAccountName: 'default', priorityClassName: 'usual' },
    topologySpreadConstraints: isSpread ? [constraint] : undefined,
    ...shape.pod,
  };
  const claimSpec = {
    accessModes: ['ReadWriteOnce'],
    storageClassName: name,
    resources: { requests: { storage: '1Gi' } },
  };
  const [kind, replicas] = [isDatabase ? 'StatefulSet' : 'Deployment', on.length];
  const volumeClaimTemplates = isDatabase && [{ metadata: { name: 'data' }, spec: claimSpec }];
  const status = { replicas, readyReplicas: replicas, availableReplicas: replicas, updatedReplicas: replicas };
  const template = { metadata: { labels }, spec };
  yield named(
    'apps/v1',
    kind,
    name,
    { spec: { replicas, selector, template, volumeClaimTemplates }, status },
    { labels },
  );
  for (const [i, limits] of budgets.entries())
    yield named('policy/v1', 'PodDisruptionBudget', `${name}-${i}`, { spec: { selector, ...limits } });
  if (shape.minReplicas) {
    const scaleTargetRef = { apiVersion: 'apps/v1', kind, name };
    const scaling = { scaleTargetRef, minReplicas: shape.minReplicas, maxReplicas: 5 };
    yield named('autoscaling/v2', 'HorizontalPodAutoscaler', name, { spec: scaling });
  }

  const running = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  const owner = isDatabase ? { kind, name } : { kind: 'ReplicaSet', name: `${name}-abc` };
  const ownerReferences = [{ apiVersion: 'apps/v1', uid: name, controller: true, ...owner }];
  for (const [i, nodeName] of on.entries()) {
    const volumes = isDatabase
      ? [{ name: 'data', persistentVolumeClaim: { claimName: `data-${name}-${i}` } }]
      : spec.volumes;
    const metadata = { labels: { ...labels, 'pod-template-hash': 'abc' }, ownerReferences };
    const isReady = !(shape.hasUnreadyPod && i === 0);
    yield named(
      'v1',
      'Pod',
      `${name}-${i}`,
      { spec: { ...spec, nodeName, volumes }, status: isReady ? running : UNREADY },
      metadata,
    );
  }
  if (shape.hasBarePod)
    yield named('v1', 'Pod', `${name}-bare`, { spec: { ...spec, nodeName: 'a1' }, status: running });
  if (!isDatabase) return;

  yield clusterWide('storage.k8s.io/v1', 'StorageClass', name, {
    provisioner: 'disk.example.com',
    reclaimPolicy: classPolicy,
  });
  for (const [i, node] of [...on, ...(spare ? ['a1'] : [])].entries()) {
    const [own, phases] = [`data-${name}-${i}`, i < on.length ? { claim: 'Bound', volume: 'Bound' } : spare];
    const matchExpressions = [{ key: tiedTo, operator: 'In', values: [tiedTo === HOST ? node : node[0]] }];
    const volume = {
      ...{ accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, storageClassName: name },
      ...{ csi: { driver: 'disk.example.com', volumeHandle: own }, claimRef: { name: own, namespace: name } },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
      persistentVolumeReclaimPolicy: reclaimPolicy,
    };
    if (phases.claim)
      yield named('v1', 'PersistentVolumeClaim', own, {
        spec: { ...claimSpec, volumeName: own },
        status: { phase: phases.claim },
      });
    if (phases.volume)
      yield clusterWide('v1', 'PersistentVolume', own, { spec: volume, status: { phase: phases.volume } });
  }
}

function* sharedObjects() {
  yield { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'usual' }, value: 100 };
  for (const name of NODES) yield nodeOf(name, name[0]);
}

function nodeOf(name, zone, { spec, conditions = [] } = {}) {
  const allocatable = { cpu: '8', memory: '32Gi', pods: '110' };
  const status = { allocatable, capacity: allocatable, conditions: [{ type: 'Ready', status: 'True' }, ...conditions] };
  return { apiVersion: 'v1', kind: 'Node', metadata: { name, labels: { [HOST]: name, [ZONE]: zone } }, spec, status };
}

/** From each program's JSON: what it says, and about what. */
const READERS = {
  trueup: ({ clusters: [{ findings }] }) =>
    findings.map(({ check, object, policy }) => ({ about: object.name, code: check, isFixed: Boolean(policy) })),
  polaris: ({ Results }) =>
    Results.flatMap(({ Name, Results: own, PodResult }) =>
      [own, PodResult?.Results, ...(PodResult?.ContainerResults ?? []).map((one) => one.Results)]
        .flatMap((results) => Object.values(results ?? {}))
        .flatMap(({ ID, Success }) => (Success ? [] : { about: Name, code: ID })),
    ),
  popeye: ({ popeye: { sections } }) =>
    sections.flatMap(({ issues = {} }) =>
      Object.entries(issues).flatMap(([about, all]) =>
        all.map(({ message }) => ({ about, code: /POP-\d+/.exec(message)?.[0] })),
      ),
    ),
};

/**
 * Prints what each program finds and fixes on one cluster that has all the cases. A program finds a case if it says
 * something about it that it does not say about the sound workloads.
 */
export async function compareFindings(cluster, folder) {
  const shapes = [{}, { isDatabase: true }, ...Object.values(CASES)];
  const nameOf = (i) => `case${String(i).padStart(2, '0')}`;
  const objects = JSON.parse(
    JSON.stringify([...sharedObjects(), ...shapes.flatMap((shape, i) => [...objectsOf(nameOf(i), shape)])]),
  );
  await load(cluster, objects);

  const env = { PATH: process.env.PATH, HOME: folder, KUBECONFIG: cluster.kubeconfig };
  const run = ([program, ...args]) =>
    execFileSync(program, args, { cwd: folder, env, maxBuffer: 2 ** 28, stdio: 'pipe' });
  const commands = { trueup: trueupAudit('--live', '--format=json'), ...scannersOf(cluster.kubeconfig) };
  const columns = Object.entries(commands).map(([name, command]) => {
    const found = READERS[name](JSON.parse(run(command)));
    return name === 'polaris' ? withPolarisFixes(found, objects, folder, run) : found;
  });
  const cellOf = (all, i) => {
    const about = (n) => all.filter((one) => one.about.includes(nameOf(n)));
    const usual = about(shapes[i].isDatabase ? 1 : 0).map(({ code }) => code);
    const own = about(i).filter(({ code }) => !usual.includes(code));
    const codes = [...new Set(own.map(({ code }) => code))].join(', ');
    return own.length === 0 ? '' : `${own.some(({ isFixed }) => isFixed) ? 'fixes' : 'finds'} (${codes})`;
  };
  const rows = [
    ['Case', ...Object.keys(commands)],
    ['---', ...columns.map(() => '---')],
    ...Object.keys(CASES).map((title, i) => [title, ...columns.map((all) => cellOf(all, i + 2))]),
    [
      'Findings on the two sound workloads',
      ...columns.map((all) => all.filter(({ about }) => /case0[01]/.test(about)).length),
    ],
  ];
  return rows.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** `polaris fix` edits files, so it gets the workloads and budgets as plain YAML. */
function withPolarisFixes(found, objects, folder, run) {
  const files = join(folder, 'polaris-files');
  mkdirSync(files);
  for (const { status, ...object } of objects.filter(({ kind }) =>
    /^(Deployment|StatefulSet|PodDisruptionBudget)$/.test(kind),
  ))
    writeFileSync(join(files, `${object.metadata.name}.yaml`), dump(object));
  const scan = () => READERS.polaris(JSON.parse(run(['polaris', 'audit', '--format=json', `--audit-path=${files}`])));
  const before = scan();
  run(['polaris', 'fix', '--checks=all', `--files-path=${files}`]);
  const after = scan();
  const isIn = (all, { about, code }) => all.some((one) => one.about === about && one.code === code);
  return found.map((one) => ({ ...one, isFixed: isIn(before, one) && !isIn(after, one) }));
}
