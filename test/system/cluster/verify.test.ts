import { describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { exampleUnder } from '../../support/docs.ts';
import { application } from '../../support/gitops.ts';
import { agent, DEDICATED, podSpecOf, tolerate } from '../../support/policies.ts';
import { edited, trackedBy } from '../../support/sync.ts';
import { eventually, statefulSetManifest, useLab } from './lab/index.ts';

const lab = useLab({ gitops: false, controllers: false });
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

describe('an object that an app deploys', () => {
  const kustomization = { resources: ['../base'], namePrefix: 'eu-' };
  async function deployed(namespace, files = {}) {
    const manifest = statefulSetManifest('db', namespace);
    Object.assign(manifest.metadata, { name: 'eu-db', annotations: trackedBy('shop', 'eu-db', namespace) });
    const project = await lab.project();
    project.namespaces = [namespace];
    cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }, manifest);
    project.write({
      'argocd/shop.yaml': application('shop', { repoURL: project.repoURL, path: 'apps/shop' }, { namespace }),
      'apps/base/db.yaml': statefulSetManifest('db'),
      'apps/base/kustomization.yaml': { resources: ['db.yaml'] },
      'apps/shop/kustomization.yaml': kustomization,
      ...files,
    });
    await project.policies(agent(), tolerate()).synth('--live');
    return project;
  }
  const editBase = (project, change) =>
    project.write({ 'apps/base/db.yaml': edited(readKubernetesYaml(project.read('apps/base/db.yaml'))[0], change) });

  it('has its source edit proved by a dry run of what that builds', async () => {
    const project = await deployed('edited');
    expect((await project.succeed('verify')).stdout).toBe(
      'prod: 0 manifests, 1 edited object and 0 patched objects; only the planned fields would change.\n',
    );
    await expectFailure(
      editBase(project, (db) => Object.assign(podSpecOf(db).containers[0], { image: 'postgres:17' })),
      /eu-db: spec.template.spec.containers\[db\].image would change, which no policy asks for/,
    );
    await expectFailure(
      editBase(project, ({ spec }) => Object.assign(spec, { serviceName: 'other' })),
      /eu-db: the API server refuses it/,
    );
  });

  it('fails if its patch breaks the build, or hits nothing', async () => {
    const project = await deployed('patched', { 'apps/other/kustomization.yaml': kustomization });
    expect((await project.succeed('verify')).stdout).toContain('1 patched object; only the planned');
    await expectFailure(
      editBase(project, (db) => Object.assign(podSpecOf(db).containers[1], { name: 'renamed' })),
      /eu-db: .*kustomize says: .*test/,
    );
    await expectFailure(
      editBase(project, ({ metadata }) => Object.assign(metadata, { name: 'store' })),
      /eu-db: its app no longer builds it/,
    );
  });

  it('is not said to change only as planned if it cannot be built', async () => {
    const project = await deployed('unbuilt');
    const { stdout } = await project.write({ argocd: null }).succeed('verify');
    expect(stdout).toMatch(/; 1 not proved\.\n {2}Not proved: StatefulSet\/unbuilt\/eu-db: /);
  });
});
