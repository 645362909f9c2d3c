import { testPolicy } from '../../../src/engine/testing/index.js';
import { tidbReclaimPolicy } from '../../../src/index.js';
import { TIDB_OTHERS, tidbClaim, tidbCluster, tidbResource } from '../../support/operators.ts';

const TIDB = 'TidbCluster.pingcap.com/default/basic';
const VOLUME = 'PersistentVolume/pv-default-data';
const retained = { [VOLUME]: { 'spec.persistentVolumeReclaimPolicy': 'Retain' } };
const ofRelease = { labels: { 'app.kubernetes.io/instance': 'release' } };
const deferred = tidbClaim('data', 'basic', {
  annotations: { 'tidb.pingcap.com/pvc-defer-deleting': '2026-02-01T00:00:00Z' },
});

testPolicy(tidbReclaimPolicy({ name: 'follow' }), [
  {
    name: "retains by default, and only this cluster's data components",
    state: [
      tidbCluster('basic'),
      tidbClaim('data', 'basic'),
      tidbClaim('other', 'other'),
      tidbClaim('monitor', 'basic', { component: 'monitor' }),
      tidbClaim('data', 'basic', { namespace: 'elsewhere' }),
    ],
    corrections: retained,
  },
  {
    name: "takes the claims with the cluster's name, and those with its instance label",
    state: [tidbCluster('basic', {}, ofRelease), tidbClaim('data', 'release'), tidbClaim('named', 'basic')],
    corrections: { ...retained, 'PersistentVolume/pv-default-named': retained[VOLUME] },
  },
  {
    name: 'leaves a claim to the cluster that the operator selects it for',
    state: [
      tidbCluster('basic', {}, ofRelease),
      tidbCluster('release', { pvReclaimPolicy: 'Delete' }),
      tidbClaim('data', 'release'),
    ],
  },
  {
    name: 'covers every shard of a TidbMonitor',
    state: [
      tidbResource('TidbMonitor', 'basic', { persistent: true, shards: 2 }),
      tidbClaim('data', 'basic-shard-1', { component: 'monitor' }),
      tidbClaim('other', 'basic-shard-2', { component: 'monitor' }),
    ],
    corrections: retained,
  },
  {
    name: 'skips a claim that the operator is reclaiming',
    state: [tidbCluster('basic', { enablePVReclaim: true }), deferred],
  },
  { name: 'takes that claim if reclaiming is off', state: [tidbCluster('basic'), deferred], corrections: retained },
  {
    name: 'needs allowDelete to follow Delete',
    state: [
      tidbCluster('basic', { pvReclaimPolicy: 'Delete' }),
      tidbClaim('data', 'basic', { reclaimPolicy: 'Retain' }),
    ],
    held: { [VOLUME]: 'delete-not-allowed' },
  },
  {
    name: 'reports a claim without its volume, and goes on',
    state: [tidbCluster('basic'), tidbClaim('a', 'basic')[0], tidbClaim('data', 'basic')],
    corrections: retained,
    findings: { 'PersistentVolumeClaim/default/a': 'Its volume pv-default-a is not in the state.' },
  },
]);

testPolicy(tidbReclaimPolicy({ name: 'set', policy: 'Retain' }), [
  {
    name: 'corrects the TidbCluster as well',
    state: [tidbCluster('basic', { pvReclaimPolicy: 'Delete' }), tidbClaim('data', 'basic')],
    corrections: { ...retained, [TIDB]: { 'spec.pvReclaimPolicy': 'Retain' } },
  },
  ...TIDB_OTHERS.map(({ kind, spec, ...labels }) => ({
    name: `corrects a ${kind} and only its own volumes`,
    state: [
      tidbResource(kind, 'basic', { ...spec, pvReclaimPolicy: 'Delete' }),
      tidbClaim('data', 'basic', labels),
      tidbClaim('other', 'other', labels),
      tidbClaim('tikv', 'basic'),
    ],
    corrections: { ...retained, [`${kind}.pingcap.com/default/basic`]: { 'spec.pvReclaimPolicy': 'Retain' } },
  })),
  {
    name: 'starts no fight over the volumes while the TidbCluster is held',
    state: [
      tidbCluster('basic', { pvReclaimPolicy: 'Delete' }, { annotations: { 'meta.helm.sh/release-name': 'tidb' } }),
      tidbClaim('data', 'basic'),
    ],
    held: { [TIDB]: 'helm-release', [VOLUME]: 'depends-on-held' },
  },
]);

testPolicy(tidbReclaimPolicy({ name: 'delete', policy: 'Delete' }), [
  { name: 'needs allowDelete for the TidbCluster too', state: [tidbCluster('basic')], held: { [TIDB]: 'policy' } },
]);
