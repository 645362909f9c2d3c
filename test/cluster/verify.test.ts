import { expect, it } from 'vitest';
import { readKubernetesYaml } from '../../src/kube/read-yaml.js';
import { exampleUnder } from '../support/docs.ts';
import { agent, DEDICATED, tolerate } from '../support/policies.ts';
import { eventually, statefulSetManifest, useLab } from './lab/index.ts';

const lab = useLab({ argo: false, controllers: false });
const { cluster } = lab;

async function synthesized(namespace, manifest = statefulSetManifest('db', namespace)) {
  const project = await lab.project();
  project.namespaces = [namespace];
  cluster.create(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    manifest,
    statefulSetManifest('other', namespace),
  );
  await project.policies(agent(), tolerate()).synth('--live');
  return project;
}

async function expectFailure(project, message) {
  const { code, stdout, stderr } = await project.trueup('verify');
  expect({ code, stderr, failures: stdout.trimEnd().split('\n').slice(1) }).toEqual({
    code: 1,
    stderr: '',
    failures: [expect.stringMatching(message)],
  });
}

it('passes with the documented rights, which let it change nothing', async () => {
  const project = await synthesized('rights');
  const [role, ...guard] = readKubernetesYaml(exampleUnder('docs/verify.md', 'Rights'));
  const kubeconfig = cluster.account('trueup-verify', role);
  cluster.create(guard);
  const label = [
    'label',
    '--overwrite',
    'statefulset',
    'other',
    'tried=yes',
    '--namespace=rights',
    `--kubeconfig=${kubeconfig}`,
  ];
  await eventually(() => expect(() => cluster.kubectl(label)).toThrow(/only dry runs/));

  const before = cluster.list('statefulsets', 'rights');
  await project.succeed('verify', '--kubeconfig', kubeconfig);
  expect(cluster.list('statefulsets', 'rights')).toEqual(before);
});

it('is an error, not a verdict, without the right to patch', async () => {
  const project = await synthesized('reading');
  const kubeconfig = cluster.account('reader', {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    rules: [{ apiGroups: ['apps'], resources: ['*'], verbs: ['get'] }],
  });
  await eventually(async () =>
    expect(await project.trueup('verify', '--kubeconfig', kubeconfig)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('cannot patch'),
    }),
  );
});

it('names the object that an admission policy refuses', async () => {
  const project = await synthesized('admission');
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const resourceRules = [
    { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['statefulsets'] },
  ];
  const validations = [
    { expression: "object.metadata.namespace != 'admission' || object.metadata.name != 'db'", message: 'db is frozen' },
  ];
  cluster.create(
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicy',
      metadata: { name: 'freeze' },
      spec: { matchConstraints: { resourceRules }, validations },
    },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: { name: 'freeze' },
      spec: { policyName: 'freeze', validationActions: ['Deny'] },
    },
  );
  await eventually(() =>
    expectFailure(project, /StatefulSet\/admission\/db: the API server refuses it: .*db is frozen/),
  );
});

it.each([
  ['gone', /db: the object is gone/, (namespace) => cluster.delete('statefulset', 'db', namespace)],
  [
    'tolerating',
    /db: spec.template.spec.tolerations would lose dedicated=db:NoSchedule/,
    (namespace) =>
      cluster.patch('statefulset', 'db', namespace, { spec: { template: { spec: { tolerations: [DEDICATED] } } } }),
  ],
  [
    'renamed',
    /db: spec.template.spec.containers\[agent\] no longer exists/,
    (namespace) =>
      cluster.patch('statefulset', 'db', namespace, [
        { op: 'replace', path: '/spec/template/spec/containers/1/name', value: 'sidecar' },
      ]),
  ],
  [
    'applied',
    /db: Argo CD would drop metadata.labels.app/,
    (namespace) => cluster.apply(statefulSetManifest('db', namespace)),
  ],
])('fails for an object that is %s since the snapshot', async (namespace, message, change) => {
  const project = await synthesized(namespace);
  await project.succeed('verify');
  change(namespace);
  await expectFailure(project, message);
});

it('fails for an adoption that would downgrade the database', async () => {
  const project = await synthesized('downgrade');
  cluster.apply(statefulSetManifest('db', 'downgrade'));
  await project.settings({ takeOver: [{}] }).synth('--live');
  cluster.apply(statefulSetManifest('db', 'downgrade', { image: 'postgres:17', replicas: 3 }));
  await expectFailure(project, /db: spec.template.spec.containers\[db\].image would change, which no policy asks for/);
});

it('fails for a patch that hits nothing, is not listed, or brings a container back', async () => {
  const manifest = statefulSetManifest('eu-db', 'patched');
  manifest.metadata.annotations = { 'argocd.argoproj.io/tracking-id': 'shop:apps/StatefulSet:patched/eu-db' };
  const project = await synthesized('patched', manifest);
  expect((await project.succeed('verify')).stdout).toContain('Not built');

  const kustomization = { resources: ['../base'], namePrefix: 'eu-' };
  project.write({
    'apps/base/db.yaml': statefulSetManifest('db'),
    'apps/base/kustomization.yaml': { resources: ['db.yaml'] },
    'apps/shop/kustomization.yaml': kustomization,
    'policies/terminal.ts': `export default { name: 'terminal', match: { kinds: ['StatefulSet'], names: ['eu-db'] },
      correct({ spec }) { spec.template.spec.containers[0].tty = true; } };`,
  });
  project.settings({ sources: [{ owner: 'shop', path: 'apps/shop' }] });
  await expectFailure(project, /patches\/shop: apps\/shop\/kustomization.yaml does not list it/);
  await project.synth('--live');
  await project.succeed('verify');

  const withRenamedContainer = (index) => {
    const source = statefulSetManifest('db');
    source.spec.template.spec.containers[index].name = 'renamed';
    return project.write({ 'apps/base/db.yaml': source });
  };
  await expectFailure(withRenamedContainer(0), /eu-db: spec.template.spec.containers/);
  await expectFailure(withRenamedContainer(1), /Kustomize cannot build it.*agent/);
  await expectFailure(
    project.write({ 'apps/base/db.yaml': statefulSetManifest('store') }),
    /eu-db: its patch hits nothing/,
  );
});
