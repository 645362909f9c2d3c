import { PersistentVolumeReclaimPolicy } from 'cdk8s-plus-27';
import { boundClaim, database, testPolicy } from '../../../src/engine/testing/index.js';
import { reclaimPolicy } from '../../../src/index.js';
import { TIDB_OTHERS, tidbClaim, tidbCluster, tidbResource } from '../../support/operators.ts';
import { edited } from '../../support/sync.ts';

const VOLUME = 'PersistentVolume/pv-default-data';
const to = (policy) => ({ 'spec.persistentVolumeReclaimPolicy': policy });
const [claim, volume] = boundClaim('data');
const ofVersion2 = tidbClaim('data', 'basic', { labels: { 'pingcap.com/managed-by': 'tidb-operator' } });
const ofRelease = { labels: { 'app.kubernetes.io/instance': 'release' } };

testPolicy(reclaimPolicy({ name: 'retain', policy: PersistentVolumeReclaimPolicy.RETAIN }), [
  { name: 'corrects the volume behind a claim', state: [claim, volume], corrections: { [VOLUME]: to('Retain') } },
  { name: 'leaves a retained volume alone', state: boundClaim('data', { reclaimPolicy: 'Retain' }) },
  {
    name: 'reports an unbound claim and a missing volume, and goes on',
    state: [claim, volume, edited(boundClaim('new')[0], ({ spec }) => delete spec.volumeName), boundClaim('orphan')[0]],
    corrections: { [VOLUME]: to('Retain') },
    findings: {
      'PersistentVolumeClaim/default/new': 'The claim is not bound, so it has no volume to correct yet.',
      'PersistentVolumeClaim/default/orphan': 'Its volume pv-default-orphan is not in the state.',
    },
  },
  ...['name', 'namespace', 'uid'].map((key) => ({
    name: `leaves a volume alone whose claimRef has another ${key}`,
    state: [claim, edited(volume, ({ spec }) => Object.assign(spec.claimRef, { [key]: 'other' }))],
    findings: { 'PersistentVolumeClaim/default/data': /belongs to another claim/ },
  })),
  {
    name: 'skips a volume that is being deleted',
    state: [
      claim,
      edited(volume, ({ metadata }) => Object.assign(metadata, { deletionTimestamp: '2026-02-01T00:00:00Z' })),
    ],
  },
  { name: 'is not evaluated without volumes', state: [claim], unlisted: ['PersistentVolume'], notEvaluated: true },
  {
    name: 'holds a volume that TiDB Operator would set back',
    state: [tidbCluster('basic', { pvReclaimPolicy: 'Delete' }), tidbClaim('data', 'basic')],
    held: { [VOLUME]: 'policy' },
  },
  {
    name: 'holds a TiDB volume whose TidbCluster was not exported',
    state: tidbClaim('data', 'basic'),
    unlisted: ['TidbCluster.pingcap.com'],
    held: { [VOLUME]: 'policy' },
  },
  {
    name: 'corrects a TiDB volume in the way that its operator would',
    state: [tidbCluster('basic'), tidbClaim('data', 'basic')],
    corrections: { [VOLUME]: to('Retain') },
  },
  {
    name: 'retains a volume of TiDB Operator v2, which has no TidbCluster kind',
    state: ofVersion2,
    unlisted: ['TidbCluster.pingcap.com'],
    corrections: { [VOLUME]: to('Retain') },
  },
  {
    name: 'holds a volume of v2 that a TidbCluster of v1 still selects',
    state: [tidbCluster('basic', { pvReclaimPolicy: 'Delete' }), ofVersion2],
    held: { [VOLUME]: 'policy' },
  },
  ...TIDB_OTHERS.flatMap(({ kind, spec, ...labels }) => [
    {
      name: `holds a volume that a ${kind} would set back`,
      state: [tidbResource(kind, 'basic', { ...spec, pvReclaimPolicy: 'Delete' }), tidbClaim('data', 'basic', labels)],
      held: { [VOLUME]: 'policy' },
    },
    {
      name: `holds a volume whose ${kind} was not exported`,
      state: tidbClaim('data', 'basic', labels),
      unlisted: [`${kind}.pingcap.com`],
      held: { [VOLUME]: 'policy' },
    },
    {
      name: `goes by the ${kind}, and not by the TidbCluster of its name`,
      state: [
        tidbResource(kind, 'basic', spec),
        tidbCluster('basic', { pvReclaimPolicy: 'Delete' }),
        tidbClaim('data', 'basic', labels),
      ],
      corrections: { [VOLUME]: to('Retain') },
    },
  ]),
  {
    name: 'retains what a TidbMonitor that is no longer persistent has left behind',
    state: [
      tidbResource('TidbMonitor', 'basic', { pvReclaimPolicy: 'Delete' }),
      tidbClaim('data', 'basic', { component: 'monitor' }),
    ],
    corrections: { [VOLUME]: to('Retain') },
  },
  {
    name: "holds by the TidbCluster's name, and not by its instance label",
    state: [
      tidbCluster('basic', { pvReclaimPolicy: 'Delete' }, ofRelease),
      tidbClaim('data', 'basic'),
      tidbClaim('labelled', 'release'),
    ],
    held: { [VOLUME]: 'policy' },
    corrections: { 'PersistentVolume/pv-default-labelled': to('Retain') },
  },
  {
    name: 'holds a volume that is being reclaimed, which does go by the instance label',
    state: [
      tidbCluster('basic', { enablePVReclaim: true }, ofRelease),
      tidbClaim('data', 'release', { annotations: { 'tidb.pingcap.com/pvc-defer-deleting': '2026-02-01T00:00:00Z' } }),
    ],
    held: { [VOLUME]: 'policy' },
  },
]);

testPolicy(reclaimPolicy({ name: 'by-claim-label', match: { labels: 'tier=database' }, policy: 'Retain' }), [
  {
    name: 'selects by the labels of the claim',
    state: [database('orders', { replicas: 1, labels: { tier: 'database' } }), database('cache')],
    corrections: { 'PersistentVolume/pv-default-data-orders-0': to('Retain') },
  },
]);

testPolicy(
  reclaimPolicy({
    name: 'by-volume',
    match: { kinds: ['PersistentVolume'], namespaces: ['default'] },
    policy: 'Retain',
  }),
  [
    {
      name: "selects volumes by their claim's namespace",
      state: [volume, boundClaim('data', { namespace: 'other' })],
      corrections: { [VOLUME]: to('Retain') },
    },
  ],
);

const retained = boundClaim('data', { reclaimPolicy: 'Retain' });

testPolicy(reclaimPolicy({ name: 'delete', policy: 'Delete' }), [
  { name: 'is held without allowDelete', state: retained, held: { [VOLUME]: 'delete-not-allowed' } },
]);

testPolicy(reclaimPolicy({ name: 'allowed', policy: 'Delete', allowDelete: true }), [
  { name: 'reaches a bound volume', state: retained, corrections: { [VOLUME]: to('Delete') } },
  {
    name: 'never reaches a released one',
    state: [retained[0], { ...retained[1], status: { phase: 'Released' } }],
    held: { [VOLUME]: 'delete-not-allowed' },
  },
]);
