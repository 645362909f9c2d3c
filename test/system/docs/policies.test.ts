import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { configMap, database, resource } from '../../../src/engine/testing/index.js';
import { verticalAutoscaler } from '../../support/autoscalers.ts';
import { blocksWith } from '../../support/docs.ts';
import { example } from '../../support/example.ts';
import { application, appliedBy, databaseYaml, REPO } from '../../support/gitops.ts';
import { arango, kubeblocks, mounting, mysqlStatefulSet, tidbClaim, tidbCluster } from '../../support/operators.ts';
import { AGENT_IMAGE, CONTAINERS, MAINTENANCE, reasonsOf, TEMPLATE_TOLERATIONS } from '../../support/policies.ts';

const {
  containers: [db],
  volumes,
} = mounting('settings');
const orders = database('orders', {
  namespace: 'shop',
  replicas: 2,
  labels: { tier: 'database' },
  podSpec: {
    containers: [db, { name: 'agent', image: CONTAINERS.agent }],
    volumes,
  },
});
const SHOP = [
  orders,
  configMap('settings', {}, { namespace: 'shop' }),
  resource('v1', 'Namespace', 'shop', {}, { namespace: '', labels: { cache: 'wanted' } }),
  resource('v1', 'Service', 'orders', { spec: {} }),
  resource('policy/v1', 'PodDisruptionBudget', 'other', { spec: { selector: { matchLabels: { app: 'other' } } } }),
  resource('storage.k8s.io/v1', 'StorageClass', 'standard', { allowVolumeExpansion: true }, { namespace: '' }),
];
/** What an example with a `match` has to leave alone. */
const SCRATCH = database('scratch', { namespace: 'test-1', replicas: 1, containers: CONTAINERS });

const ORDERS_APP = application('orders', { path: 'apps/orders' });
const ORDERS_SOURCE = databaseYaml('orders')
  .replace('name: orders\n', 'name: orders\n  labels: { tier: database }\n')
  .replace('postgres:16\n', 'postgres:16\n          resources: { limits: { cpu: 1, ephemeral-storage: 1Gi } }\n');

const POD = 'spec.template.spec';
const ofOrders = (fields) => ({ 'StatefulSet/orders': fields });
const perReplica = (prefix, fields) => ({ [`${prefix}orders-0`]: fields, [`${prefix}orders-1`]: fields });
const RETAIN = { 'spec.persistentVolumeReclaimPolicy': 'Retain' };
const RETAINED = perReplica('PersistentVolume/pv-shop-data-', RETAIN);
const TOLERATING = ofOrders({ [TEMPLATE_TOLERATIONS]: [MAINTENANCE] });
const UPGRADE = { [AGENT_IMAGE]: 'registry.example.com/agent:2.0' };
const FLUSHING = ofOrders({ [`${POD}.terminationGracePeriodSeconds`]: 120 });
const BUDGET = {
  'PodDisruptionBudget/orders': { 'spec.maxUnavailable': 1, 'spec.selector': { matchLabels: { app: 'orders' } } },
};
const MOVED = ofOrders({
  [`${POD}.nodeSelector`]: { pool: 'databases' },
  [TEMPLATE_TOLERATIONS]: [{ key: 'dedicated', operator: 'Equal', value: 'databases', effect: 'NoSchedule' }],
});
/** A running pod keeps the tolerations that admission gave it. */
const ofRunningPod = (added) => ({ 'spec.tolerations': [...orders[1].spec.tolerations, added] });
const SPOT = [{ key: 'spot', operator: 'Exists' }];

/** For each example, the new values that it gives, by object and path. It gives no others. Null is a removal. */
const RESULTS = {
  'README.md: Your own policies': { changes: TOLERATING },
  'docs/audit.md: The policies that fix it': {
    state: database('orders', { namespace: 'data', replicas: 2 }),
    changes: perReplica('PersistentVolume/pv-data-data-', RETAIN),
  },
  'docs/audit.md: Your own checks': {},
  'docs/operators.md: Operators': { changes: TOLERATING },
  'docs/operators.md: Describing your own': {
    state: [SHOP, resource('example.com/v1', 'Search', 'logs', { spec: { pools: [{ name: 'hot', count: 1 }] } })],
    changes: {
      'Search/logs': { 'spec.pools': [{ name: 'hot', count: 1, tolerations: SPOT }] },
      ...ofOrders({ [TEMPLATE_TOLERATIONS]: SPOT }),
    },
  },
  'docs/policies.md: In YAML': { changes: ofOrders(UPGRADE) },
  'docs/policies.md: In TypeScript': { state: SHOP, changes: { ...RETAINED, ...FLUSHING } },
  'docs/rules.md: tidbReclaimPolicy': {
    state: [SHOP, tidbCluster('basic'), tidbClaim('data', 'basic')],
    changes: { 'PersistentVolume/pv-default-data': RETAIN },
  },
  'docs/rules.md: mysqlAgentVersion': {
    state: [SHOP, mysqlStatefulSet()],
    changes: {
      'StatefulSet/mysql': {
        'metadata.labels["v1alpha1.mysql.oracle.com/version"]': '0.3.0',
        [`${POD}.containers[mysql-agent].image`]: 'iad.ocir.io/oracle/mysql-agent:0.3.0',
      },
    },
  },
  'docs/rules.md: kubeblocksConfigRollout': {
    state: [SHOP, Object.values(kubeblocks())],
    changes: { 'StatefulSet/ledger-main': { 'metadata.annotations["baseline.trueup/tuning"]': '58c7f7c8b5' } },
  },
  'docs/rules.md: arangoTolerations': {
    state: [SHOP, Object.values(arango())],
    changes: {
      'ArangoDeployment/graph': Object.fromEntries(
        ['agents', 'dbservers', 'coordinators'].map((group) => [`spec.${group}.tolerations`, [MAINTENANCE]]),
      ),
      'Pod/graph-prmr-a1-7f3c': ofRunningPod(MAINTENANCE),
    },
  },
  'docs/policies.md: A rule of your own': { changes: ofOrders({ 'spec.minReadySeconds': 30 }) },
  'docs/rules.md: reclaimPolicy': { changes: RETAINED },
  'docs/rules.md: containerImage': {
    changes: ofOrders({ ...UPGRADE, 'metadata.labels["example.com/agent-version"]': '2.0' }),
  },
  'docs/rules.md: tolerations': { changes: perReplica('Pod/', ofRunningPod(MAINTENANCE)) },
  'docs/rules.md: nodePool': { changes: MOVED },
  'docs/rules.md: imageRegistry': {
    state: SHOP,
    changes: ofOrders({ [`${POD}.containers[db].image`]: 'mirror.example.com/hub/library/postgres:16' }),
  },
  'docs/rules.md: fields': {
    changes: ofOrders({
      [`${POD}.priorityClassName`]: 'database',
      'metadata.labels["example.com/team"]': 'data',
      [`${POD}.terminationGracePeriodSeconds`]: 120,
      [`${POD}.containers[db].resources.requests.memory`]: '256Mi',
      [`${POD}.containers[agent].resources.requests.memory`]: '256Mi',
      [`${POD}.containers[db].resources.limits.cpu`]: null,
    }),
    // Only an edit of the source can take away a field that trueup has not set.
    files: { 'trueup.yaml': { gitops: { repoURL: REPO } }, 'apps/orders/db.yaml': ORDERS_SOURCE },
    state: [ORDERS_APP, appliedBy(ORDERS_APP, [parse(ORDERS_SOURCE)])],
  },
  'docs/rules.md: disruptionBudget': { changes: BUDGET },
  'docs/rules.md: spread': {
    changes: ofOrders(
      expect.objectContaining({
        [`${POD}.topologySpreadConstraints[kubernetes.io/hostname,ScheduleAnyway].maxSkew`]: 1,
      }),
    ),
  },
  'docs/rules.md: rightSize': {
    state: [
      database('orders', {
        labels: { tier: 'database' },
        podSpec: { containers: [{ ...db, resources: { requests: { cpu: '2' } } }], volumes },
      }),
      verticalAutoscaler({ cpu: '500m' }, { name: 'orders' }),
    ],
    changes: ofOrders({ [`${POD}.containers[db].resources.requests.cpu`]: '575m' }),
  },
  'docs/rules.md: volumeSize': {
    changes: perReplica('PersistentVolumeClaim/data-', { 'spec.resources.requests.storage': '100Gi' }),
  },
  'docs/rules.md: configRollout': {
    state: SHOP,
    changes: ofOrders({ 'metadata.annotations["trueup/config-baseline"]': '3d95216a:uid44136fa355b3678a' }),
  },
  'docs/rules.md: storageRisks': {
    state: [SHOP, { ...tidbClaim('new', 'basic')[0], status: { phase: 'Pending' } }],
    findings: ['new: The claim is Pending: it has no volume, and its pod cannot start. kubectl describe tells why.'],
  },
  'docs/rules.md: ensure': {
    changes: {
      'Service/cache-shop-service': expect.objectContaining({ 'spec.ports[6379,TCP].port': 6379 }),
      'StatefulSet/cache': expect.objectContaining({
        [`${POD}.containers[valkey].image`]: 'valkey/valkey:8',
        'spec.volumeClaimTemplates': [
          expect.objectContaining({
            metadata: { name: 'data' },
            spec: {
              accessModes: ['ReadWriteOnce'],
              resources: { requests: { storage: '1Gi' } },
              volumeMode: 'Filesystem',
            },
          }),
        ],
      }),
    },
  },
  'docs/sources.md: Chart values': {
    state: SHOP,
    changes: ofOrders({ [AGENT_IMAGE]: 'mirror.example.com/agent:2.0' }),
  },
  'docs/tutorial.md: 3. Write the policies': { changes: RETAINED },
};

const blocks = [...blocksWith('yaml', /^- name: /m), ...blocksWith('ts', /export default/)];

it('every policy in the docs has its result here', () => {
  expect(blocks.map(({ place }) => place).sort()).toEqual(Object.keys(RESULTS).sort());
});

it.each(blocks.map((block) => [block.place, block]))(
  '%s: the policy gives its result',
  async (place, { language, text }) => {
    const { state = [SHOP, SCRATCH], files, changes = {}, findings = [] } = RESULTS[place];
    const plan = await example()
      .write({
        'trueup.yaml': null,
        snapshots: null,
        manifests: null,
        policies: null,
        [`policies/example.${language}`]: text,
        ...files,
      })
      .state(state)
      .plan();
    const valuesOf = (fields) => Object.fromEntries(fields.map(({ path, to }) => [path, to ?? null]));
    expect({
      changes: Object.fromEntries(
        plan.changes.map(({ object, fields }) => [`${object.kind}/${object.name}`, valuesOf(fields)]),
      ),
      findings: plan.findings.map(({ object, message }) => `${object.name}: ${message}`),
      held: reasonsOf(plan),
      notEvaluated: plan.notEvaluated,
    }).toEqual({ changes, findings, held: {}, notEvaluated: [] });
  },
);
