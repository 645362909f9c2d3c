import { expect, it } from 'vitest';
import { resource, testPolicy, tryPolicies } from '../../../src/engine/testing/index.js';
import { kubeblocksConfigRollout } from '../../../src/index.js';
import { KUBEBLOCKS_LABELS, kubeblocks, kubeblocksComponent, mounting } from '../../support/operators.ts';
import { edited } from '../../support/sync.ts';

const WORKLOAD = 'StatefulSet/default/ledger-main';
const CONFIG = 'ConfigMap/default/ledger-tuning';
const RESTART = 'spec.template.metadata.annotations["config.kubeblocks.io/restart-tuning"]';
const rolled = { [RESTART]: '58c7f7c8b5' };

const changed = kubeblocks({ baseline: 'old' });
const { cluster, definition, config, workload } = changed;
const but = (replacements) => Object.values({ ...changed, ...replacements });
const like = (apiVersion, kind, name = 'ledger-main') =>
  resource(
    apiVersion,
    kind,
    name,
    { spec: workload.spec },
    { labels: KUBEBLOCKS_LABELS, annotations: workload.metadata.annotations, owner: cluster },
  );
const versioned = edited(cluster, ({ spec }) => Object.assign(spec, { clusterVersionRef: 'v16' }));
const withoutSpecs = edited(definition, ({ spec }) => delete spec.componentDefs[0].configSpecs);

it("goes by a keyed digest where a guess at a credential could be tested on KubeBlocks' hash", () => {
  const policy = kubeblocksConfigRollout({ name: 'kubeblocks' });
  const [first, second] = ['hunter2', 'other'].map((password) =>
    kubeblocks({ data: { password }, baseline: '58c7f7c8b5' }),
  );
  const { plan, synced } = tryPolicies(policy, Object.values(first));
  expect(plan.changes).toMatchObject([{ restarts: 0, fields: [{ to: expect.stringMatching(/^\w{8}-\w{16}$/) }] }]);
  const running = synced.find(({ kind }) => kind === 'StatefulSet');
  expect(tryPolicies(policy, Object.values({ ...first, workload: running })).plan.changes).toEqual([]);
  expect(tryPolicies(policy, Object.values({ ...second, workload: running })).plan.changes).toMatchObject([
    { restarts: 3 },
  ]);
});

testPolicy(kubeblocksConfigRollout({ name: 'kubeblocks' }), [
  ...[
    [{ abdc: 'bcde' }, '58c7f7c8b5'],
    [{}, '5894b84845'],
    [null, 'cd856cb98'],
  ].map(([data, hash]) => ({
    name: `first records KubeBlocks' hash of ${JSON.stringify(data)}`,
    state: Object.values(kubeblocks({ data })),
    corrections: { [WORKLOAD]: { 'metadata.annotations["baseline.trueup/tuning"]': hash } },
  })),
  { name: 'rolls on a change', state: but({}), corrections: { [WORKLOAD]: rolled } },
  {
    name: 'agrees with a restart that KubeBlocks has made',
    state: but({
      workload: edited(workload, ({ spec }) =>
        Object.assign(spec.template.metadata, { annotations: { 'config.kubeblocks.io/restart-tuning': '58c7f7c8b5' } }),
      ),
    }),
  },
  {
    name: 'honours the opt-out',
    state: but({
      config: edited(config, ({ metadata }) =>
        Object.assign(metadata, { annotations: { 'config.kubeblocks.io/disable-reconfigure': 'true' } }),
      ),
    }),
    selectsNothing: true,
  },
  {
    name: 'does not count config-manager as a user',
    state: but({
      workload: edited(workload, ({ spec }) =>
        Object.assign(spec.template.spec, mounting('ledger-tuning', 'config-manager')),
      ),
    }),
    findings: { [CONFIG]: 'No workload in the state uses it.' },
  },
  {
    name: 'takes Deployments for a stateless component',
    state: but({
      definition: kubeblocks({ workloadType: 'Stateless' }).definition,
      web: like('apps/v1', 'Deployment'),
    }),
    corrections: { 'Deployment/default/ledger-main': rolled },
  },
  {
    name: 'lets a ReplicatedStateMachine stand for the StatefulSet of its name',
    state: but({
      machine: like('workloads.kubeblocks.io/v1alpha1', 'ReplicatedStateMachine'),
      other: like('apps/v1', 'StatefulSet', 'other'),
    }),
    corrections: { [WORKLOAD]: rolled },
  },
  {
    name: 'corrects an InstanceSet itself',
    state: but({ workload: like('workloads.kubeblocks.io/v1alpha1', 'InstanceSet') }),
    corrections: { 'InstanceSet.workloads.kubeblocks.io/default/ledger-main': rolled },
  },
  {
    name: 'finds the config spec in the ClusterVersion',
    state: but({
      cluster: versioned,
      definition: withoutSpecs,
      version: resource(
        cluster.apiVersion,
        'ClusterVersion',
        'v16',
        { spec: { componentVersions: [{ componentDefRef: 'server', configSpecs: [{ name: 'tuning' }] }] } },
        { namespace: '' },
      ),
    }),
    corrections: { [WORKLOAD]: rolled },
  },
  ...[
    ['Its Cluster ledger is not in the state.', { cluster: [] }],
    ['Its ClusterDefinition postgresql is not in the state.', { definition: [] }],
    ['Its ClusterVersion v16 is not in the state.', { cluster: versioned }],
    ['Cluster ledger has no component main.', { cluster: edited(cluster, ({ spec }) => spec.componentSpecs.pop()) }],
    ['ClusterDefinition postgresql has no component definition server.', { definition: { ...definition, spec: {} } }],
    ['Component definition server has no config spec tuning.', { definition: withoutSpecs }],
  ].map(([finding, replacements]) => ({
    name: `reports: ${finding}`,
    state: but(replacements),
    findings: { [CONFIG]: finding },
  })),
]);

const INSTANCE_SET = 'InstanceSet.workloads.kubeblocks.io/default/ledger-main';
const HASH = 'config.kubeblocks.io/config-hash';
const component = (release, options) => Object.values(kubeblocksComponent(release, { baseline: 'old', ...options }));
const outcome = (result) => ({
  'config.kubeblocks.io/configuration-revision': '4',
  'config.kubeblocks.io/revision-reconcile-phase-4': JSON.stringify(result),
});

testPolicy(kubeblocksConfigRollout({ name: 'component-definitions' }), [
  ...[
    ['0.9', undefined],
    [
      '0.9',
      { clusterDefinitionRef: 'pg', componentSpecs: [{ name: 'main', componentDefRef: 'a', componentDef: 'b' }] },
    ],
    ['0.9', { clusterDefinitionRef: 'pg', topology: 'replication' }],
    ['0.9', { clusterDefinitionRef: 'pg', shardingSpecs: [{ name: 'shard' }] }],
    ['1.0', undefined],
    ['1.0', { clusterDef: 'pg', topology: 'replication' }],
  ].map(([release, spec]) => ({
    name: `follows ${release} with ${Object.keys(spec ?? { componentDef: true }).join(' and ')}`,
    state: component(release, { spec }),
    corrections: { [INSTANCE_SET]: rolled },
  })),
  ...['0.9', '1.0'].flatMap((release) => [
    {
      name: `${release}: first records a baseline`,
      state: component(release, { baseline: undefined, labels: { [HASH]: '58c7f7c8b5' } }),
      corrections: { [INSTANCE_SET]: { 'metadata.annotations["baseline.trueup/tuning"]': '58c7f7c8b5' } },
    },
    {
      name: `${release}: does not restart for what KubeBlocks has reloaded`,
      state: component(release, { labels: { [HASH]: '58c7f7c8b5' } }),
    },
  ]),
  ...['Upgrading', 'FailedAndRetry'].map((phase) => ({
    name: `does not restart during a reload that is ${phase}`,
    state: component('0.9', { labels: { [HASH]: 'old' }, annotations: outcome({ phase }) }),
  })),
  {
    name: 'restarts for a change after the last reload',
    state: component('0.9', {
      labels: { [HASH]: 'old' },
      annotations: outcome({ phase: 'Finished', policy: 'autoReload' }),
    }),
    corrections: { [INSTANCE_SET]: rolled },
  },
  {
    name: 'restarts for a ConfigMap that was made anew',
    state: component('1.0', {
      labels: { [HASH]: '58c7f7c8b5' },
      annotations: outcome({ phase: 'Finished', message: 'phase: created' }),
    }),
    corrections: { [INSTANCE_SET]: rolled },
  },
]);

const BASELINE = 'metadata.annotations["baseline.trueup/tuning"]';
const KEYED_RESTART = 'spec.template.metadata.annotations["config.kubeblocks.io/restart.trueup-tuning"]';

it.each([
  ['0.9', { [HASH]: 'any' }, [BASELINE, KEYED_RESTART]],
  ['0.9', { [HASH]: 'any', 'config.kubeblocks.io/config-constraints-name': 'pg' }, [BASELINE]],
  ['1.0', { [HASH]: 'any' }, [BASELINE]],
  ['1.0', {}, [BASELINE, KEYED_RESTART]],
])(
  'with a credential, restarts an InstanceSet only if KubeBlocks %s ignores a ConfigMap with %j',
  (release, labels, paths) => {
    const fieldsFor = (password, baseline) =>
      tryPolicies(
        kubeblocksConfigRollout({ name: 'kubeblocks' }),
        component(release, { data: { password }, labels, baseline }),
      ).plan.changes[0].fields;
    const [{ to: baseline }] = fieldsFor('hunter2');
    expect(fieldsFor('other', baseline).map(({ path }) => path)).toEqual(paths);
  },
);
