import { expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { exampleUnder } from '../../support/docs.ts';
import { application } from '../../support/gitops.ts';
import { cloudNativePg } from '../../support/operated.ts';
import { agent, podSpecOf } from '../../support/policies.ts';
import { trackedBy } from '../../support/sync.ts';
import { eventually, statefulSetManifest, useLab, workloadManifests } from './lab/index.ts';

const lab = useLab({ gitops: false });
const { cluster } = lab;

const setting = (set) => ({ name: 'set', rule: 'fields', set });

/** The lines of `verify` after its first, once the API server has caught up with new admission objects. */
const expectLines = (project, code, lines, ...flags) =>
  eventually(async () => {
    const result = await project.trueup('verify', ...flags);
    expect([
      result.code,
      result.stderr.replace(/^warning: .*\n/gm, ''),
      result.stdout.trimEnd().split('\n').slice(1),
    ]).toEqual([code, '', lines.map((line) => expect.stringMatching(line))]);
  }, 15);

/** An admission policy for the new pods of one namespace. */
function demand(namespace, name, expression, messageExpression = `'${name}'`) {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const metadata = { name: `${namespace}-${name}` };
  const matchConstraints = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
  };
  const validations = [{ expression, messageExpression }];
  cluster.create(
    { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata, spec: { matchConstraints, validations } },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    },
  );
}
const NO_NEW_AGENT = "object.spec.containers.all(c, !c.image.endsWith('agent:2.0'))";

it('fails each kind of workload whose new pods a policy refuses, in an overlay and in a source', async () => {
  const project = await lab.project('kinds');
  const deployed = statefulSetManifest('orders', 'kinds');
  deployed.metadata.annotations = trackedBy('shop', 'orders', 'kinds');
  cluster.create(workloadManifests('kinds'), deployed);
  project.write({
    'argocd/shop.yaml': application('shop', { repoURL: project.repoURL, path: 'apps' }, { namespace: 'kinds' }),
    'apps/orders.yaml': statefulSetManifest('orders'),
  });
  await project
    .policies(agent('2.0', { match: { kinds: ['StatefulSet', 'Deployment', 'DaemonSet', 'CronJob'] } }))
    .synth('--live');
  await expectLines(project, 0, []);
  demand('kinds', 'unsigned', NO_NEW_AGENT);
  const ids = [
    'CronJob/kinds/db',
    'DaemonSet/kinds/db',
    'Deployment/kinds/db',
    'StatefulSet/kinds/db',
    'StatefulSet/kinds/orders',
  ];
  await expectLines(
    project,
    1,
    ids.map((id) => `^  ${id}: the API server would refuse its new pods: .*unsigned$`),
  );
});

it("sends a StatefulSet's pod as its controller does", async () => {
  const project = await lab.project('alike');
  const shape = [
    "object.spec.volumes.exists(v, v.name == 'data' && v.persistentVolumeClaim.claimName == 'data-' + object.metadata.name)",
    "object.metadata.labels['statefulset.kubernetes.io/pod-name'] == object.spec.hostname",
    "object.metadata.name == 'db-' + object.metadata.labels['apps.kubernetes.io/pod-index']",
    "'controller-revision-hash' in object.metadata.labels && object.spec.subdomain == 'db'",
    "object.metadata.ownerReferences[0].kind == 'StatefulSet'",
  ].join(' && ');
  cluster.create(statefulSetManifest('db', 'alike'));
  await project.policies(agent()).synth('--live');
  demand('alike', 'recognized', `${NO_NEW_AGENT} || !(${shape})`);
  await expectLines(project, 1, [/recognized$/]);
});

it('does not blame the change for an old refusal, unless it adds another, and masks what a refusal quotes', async () => {
  const project = await lab.project('old');
  const manifest = statefulSetManifest('db', 'old');
  podSpecOf(manifest).containers[0].env = [{ name: 'COLOUR', value: 'marmalade' }];
  cluster.create(manifest, {
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata: { name: 'high' },
    value: 9,
  });
  await project.policies(agent(), setting({ 'spec.template.spec.priorityClassName': 'high' })).synth('--live');
  demand('old', 'never', 'false', "object.spec.containers[1].image + ' has ' + object.spec.containers[0].env[0].value");
  await expectLines(project, 0, [
    /Not proved: StatefulSet.old.db: its pods are refused without this change too: .* has <a value>$/,
  ]);
  cluster.delete('priorityclass', 'high');
  await expectLines(project, 1, [/db: the API server would refuse its new pods: no PriorityClass with name high/]);
});

it('fails on a quota only if the new pods exceed it in place of the old', async () => {
  const project = await lab.project('quota');
  cluster.create(statefulSetManifest('db', 'quota', { replicas: 2 }));
  await eventually(() => expect(cluster.list('pods', 'quota')).toHaveLength(2));
  const cpuOf = (name) => `spec.template.spec.containers[${name}].resources.requests.cpu`;
  await project.policies(setting({ [cpuOf('db')]: '0', [cpuOf('agent')]: '150m' })).synth('--live');
  const limit = async (hard) => {
    cluster.apply({
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'all', namespace: 'quota' },
      spec: { hard },
    });
    await eventually(() =>
      expect(cluster.get('quota', 'all', 'quota').status).toMatchObject({ hard, used: { 'requests.cpu': '200m' } }),
    );
  };
  const defaults = { limits: [{ type: 'Container', defaultRequest: { cpu: '0' } }] };
  cluster.create({
    apiVersion: 'v1',
    kind: 'LimitRange',
    metadata: { name: 'defaults', namespace: 'quota' },
    spec: defaults,
  });
  await limit({ 'requests.cpu': '299m' });
  await expectLines(project, 1, [
    /db: its new pods would not fit in the quota, even in place of the old ones: exceeded quota/,
  ]);
  await limit({ 'requests.cpu': '300m' });
  await expectLines(project, 0, []);
  await limit({ 'requests.cpu': '300m', pods: '2' });
  await expectLines(project, 0, []);
});

it("tries a created workload's pod, unless it needs what comes with it", async () => {
  const project = await lab.project('created');
  const building = (...objects) => ({
    'policies/own.js': `export default { name: 'own', reads: ['StatefulSet', 'ServiceAccount'], create: () => ${JSON.stringify(objects)} };`,
  });
  const account = {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name: 'db', namespace: 'created', labels: { app: 'db' } },
  };
  const db = statefulSetManifest('db', 'created', { podSpec: { serviceAccountName: 'db' } });
  await project.write(building(db, account)).synth('--live');
  await expectLines(project, 0, [/Not proved: .*db: its new pods need an object that comes with the sync/]);
  await project.write({ manifests: null, ...building(db) }).synth('--live');
  await expectLines(project, 1, [/db: the API server would refuse its new pods: .*serviceaccount "db" not found/]);
});

it('tries the pod that an operator would make of its resource', async () => {
  const project = await lab.project('operated');
  await cluster.defineKinds(['Cluster.postgresql.cnpg.io/v1']);
  const [resource, { spec, metadata }] = cloudNativePg({ namespace: 'operated', instances: 1 });
  cluster.create({ ...resource, metadata: { name: 'orders', namespace: 'operated' } });
  const ownerReferences = [
    { ...metadata.ownerReferences[0], uid: cluster.get('cluster', 'orders', 'operated').metadata.uid },
  ];
  cluster.create(
    {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'orders-1', namespace: 'operated', labels: metadata.labels, ownerReferences },
      spec,
    },
    { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'database' }, value: 7 },
  );
  await project.policies(setting({ 'spec.template.spec.priorityClassName': 'database' })).synth('--live');
  await expectLines(project, 0, []);
  cluster.delete('priorityclass', 'database');
  await expectLines(project, 1, [/Cluster.postgresql.cnpg.io.operated.orders: .*no PriorityClass with name database/]);
});

it('tries pods with the documented rights, and says so without them', async () => {
  const project = await lab.project('rights');
  cluster.create(['a', 'b'].map((name) => statefulSetManifest(name, 'rights')));
  await project.policies(agent()).synth('--live');
  demand('rights', 'unsigned', NO_NEW_AGENT);
  const [role, ...guard] = readKubernetesYaml(exampleUnder('docs/verify.md', 'Rights'));
  cluster.create(guard);
  const kubeconfig = cluster.account('trueup-verify', role);
  await expectLines(project, 1, [/a: .*unsigned$/, /b: .*unsigned$/], '--kubeconfig', kubeconfig);
  const run = ['run', 'real', '--image=postgres', '--namespace=default', `--kubeconfig=${kubeconfig}`];
  expect(() => cluster.kubectl(run)).toThrow(/only dry runs/);

  const earlier = cluster.account('earlier', {
    ...role,
    rules: role.rules.filter(({ verbs }) => !verbs.includes('create')),
  });
  await expectLines(
    project,
    0,
    [/Not proved: the new pods: this account may not dry-run pods in rights;/],
    '--kubeconfig',
    earlier,
  );
});
