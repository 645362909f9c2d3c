import { expect, it } from 'vitest';
import { kubeblocksConfigRollout } from '../../src/index.js';
import { resource, testPolicy, tryPolicies } from '../../src/testing/index.js';
import { KUBEBLOCKS_LABELS, kubeblocks, mounting } from '../support/operators.ts';
import { edited } from '../support/sync.ts';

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
