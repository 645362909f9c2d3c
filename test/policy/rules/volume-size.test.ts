import { expect, it } from 'vitest';
import { boundClaim, database, testPolicy, tryPolicies } from '../../../src/engine/testing/index.js';
import { volumeSize } from '../../../src/index.js';
import { cloudNativePg, POSTGRES, storageClass } from '../../support/operated.ts';
import { edited } from '../../support/sync.ts';

const CLAIM = 'PersistentVolumeClaim/default/data';
const grown = { 'spec.resources.requests.storage': '20Gi' };
const claim = (request, status) =>
  edited(boundClaim('data')[0], (copy) => {
    copy.spec.resources.requests.storage = request;
    Object.assign(copy.status, { capacity: { storage: request } }, status);
  });
const small = { capacity: { storage: '10Gi' } };
const policy = volumeSize({ name: 'size', atLeast: '20Gi' });
const UNFINISHED = /has not finished|has not grown/;

testPolicy(policy, [
  { name: 'grows a bound claim', state: [claim('10Gi'), storageClass()], corrections: { [CLAIM]: grown } },
  { name: 'never shrinks one', state: [claim('1Ti'), storageClass()] },
  {
    name: 'leaves one whose volume is large enough',
    state: [claim('10Gi', { capacity: { storage: '32Gi' } }), storageClass()],
  },
  {
    name: 'holds one whose class cannot grow it',
    state: [claim('10Gi'), storageClass(false)],
    held: { [CLAIM]: 'policy' },
  },
  {
    name: 'waits for one that is not bound',
    state: [claim('10Gi', { phase: 'Pending' }), storageClass()],
    findings: { [CLAIM]: /not bound/ },
  },
  {
    name: 'reports a resize that is stuck',
    state: [
      claim('20Gi', { ...small, allocatedResourceStatuses: { storage: 'ControllerResizeInfeasible' } }),
      storageClass(),
    ],
    findings: { [CLAIM]: /stuck in ControllerResizeInfeasible/ },
  },
  {
    name: 'reports one that waits for its pod',
    state: [
      claim('20Gi', { ...small, conditions: [{ type: 'FileSystemResizePending', status: 'True' }] }),
      storageClass(),
    ],
    findings: { [CLAIM]: /once a pod mounts it/ },
  },
  {
    name: "writes an operator's own size",
    state: [cloudNativePg(), storageClass()],
    corrections: { [POSTGRES]: { 'spec.storage.size': '20Gi' } },
  },
  {
    name: 'holds that too for its class',
    state: [cloudNativePg(), storageClass(false)],
    held: { [POSTGRES]: 'policy' },
  },
  {
    name: 'reports an operator that has not followed',
    state: [cloudNativePg({ instances: 1, spec: { storage: { size: '50Gi' } } }), storageClass()],
    findings: { 'PersistentVolumeClaim/default/orders-1': UNFINISHED },
  },
]);

testPolicy(volumeSize({ name: 'selected', atLeast: '20Gi', match: { names: ['db', 'orders'] } }), [
  {
    name: "grows a selected StatefulSet's claims, and not its template",
    state: [database('db', { replicas: 2 }), storageClass()],
    corrections: { 'PersistentVolumeClaim/default/data-db-0': grown, 'PersistentVolumeClaim/default/data-db-1': grown },
  },
  {
    name: "grows a selected operator's",
    state: [cloudNativePg(), storageClass()],
    corrections: { [POSTGRES]: { 'spec.storage.size': '20Gi' } },
  },
]);

it('gives the steps that bring the template into line, and restarts nothing', () => {
  expect(tryPolicies(policy, [database('db', { replicas: 1 }), storageClass()]).plan.changes).toMatchObject([
    {
      restarts: 0,
      notes: [expect.stringContaining('kubectl delete statefulset db --namespace default --cascade=orphan')],
    },
  ]);
});

it.each(['100', '100m', '100GB'])('refuses the size %s', (atLeast) => {
  expect(volumeSize({ name: 'size', atLeast }).violations).toMatchObject([{ location: ['atLeast'] }]);
});
