import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { blocksOf, exampleUnder } from '../../support/docs.ts';
import { agent, agentImageOf, retain } from '../../support/policies.ts';
import { ROOT } from '../../support/project.ts';
import { ControlPlane } from './lab/control-plane.ts';
import {
  changedFields,
  defineFluxKinds,
  eventually,
  isFlux,
  provision,
  statefulSetManifest,
  useLab,
} from './lab/index.ts';

const lab = useLab();
const { cluster: hub, controller } = lab;

const [FOR_ARGO, FOR_FLUX, REMOVE, FOR_CLUSTER, STRIP] = blocksOf('docs/controllers.md')
  .filter(({ heading }) => /^\d\. /.test(heading))
  .map(({ text }) => text);
const OUR_KINDS =
  'validatingadmissionpolicies,validatingadmissionpolicybindings,customresourcedefinitions,clusterroles,clusterrolebindings';

const shell = (project, ...blocks) => [
  'bash',
  ['-c', ['pause=1', ...blocks].join('\n')],
  { cwd: project.directory, env: project.env, encoding: 'utf8', stdio: 'pipe' },
];
const run = (project, ...blocks) => execFileSync(...shell(project, ...blocks));
const oursAmong = (objects) => objects.map(({ metadata }) => metadata.name).filter((name) => name.includes('trueup'));
const marksOn = ({ metadata: { annotations, labels } }) =>
  Object.keys({ ...annotations, ...labels }).filter((key) => /trueup|argoproj|fluxcd/.test(key));

/** A cluster that the hub's controller serves. The project gets a context for each: `prod` and `tools`. */
async function servedCluster(project) {
  const served = new ControlPlane();
  onTestFinished(() => served.stop());
  await served.start();
  const hubs = readFileSync(hub.kubeconfig, 'utf8');
  const gitops = controller.serve('prod', served);
  project.write({ '.kube/tools': hubs.replaceAll('"prod"', '"tools"').replaceAll('"lab"', '"hub"') });
  project.env.KUBECONFIG = `${served.kubeconfig}:${project.path('.kube/tools')}`;
  return { cluster: served, gitops };
}

it.each([
  ['its own cluster', false],
  ['a cluster that it serves', true],
])('the controller leaves %s corrected, with nothing of trueup in it', async (_, isServed) => {
  const project = await lab.project('shop*');
  const { cluster, gitops } = isServed ? await servedCluster(project) : { cluster: hub };
  await cluster.namespace('shop');
  cluster.kubectl(['label', 'namespace', 'shop', 'cache=wanted']);
  cluster.create(statefulSetManifest('overlaid', 'shop'));
  cluster.apply(statefulSetManifest('adopted', 'shop'));
  await provision(cluster, 'shop', 2);
  symlinkSync(join(ROOT, 'node_modules'), project.path('node_modules'));
  await project
    .write({
      '.gitignore': 'node_modules\n.kube\n.cache\n',
      'policies/cache.ts': exampleUnder('docs/rules.md', 'ensure'),
    })
    .settings({ takeOver: [{}], gitops })
    .policies(agent(), retain())
    .deliver('--live');
  const corrected = () =>
    eventually(() => {
      const workloads = cluster.list('statefulsets', 'shop');
      for (const { metadata, status } of workloads) expect(status.observedGeneration).toBe(metadata.generation);
      return [...workloads, ...cluster.list('persistentvolumes,services', 'shop')];
    });
  const before = await corrected();
  const routes = before.map(({ kind, metadata }) => `${kind} ${metadata.annotations['trueup/route']}`);
  expect(new Set(routes)).toEqual(
    new Set([
      ...(isFlux ? [] : ['StatefulSet adopt']),
      'StatefulSet create',
      'StatefulSet overlay',
      'PersistentVolume overlay',
      'Service create',
    ]),
  );
  expect(oursAmong(cluster.list(OUR_KINDS))).toHaveLength(isFlux ? 6 : 3);
  controller.deploy(project, `other-${isServed}`, 'default', { syncPolicy: {} });

  run(project, isFlux ? FOR_FLUX : FOR_ARGO, isServed ? 'hub=tools' : '', REMOVE, FOR_CLUSTER, STRIP);
  project.write({ manifests: null, policies: null }).commit();

  const after = await corrected();
  expect(controller.apps(project).map(({ metadata }) => metadata.name)).toEqual([`other-${isServed}`]);
  expect(oursAmong(cluster.list(OUR_KINDS))).toEqual([]);
  expect(after.flatMap(marksOn)).toEqual([]);
  expect(after.map((object, i) => changedFields(before[i], object))).toEqual(before.map(() => ({})));
  expect(after.map(({ status }) => status.updateRevision)).toEqual(before.map(({ status }) => status.updateRevision));
  expect(agentImageOf(cluster.get('statefulset', 'adopted', 'shop'))).toMatch(/:2.0$/);
  expect(agentImageOf(cluster.get('statefulset', 'overlaid', 'shop'))).toMatch(/:2.0$/);
  expect(cluster.list('pv').map(({ spec }) => spec.persistentVolumeReclaimPolicy)).toEqual(['Retain', 'Retain']);
});

it.skipIf(isFlux)("keeps the guard while Flux's Kustomizations cannot be listed, and then removes both", async () => {
  const project = await lab.project('flux');
  hub.create(statefulSetManifest('db', 'flux'));
  await project
    .write({ 'trueup.yaml': { gitops: { controller: 'flux' } } })
    .policies(agent())
    .synth('--live');
  hub.kubectl(['apply', '--filename', project.path('manifests/prod/apply/_cluster/guard')]);
  const labels = {
    'kustomize.toolkit.fluxcd.io/name': 'trueup.prod.flux.workloads',
    'kustomize.toolkit.fluxcd.io/namespace': 'flux-system',
  };
  const manifest = project.manifest('db');
  hub.serverSideApply({ ...manifest, metadata: { ...manifest.metadata, labels } }, 'kustomize-controller');

  expect(spawnSync(...shell(project, FOR_FLUX, REMOVE)).status).toBe(1);
  expect(oursAmong(hub.list(OUR_KINDS))).toHaveLength(2);

  await defineFluxKinds(hub);
  const apps = ['root.yaml', 'sync'].map((path) => `--filename=${project.path(`manifests/prod/${path}`)}`);
  await eventually(() => hub.kubectl(['apply', ...apps]));
  run(project, FOR_FLUX, REMOVE, FOR_CLUSTER, STRIP);
  expect(oursAmong(hub.list(`${OUR_KINDS},kustomizations`))).toEqual([]);
  const db = hub.get('statefulset', 'db', 'flux');
  expect([marksOn(db), agentImageOf(db)]).toEqual([[], 'registry.example.com/agent:2.0']);
});
