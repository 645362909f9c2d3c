import { expect, it } from 'vitest';
import { newProject } from '../../support/project.ts';
import { statefulSetManifest, workloadManifests } from './lab/index.ts';
import { HOST, isReady, useNodeLab, ZONE } from './lab/nodes/index.ts';

const lab = useNodeLab();
const { cluster } = lab;

it('after a required spread and a mended budget, a real drain finishes and every pod runs', async () => {
  for (const name of ['a1', 'a2', 'b1', 'b2']) await lab.addNode({ name, labels: { [ZONE]: name[0] } });
  await cluster.namespace('shop');
  const [, web] = workloadManifests('shop');
  web.spec.replicas = 2;
  web.spec.template.spec.containers[0].image = 'registry.example.com/web:1.0';
  const db = statefulSetManifest('db', 'shop', { replicas: 2 });
  db.spec.volumeClaimTemplates[0].spec.storageClassName = 'zonal';
  // One volume in each zone.
  const { selector } = db.spec;
  db.spec.template.spec.topologySpreadConstraints = [
    { topologyKey: ZONE, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector: selector },
  ];
  const metadata = { name: 'db', namespace: 'shop' };
  cluster.create(db, web, {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata,
    spec: { selector, minAvailable: 2 },
  });
  await lab.settle('shop');

  const match = { namespaces: ['shop'] };
  const project = newProject().policies(
    { name: 'spread', rule: 'spread', match, across: ['zone', 'host'], required: true },
    { name: 'mend', rule: 'disruptionBudget', match, maxUnavailable: 1, repair: true },
  );
  project.env.KUBECONFIG = cluster.kubeconfig;
  await project.succeed('snapshot');
  expect(await project.plan()).toMatchObject({ held: [], findings: [], notEvaluated: [] });
  await project.synth();
  for (const manifest of Object.values(project.manifests())) cluster.serverSideApply(manifest, 'argocd-controller');
  await lab.settle('shop');

  const pods = () => lab.mirror.list('Pod', 'shop');
  const keysOf = ({ spec }) => spec.topologySpreadConstraints.map(({ topologyKey }) => topologyKey).sort();
  expect(pods().map(keysOf)).toEqual(Array(4).fill([HOST, ZONE]));
  const drained = pods().find((pod) => pod.metadata.name === 'db-0').spec.nodeName;
  expect(await lab.drain(drained, 'shop')).toEqual([]);
  expect(pods().filter((pod) => isReady(pod) && pod.spec.nodeName !== drained)).toHaveLength(4);
  expect((await project.plan('--live')).changes).toEqual([]);
});
