import { describe, expect, it } from 'vitest';
import { CHECKS } from '../../../src/policy/checks/catalog.js';
import {
  budget,
  disk,
  HOST,
  inData,
  mounting,
  node,
  nodes,
  pod,
  podSpec,
  priorityClass,
  spreadOver,
  workload,
  ZONE,
} from '../../rehearsal/estate.ts';
import {
  APART,
  auditOf,
  BASE,
  db,
  editing,
  findingsIn,
  inEmptyDir,
  RESOURCES,
  SIX_NODES,
  storageClass,
  web,
  withPolicy,
} from '../../support/audit.ts';

const CLASS = priorityClass('database', 1000);
const container = { resources: RESOURCES };
const ofClass = (objects, name) =>
  editing(objects, 'PersistentVolumeClaim', ({ spec }) => Object.assign(spec, { storageClassName: name }));
const inPhase = (objects, kind, phase) => editing(objects, kind, (one) => Object.assign(one, { status: { phase } }));
const [claim, volume] = withPolicy(disk('old'), 'Retain');
const pending = (annotations) =>
  inData('v1', 'PersistentVolumeClaim', 'new', {
    metadata: { annotations },
    spec: { storageClassName: 'late' },
    status: { phase: 'Pending' },
  });
const LATE = storageClass('late', { reclaimPolicy: 'Retain', volumeBindingMode: 'WaitForFirstConsumer' });
const DELETES_CLAIMS = { spec: { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } } };
const postgres = (rest) => ({ container: { image: 'postgres:17', ...rest }, priorityClassName: 'database' });
const autoscaler = (minReplicas) =>
  inData('autoscaling/v2', 'HorizontalPodAutoscaler', 'scaler', {
    spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' }, minReplicas },
  });
const withCondition = (type, status) =>
  editing([node('d1')], 'Node', (one) => Object.assign(one.status, { conditions: [{ type, status }] }));
const cpu = (amount) => ({ container: { resources: { requests: { cpu: amount, memory: '1Gi' } } } });
const serving = (probes) => ({ container: { ports: [{ containerPort: 80 }], ...probes } });
const PROBE = { tcpSocket: { port: 80 } };
const NO_REQUESTS = { container: { resources: {} } };
const CONFIGURED = { container: { envFrom: [{ configMapRef: { name: 'settings' } }] } };
const withLogin = (rest) => ({ container: { envFrom: [{ secretRef: { name: 'login', ...rest } }] } });
const PULLING = { imagePullSecrets: [{ name: 'login' }] };
const at = (mountPath) => ({ volumeMounts: [{ name: 'data', mountPath }] });
const available = (rest) =>
  inPhase([{ ...volume, spec: { ...volume.spec, claimRef: undefined, ...rest } }], volume.kind, 'Available');
const nightly = (rest, pods) =>
  inData('batch/v1', 'CronJob', 'backup', {
    spec: { jobTemplate: { spec: { template: { spec: podSpec({ container, ...pods }) } } }, ...rest },
  });
const master = (name) => node(name, { labels: { 'node-role.kubernetes.io/control-plane': '' } });
const ALONE = { limits: null };
const [FOUR, TWO_ZONES] = [nodes('a1', 'a2', 'a3', 'a4'), nodes('a1', 'a2', 'b1', 'b2')];

/** For each check: a case, its objects, and every finding of the whole audit. A case without any is a harmless neighbour. */
const CASES = {
  'delete-volume': [
    [
      'a Delete volume',
      [BASE, withPolicy(disk('x'), 'Delete'), workload('Job', 'j', ['a1'], mounting('x'))],
      'delete-volume x loses-data by keep-volumes',
    ],
    ['retained volumes', [BASE, db()]],
    [
      "a pod's ephemeral volume",
      [
        BASE,
        editing(withPolicy(disk('x'), 'Delete'), 'PersistentVolumeClaim', ({ metadata }) => {
          metadata.ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name: 'p', uid: 'u', controller: true }];
        }),
      ],
    ],
  ],
  'delete-class': [
    ['a class, once', [BASE, ofClass(db(), 'fast'), storageClass('fast')], 'delete-class fast loses-data'],
    ['a class that retains', [BASE, ofClass(db(), 'fast'), storageClass('fast', { reclaimPolicy: 'Retain' })]],
    ['a class that nothing uses', [BASE, db(), storageClass('fast')]],
  ],
  'claim-retention': [
    [
      'claims and volumes that are both deleted',
      [BASE, withPolicy(db(['a1', 'b1'], DELETES_CLAIMS), 'Delete')],
      'claim-retention db loses-data by keep-volumes',
    ],
    ['volumes that outlast their claims', [BASE, db(APART, DELETES_CLAIMS)]],
  ],
  'fleeting-data': [
    ['a database in an emptyDir', [BASE, web(APART, inEmptyDir('postgres:16'))], 'fleeting-data web loses-data'],
    [
      "one replica on a node's disk",
      [BASE, db(['a1'], { disks: HOST })],
      'fleeting-data db loses-data',
      'single-replica db goes-down',
    ],
    [
      "several replicas on their nodes' disks",
      [BASE, db(APART, { disks: HOST })],
      'fleeting-data db blocks-maintenance',
    ],
    ['a cache in an emptyDir', [BASE, web(APART, inEmptyDir('redis:7', '/data'))]],
    ...['/var/lib/postgresql/data', '/var/lib/mysql', '/data/db', '/usr/share/elasticsearch/data'].map((folder) => [
      `any image with an emptyDir at ${folder}`,
      [BASE, web(APART, inEmptyDir('example.com/orders:1', folder))],
      'fleeting-data web loses-data',
    ]),
    ...['/data', '/var/lib/nginx', '/var/lib/mysql-files'].map((folder) => [
      `an unknown image with an emptyDir at ${folder}`,
      [BASE, web(APART, inEmptyDir('example.com/orders:1', folder))],
    ]),
    ['a database without a volume', [BASE, web(APART, postgres())], 'fleeting-data web loses-data'],
    ['one that mounts its claim', [BASE, db(APART, postgres(at('/var/lib/postgresql/data')))]],
    ['one that never mounts its claim', [BASE, db(APART, postgres())], 'fleeting-data db loses-data'],
    ['one that mounts it elsewhere', [BASE, db(APART, postgres(at('/data')))], 'fleeting-data db loses-data'],
    ['one with flags', [BASE, web(APART, postgres({ args: ['-c', 'fsync=on'] }))], 'fleeting-data web loses-data'],
    ["a database's image with another command", [BASE, web(APART, postgres({ command: ['sleep'] }))]],
    ["a database's image as a client", [BASE, web(APART, postgres({ args: ['psql'] }))]],
  ],
  'unbound-claim': [
    ['a Lost claim', [BASE, inPhase([claim], claim.kind, 'Lost')], 'unbound-claim old loses-data'],
    [
      'a claim that gets no volume',
      [BASE, LATE, pending({ 'volume.kubernetes.io/selected-node': 'a1' })],
      'unbound-claim new goes-down',
    ],
    ['a claim that waits for its first pod', [BASE, LATE, pending()]],
  ],
  'released-volume': [
    ['a retained volume', [BASE, inPhase([volume], volume.kind, 'Released')], 'released-volume pv-old other'],
    [
      'one that is being deleted',
      [BASE, withPolicy(inPhase([volume], volume.kind, 'Released'), 'Delete')],
      'released-volume pv-old loses-data',
    ],
    ['a bound one', [BASE, db()]],
  ],
  'unused-volume': [
    ['an Available volume', [BASE, available()], 'unused-volume pv-old other'],
    ['one whose claim has not come', [BASE, inPhase([volume], volume.kind, 'Available')], 'unused-volume pv-old other'],
    ['a Pending one', [BASE, inPhase([volume], volume.kind, 'Pending')], 'unused-volume pv-old other'],
    ["a node's spare disk", [BASE, available({ csi: undefined, local: { path: '/mnt/1' } })]],
  ],
  'missing-secret': [
    ['a Secret that is gone', [BASE, web(APART, withLogin())], 'missing-secret web goes-down'],
    ['and not the pods that wait for it', [BASE, web(['a1!', 'b1!'], withLogin())], 'missing-secret web goes-down'],
    ['a pull secret', [BASE, web(APART, PULLING)], 'missing-secret web other'],
    [
      "an account's pull secret",
      [BASE, web(), inData('v1', 'ServiceAccount', 'default', PULLING)],
      'missing-secret web other',
    ],
    ['one that is there', [BASE, web(APART, { ...withLogin(), ...PULLING }), inData('v1', 'Secret', 'login')]],
    ['an optional one', [BASE, web(APART, withLogin({ optional: true }))]],
  ],
  'left-over-claim': [
    [
      'a claim beyond the replicas',
      [BASE, db(), withPolicy(disk('data-db-3'), 'Retain')],
      'left-over-claim data-db-3 other',
    ],
    ['the claims of the replicas', [BASE, db()]],
  ],
  'unused-claim': [
    ['a claim on its own', [BASE, claim, volume], 'unused-claim old other'],
    ['the claim of a Job', [BASE, claim, volume, workload('Job', 'load', [], mounting('old'))]],
    ['the claim of a paused workload', [BASE, claim, volume, web([], mounting('old'))]],
  ],
  'cannot-restart': [
    ['a class that is gone', [SIX_NODES, db()], 'cannot-restart db goes-down'],
    ['a ConfigMap that is gone', [BASE, web(APART, CONFIGURED)], 'cannot-restart web goes-down'],
    [
      'a label that its nodes have lost',
      [BASE, web(APART, { nodeSelector: { pool: 'old' } })],
      'cannot-restart web goes-down',
    ],
    [
      "a DaemonSet's account",
      [BASE, workload('DaemonSet', 'logs', APART, { container, serviceAccountName: 'gone' })],
      'cannot-restart logs goes-down',
    ],
    ["a CronJob's account", [BASE, nightly({}, { serviceAccountName: 'gone' })], 'cannot-restart backup goes-down'],
    ['the same, if it is suspended', [BASE, nightly({ suspend: true }, { serviceAccountName: 'gone' })]],
    ['a CronJob', [BASE, nightly()]],
    ['a ConfigMap that is there', [BASE, web(APART, CONFIGURED), inData('v1', 'ConfigMap', 'settings')]],
    ['a DaemonSet', [BASE, workload('DaemonSet', 'logs', APART, { container })]],
  ],
  'not-ready': [
    ['some pods', [BASE, web(['a1', 'b1', 'c1!'])], 'not-ready web other'],
    ['one pod from losing a majority', [BASE, db(['a1', 'b1', 'c1!'])], 'not-ready db goes-down'],
    ['two pods from that', [BASE, db(['a1', 'a2', 'b1', 'c1', 'b2!'])], 'not-ready db other'],
    ['all pods', [BASE, web(['a1!', 'b1!'])], 'not-ready web goes-down'],
    ['a workload that is scaled to zero', [BASE, web([])]],
  ],
  'weak-node': [
    ['a node that is not ready', [BASE, withCondition('Ready', 'Unknown')], 'weak-node d1 goes-down'],
    ['a full disk', [BASE, withCondition('DiskPressure', 'True')], 'weak-node d1 goes-down'],
    ['the only node, and not each workload on it', [node('a1'), web(['a1', 'a1'])], 'weak-node a1 goes-down'],
    ['a cordoned node', [BASE, node('d1', { unschedulable: true })], 'weak-node d1 other'],
    ['the only control plane', [BASE, master('m1')], 'weak-node m1 other'],
    ['three of those', [BASE, ['m1', 'm2', 'm3'].map(master)]],
    ['a disk with room', [BASE, withCondition('DiskPressure', 'False')]],
  ],
  'single-replica': [
    ['one replica, and nothing that follows from it', [BASE, web(['a1'], ALONE)], 'single-replica web goes-down'],
    ['two', [BASE, web(['a1', 'b1'])]],
  ],
  'one-node': [
    ['all replicas, and not also their zone', [BASE, web(['a1', 'a1'])], 'one-node web goes-down by spread-replicas'],
    ['a majority', [FOUR, CLASS, db(['a1', 'a1', 'a2'])], 'one-node db goes-down by spread-replicas'],
    ['two of three that need no majority', [BASE, web(['a1', 'a1', 'b1'])]],
  ],
  'one-zone': [
    ['all replicas', [BASE, web(['a1', 'a2'])], 'one-zone web goes-down by spread-replicas'],
    ['replicas that their volumes keep there', [BASE, db(['a1', 'a2'])], 'one-zone db goes-down'],
    ['a cluster with one zone', [FOUR, web(['a1', 'a2'])]],
    ['a majority in one of two zones', [TWO_ZONES, CLASS, db(['a1', 'a2', 'b1'])]],
  ],
  'no-spare-node': [
    ['full nodes', [nodes('a1', 'a2'), web(['a1', 'a2'], cpu('3'))], 'no-spare-node web other'],
    ['the only node in the zone of a volume', [nodes(...APART), CLASS, db()], 'no-spare-node db other'],
    ['a spare node', [FOUR, web(['a1', 'a2'], cpu('3'))]],
  ],
  'no-spare-zone': [
    ['too little room elsewhere', [TWO_ZONES, web(['a1', 'a2', 'b1'], cpu('3'))], 'no-spare-zone web other'],
    ['a required spread, by which pods wait for their zone', [BASE, web(APART, spreadOver('web', ZONE))]],
    ['enough', [BASE, web(['a1', 'a2', 'b1'], cpu('3'))]],
  ],
  'short-shutdown': [
    [
      'a database',
      [BASE, db(APART, { terminationGracePeriodSeconds: 5 })],
      'short-shutdown db goes-down by time-to-shut-down',
    ],
    ['a workload without data', [BASE, web(APART, { terminationGracePeriodSeconds: 5 })]],
  ],
  'blocking-budget': [
    [
      'a budget that needs every pod',
      [BASE, db(APART, { limits: { minAvailable: 3 } })],
      'blocking-budget db blocks-maintenance by one-pod-at-a-time',
    ],
    ['one that spares a pod', [BASE, db(APART, { limits: { minAvailable: 2 } })]],
  ],
  'two-budgets': [
    [
      'two for the same pods',
      [BASE, web(), budget('x', { maxUnavailable: 1 }, 'web')],
      'two-budgets x blocks-maintenance',
    ],
    ['one for each workload', [BASE, web(), db()]],
  ],
  'stuck-upgrade': [
    [
      "a budget over a DaemonSet's and another workload's pods is the budget's finding",
      [BASE, web(), workload('DaemonSet', 'logs', APART, { container, labels: { app: 'web' } })],
      'blocking-budget web blocks-maintenance',
    ],
    [
      'pods that name their node',
      [BASE, web(['a1'], { ...ALONE, nodeSelector: { [HOST]: 'a1' } })],
      'single-replica web goes-down',
      'no-spare-node web goes-down',
    ],
    [
      'the budget of pods that an unknown operator makes',
      [
        BASE,
        budget('x', { minAvailable: 1 }),
        pod('x-1', 'a1', {
          container,
          labels: { app: 'x' },
          owner: { apiVersion: 'example.com/v1', kind: 'Db', name: 'x' },
        }),
      ],
      'stuck-upgrade x-1 blocks-maintenance',
    ],
    ['full nodes, since the new node comes first', [FOUR, web(['a1', 'a2', 'a3'], cpu('3'))]],
  ],
  'no-budget': [
    ['replicas without one', [BASE, web(APART, ALONE)], 'no-budget web blocks-maintenance by one-pod-at-a-time'],
    ['a DaemonSet', [BASE, workload('DaemonSet', 'logs', APART, { container })]],
  ],
  'no-owner': [
    ['a bare pod', [BASE, pod('debug', 'a1', { container })], 'no-owner debug blocks-maintenance'],
    ['one that has finished', [BASE, inPhase([pod('debug', 'a1')], 'Pod', 'Succeeded')]],
    ["a Job's pod", [BASE, workload('Job', 'backup', ['a1'])]],
  ],
  'scales-too-low': [
    ['down to one', [BASE, web(), autoscaler(1)], 'scales-too-low scaler other'],
    [
      'down to what the budget needs',
      [BASE, web(APART, { limits: { minAvailable: 2 } }), autoscaler(2)],
      'scales-too-low scaler blocks-maintenance',
    ],
    ['down to two', [BASE, web(), autoscaler(2)]],
  ],
  'slow-drain': [
    ['a long shutdown', [BASE, web(APART, { terminationGracePeriodSeconds: 3600 })], 'slow-drain web other'],
    ['a few minutes', [BASE, web(APART, { terminationGracePeriodSeconds: 300 })]],
  ],
  'latest-image': [
    ['no tag', [BASE, web(APART, { container: { image: 'example.com:5000/web' } })], 'latest-image web other'],
    ['a database', [BASE, db(APART, { container: { image: 'server:latest' } })], 'latest-image db goes-down'],
    ['a digest', [BASE, web(APART, { container: { image: `web:latest@sha256:${'a'.repeat(64)}` } })]],
  ],
  'no-requests': [
    ['none', [BASE, web(APART, NO_REQUESTS)], 'no-requests web other'],
    ['limits', [BASE, web(APART, { container: { resources: { limits: RESOURCES.requests } } })]],
    [
      "a LimitRange's defaults",
      [
        BASE,
        web(APART, NO_REQUESTS),
        inData('v1', 'LimitRange', 'usual', {
          spec: { limits: [{ type: 'Container', defaultRequest: RESOURCES.requests }] },
        }),
      ],
    ],
  ],
  'no-probe': [
    ['no readiness probe', [BASE, web(APART, serving({ livenessProbe: PROBE }))], 'no-probe web other'],
    ['no liveness probe', [BASE, web(APART, serving({ readinessProbe: PROBE }))], 'no-probe web other'],
    ['a database without a liveness probe', [BASE, db(APART, serving({ readinessProbe: PROBE }))]],
    ['a worker without a port', [BASE, web()]],
  ],
  'no-priority': [
    ['a database', [BASE, db(APART, { priorityClassName: undefined })], 'no-priority db other'],
    ["the cluster's default class", [BASE, db(APART, { priorityClassName: undefined, priority: 100 })]],
  ],
  'idle-budget': [
    ['a misspelt selector', [BASE, web(), budget('wbe', { maxUnavailable: 1 })], 'idle-budget wbe other'],
    ['the budget of a paused workload', [BASE, web([])]],
  ],
};

describe.each(CHECKS.map(({ name }) => name))('%s', (check) => {
  it('has a case with its finding, and a harmless neighbour', () => {
    expect(CASES[check].some(([, , ...found]) => found.some((one) => one.startsWith(`${check} `)))).toBe(true);
    expect(CASES[check].some(({ length }) => length === 2)).toBe(true);
  });

  it.each(CASES[check])('%s', (_name, objects, ...found) => {
    const audit = auditOf(objects);
    expect(findingsIn(audit)).toEqual(found);
    expect(audit.unseen).toEqual([]);
  });
});
