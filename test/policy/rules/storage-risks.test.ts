import { boundClaim, database, resource, testPolicy } from '../../../src/engine/testing/index.js';
import { reclaimPolicy, storageRisks } from '../../../src/index.js';

const audit = storageRisks({ name: 'audit' });
const [claim, volume] = boundClaim('data', { reclaimPolicy: 'Retain' });
const deletesClaims = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Delete' } };
const storageClass = (policy) =>
  resource(
    'storage.k8s.io/v1',
    'StorageClass',
    'standard',
    { provisioner: 'disk.example.com', reclaimPolicy: policy },
    { namespace: '' },
  );

testPolicy(audit, [
  { name: 'finds nothing in a sound database', state: [database('orders-eu'), storageClass('Delete')] },
  {
    name: 'reports a Lost claim',
    state: [{ ...claim, status: { phase: 'Lost' } }],
    findings: {
      'PersistentVolumeClaim/default/data':
        'The claim is Lost: its volume pv-default-data is gone or taken. Make the volume again for its disk, or restore a backup.',
    },
  },
  {
    name: 'reports a Pending claim',
    state: [{ ...claim, status: { phase: 'Pending' } }],
    findings: { 'PersistentVolumeClaim/default/data': /is Pending/ },
  },
  {
    name: 'reports a Released volume',
    state: [{ ...volume, status: { phase: 'Released' } }],
    findings: {
      'PersistentVolume/pv-default-data':
        'The volume is Released: its claim default/data is gone. Bind it again or delete it.',
    },
  },
  {
    name: 'reports claims outside the ordinals',
    state: [
      database('orders-eu', { replicas: 1, spec: { ordinals: { start: 1 } } }),
      boundClaim('data-orders-eu-0'),
      boundClaim('data-orders-eu-2'),
      boundClaim('logs-orders-eu-2'),
    ],
    findings: {
      'PersistentVolumeClaim/default/data-orders-eu-0': /left behind by a scale-down of StatefulSet orders-eu/,
      'PersistentVolumeClaim/default/data-orders-eu-2': /left behind/,
    },
  },
  {
    name: 'reports claims that are deleted together with their volumes',
    state: [
      database('doomed', { spec: deletesClaims }),
      database('safe', { spec: deletesClaims, reclaimPolicy: 'Retain' }),
    ],
    findings: {
      'StatefulSet/default/doomed': /Delete \(whenScaled\) and so is the reclaim policy of 3 of its volumes/,
    },
  },
]);

testPolicy(
  [audit, reclaimPolicy({ name: 'retain', policy: 'Retain' })],
  [
    {
      name: 'reports a class that keeps making Delete volumes, once, although its volumes are retained by now',
      state: [database('orders', { reclaimPolicy: 'Retain' }), storageClass('Delete')],
      findings: { 'StorageClass/standard': /^It makes Delete volumes[^\n]*$/ },
    },
    { name: 'is content with a class that retains', state: [claim, volume, storageClass('Retain')] },
  ],
);
