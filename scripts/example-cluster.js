// Builds the example cluster on a real API server and Argo CD, and rewrites snapshots/ and apps/ from it.
// It needs the programs of environment.yml. Afterwards: rm -r manifests && npm start
import { cpSync, rmSync } from 'node:fs';
import { createJiti } from 'jiti';

const jiti = createJiti(import.meta.url, {
  nativeModules: ['vitest'],
  virtualModules: { vitest: await import('vitest') },
});
const load = (path) => jiti.import(`../test/${path}.ts`);
const { ControlPlane } = await load('system/cluster/lab/control-plane');
const { ArgoCd } = await load('system/cluster/lab/argocd');
const { chartFiles, podManifest, provision, runPods, statefulSetManifest } = await load('system/cluster/lab/workloads');
const { inFolder } = await load('system/cluster/lab/chart-servers');
const { databaseChart } = await load('system/cluster/lab/estate');
const { TestProject } = await load('support/project');

const cluster = new ControlPlane();
const project = new TestProject({
  ...chartFiles('chart'),
  'apps/catalog/statefulset.yaml': statefulSetManifest('catalog', undefined, { replicas: 2 }),
  'apps/events/base/statefulset.yaml': statefulSetManifest('events', undefined, { replicas: 2 }),
  'apps/events/base/kustomization.yaml': { resources: ['statefulset.yaml'] },
  ...Object.fromEntries(
    ['eu', 'us'].map((region) => [
      `apps/events/${region}/kustomization.yaml`,
      { namePrefix: `${region}-`, resources: ['../base'] },
    ]),
  ),
  ...inFolder('apps/reports', databaseChart('reports')),
});
project.repoURL = `file://${project.directory}`;
for (const path of ['trueup.yaml', 'policies']) cpSync(path, project.path(path), { recursive: true });

try {
  const argo = await new ArgoCd(await cluster.start()).start();
  const claims = { shop: 5, billing: 1, analytics: 3 };
  for (const namespace of Object.keys(claims)) await cluster.namespace(namespace);

  cluster.create(statefulSetManifest('orders', 'shop', { replicas: 3 }), podManifest('psql', 'shop'));
  cluster.apply(statefulSetManifest('ledger', 'billing'));
  cluster.run('helm', ['install', 'metrics', project.path('chart'), '--namespace=analytics']);
  project.commit();
  argo.deploy(project, 'catalog', 'shop');
  argo.deploy(project, 'events', 'analytics', { path: 'apps/events/eu' });
  argo.deploy(project, 'reports', 'analytics');
  await argo.settle(project);
  for (const [namespace, amount] of Object.entries(claims)) {
    await provision(cluster, namespace, amount);
    await runPods(cluster, namespace);
  }
  for (const [name, taints] of [
    ['node-1', []],
    ['node-2', [{ key: 'maintenance', effect: 'NoSchedule' }]],
  ]) {
    cluster.create({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name },
      status: { conditions: [{ type: 'Ready', status: 'True' }] },
    });
    cluster.patch('node', name, 'default', { spec: { taints } });
  }

  await project.succeed('snapshot', '--kubeconfig', cluster.kubeconfig);
  for (const [file, text] of Object.entries(project.files('snapshots'))) {
    // Those syncs were of the temporary repository, and would pass for syncs of this one.
    const portable = text
      .replace(/^ *"history": .*\n/gm, '')
      .replaceAll(project.repoURL, 'https://git.example.com/platform.git');
    project.write({ [`snapshots/${file}`]: portable });
  }
  for (const folder of ['snapshots', 'apps']) {
    rmSync(folder, { recursive: true, force: true });
    cpSync(project.path(folder), folder, { recursive: true });
  }
  cpSync('templates/snapshots.gitignore', 'snapshots/.gitignore');
} finally {
  await cluster.stop();
  project.remove();
}
