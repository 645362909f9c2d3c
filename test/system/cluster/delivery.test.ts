import { expect, it } from 'vitest';
import {
  AGENT_IMAGE,
  agent,
  DEDICATED,
  MAINTENANCE,
  reasonsOf,
  retain,
  TEMPLATE_TOLERATIONS,
  tolerate,
} from '../../support/policies.ts';
import {
  changedFields,
  chartFiles,
  eventually,
  isFlux,
  podManifest,
  provision,
  runPods,
  statefulSetManifest,
  useLab,
} from './lab/index.ts';

const lab = useLab();
const { cluster, controller } = lab;

const volumesOf = (namespace) => cluster.list('pv').filter(({ spec }) => spec.claimRef.namespace === namespace);
const namesOf = (apps) => apps.map(({ metadata }) => metadata.name.replace('trueup.prod', ''));
const NEW_AGENT = 'registry.example.com/agent:2.0';

it('corrects objects of a provisioner, Helm and kubectl apply, changes nothing else, and settles', async () => {
  const project = await lab.project('shop');
  project.write(chartFiles('chart')).settings({ takeOver: [{ namespaces: ['shop'] }] });
  cluster.create(
    statefulSetManifest('created', 'shop', { podSpec: { tolerations: [DEDICATED] } }),
    podManifest('bare', 'shop'),
  );
  cluster.apply(
    statefulSetManifest('applied', 'shop', {
      replicas: 2,
      image: 'postgres',
      podSpec: { volumes: [{ name: 'tmp', emptyDir: {} }] },
    }),
  );
  cluster.apply(
    statefulSetManifest('applied', 'shop', { replicas: 2, podSpec: { volumes: [{ name: 'tmp', emptyDir: {} }] } }),
  );
  cluster.run('helm', ['install', 'released', project.path('chart'), '--namespace=shop']);
  await provision(cluster, 'shop', 4);
  await runPods(cluster, 'shop');
  const read = () => [
    ...cluster.list('statefulsets', 'shop'),
    cluster.get('pod', 'bare', 'shop'),
    ...volumesOf('shop'),
  ];
  const before = read();

  await project.policies(retain(), agent(), tolerate()).export().synth();
  expect((await project.succeed('verify')).stdout).toContain('8 manifests');
  const apps = await project.merge();

  expect(namesOf(apps)).toEqual(
    isFlux
      ? ['', '.guard', '.objects-account', '.shop.pods', '.shop.volumes', '.shop.workloads', '.volumes-account']
      : ['', '.adopted', '.guard', '.pods', '.volumes', '.workloads'],
  );
  expect(read().map((after, i) => changedFields(before[i], after))).toEqual([
    { [AGENT_IMAGE]: NEW_AGENT, [TEMPLATE_TOLERATIONS]: [MAINTENANCE] },
    { [AGENT_IMAGE]: NEW_AGENT, [TEMPLATE_TOLERATIONS]: [DEDICATED, MAINTENANCE] },
    { [AGENT_IMAGE]: NEW_AGENT, [TEMPLATE_TOLERATIONS]: [MAINTENANCE] },
    { 'spec.tolerations': [...before[3].spec.tolerations, MAINTENANCE] },
    ...Array(4).fill({ 'spec.persistentVolumeReclaimPolicy': 'Retain' }),
  ]);

  const output = project.files();
  await project.export().synth();
  expect(project.files()).toEqual(output);
  expect(await project.plan()).toMatchObject({ changes: [], held: [] });
  await project.succeed('verify');

  // Only the record had the old values.
  const withoutRecord = (files) => Object.entries(files).filter(([file]) => !file.includes('/record/'));
  await project.write({ manifests: null }).synth();
  expect(withoutRecord(project.files())).toEqual(withoutRecord(output));
});

it('covers a namespace that appears later, and leaves no broken app when one empties', async () => {
  const project = await lab.project('team-a', 'team-*');
  cluster.create(statefulSetManifest('first', 'team-a'));
  await project.policies(agent()).export().deliver();

  cluster.create(statefulSetManifest('second', await cluster.namespace('team-b')));
  await project.export().deliver();
  expect(cluster.get('statefulset', 'second', 'team-b').spec.template.spec.containers[1].image).toBe(NEW_AGENT);

  cluster.delete('statefulset', 'first', 'team-a');
  expect(namesOf(await project.export().deliver())).toEqual(
    isFlux ? ['', '.guard', '.objects-account', '.team-b.workloads'] : ['', '.guard', '.workloads'],
  );
  expect((await project.policies().deliver()).map(({ metadata }) => metadata.name)).toEqual(['trueup.prod']);
  expect(cluster.get('statefulset', 'second', 'team-b').spec.template.spec.containers[1].image).toBe(NEW_AGENT);
});

async function pruneWithArgoCd(project) {
  cluster.patch('applications.argoproj.io', 'trueup.prod.volumes', 'argocd', {
    operation: { sync: { prune: true } },
  });
  await eventually(() =>
    expect(
      cluster.get('applications.argoproj.io', 'trueup.prod.volumes', 'argocd').status.operationState,
    ).toMatchObject({ phase: 'Succeeded', operation: { sync: { prune: true } } }),
  );

  cluster.patch('applications.argoproj.io', 'trueup.prod', 'argocd', [
    { op: 'remove', path: '/spec/syncPolicy/automated' },
  ]);
  for (const { metadata } of controller.apps(project)) {
    cluster.patch('applications.argoproj.io', metadata.name, 'argocd', {
      metadata: { finalizers: ['resources-finalizer.argocd.argoproj.io'] },
    });
  }
  cluster.delete('applications.argoproj.io', 'trueup.prod', 'argocd');
}

function pruneWithFlux(project) {
  for (const { metadata } of controller.apps(project))
    cluster.patch('kustomization', metadata.name, 'flux-system', { spec: { prune: true } });
  cluster.delete('kustomization', 'trueup.prod', 'flux-system');
}

it('loses no object when its file leaves, or when the apps are deleted with cascade', async () => {
  const project = await lab.project('keep');
  project.settings({ takeOver: [{}] });
  cluster.apply(statefulSetManifest('applied', 'keep', { replicas: 2 }));
  cluster.create(podManifest('bare', 'keep'));
  await provision(cluster, 'keep', 2);
  await project.policies(retain(), agent(), tolerate()).export().deliver();
  const read = () => [
    cluster.get('statefulset', 'applied', 'keep'),
    cluster.get('pod', 'bare', 'keep'),
    ...volumesOf('keep'),
  ];
  const before = read();

  const [first] = Object.keys(project.manifests()).filter((file) => file.includes('volumes'));
  await project.write({ [`manifests/prod/apply/${first}`]: null }).merge();
  await (isFlux ? pruneWithFlux : pruneWithArgoCd)(project);
  await eventually(() => expect(controller.apps(project)).toEqual([]));
  expect(read().map((after, i) => changedFields(before[i], after))).toEqual([{}, {}, {}, {}]);
});

it('brings back no object that was deleted', async () => {
  const project = await lab.project('gone');
  project.settings({ takeOver: [{}] }).write({
    'policies/relabel.ts': `export default { name: 'relabel', match: { kinds: ['StatefulSet'], namespaces: ['gone'], names: ['relabelled'] },
      correct({ spec }) { spec.template.metadata.labels.team = 'data'; } };`,
  });
  cluster.create(
    statefulSetManifest('created', 'gone'),
    statefulSetManifest('relabelled', 'gone', { replicas: 0 }),
    podManifest('bare', 'gone'),
  );
  cluster.apply(statefulSetManifest('applied', 'gone', { replicas: 0 }));
  await provision(cluster, 'gone', 1);
  await project.policies(retain(), agent(), tolerate()).export().deliver();

  cluster.kubectl(['delete', 'statefulsets,pods,pvc', '--all', '--namespace=gone']);
  cluster.delete('pv', volumesOf('gone')[0].metadata.name);
  await project.merge({ failing: ['adopted', 'pods', 'volumes', 'workloads'].map((leaf) => `trueup.prod.${leaf}`) });
  expect([...cluster.list('statefulsets,pods', 'gone'), ...volumesOf('gone')]).toEqual([]);
  expect((await project.trueup('verify')).stdout.match(/the object is gone/g)).toHaveLength(5);

  expect((await project.deliver('--live')).map(({ metadata }) => metadata.name)).toEqual(['trueup.prod']);
});

it('keeps a scale, a kubectl apply and a helm upgrade that come between snapshot and merge', async () => {
  const project = await lab.project('drift');
  project.write(chartFiles('chart'));
  cluster.create(statefulSetManifest('created', 'drift'));
  cluster.apply(statefulSetManifest('applied', 'drift'));
  cluster.run('helm', ['install', 'released', project.path('chart'), '--namespace=drift']);
  await project.policies(agent(), tolerate()).export().synth();
  expect(reasonsOf(await project.plan())).toEqual({
    ...(!isFlux && { applied: 'kubectl-applied' }),
    released: 'helm-release',
  });

  cluster.kubectl(['scale', 'statefulset', 'created', '--replicas=3', '--namespace=drift']);
  cluster.apply(statefulSetManifest('applied', 'drift', { image: 'postgres:17' }));
  cluster.run('helm', ['upgrade', 'released', project.path('chart'), '--namespace=drift', '--set=image=postgres:17']);
  const before = cluster.list('statefulsets', 'drift');
  // Flux needs no adoption, so there the guard meets the kubectl apply, and the next run corrects that object too.
  await project.merge({ failing: isFlux ? ['trueup.prod.workloads'] : [] });
  if (isFlux) await project.export().deliver();

  const corrected = { [AGENT_IMAGE]: NEW_AGENT, [TEMPLATE_TOLERATIONS]: [MAINTENANCE] };
  expect(cluster.list('statefulsets', 'drift').map((after, i) => changedFields(before[i], after))).toEqual([
    isFlux ? corrected : {},
    corrected,
    {},
  ]);
  cluster.run('helm', ['upgrade', 'released', project.path('chart'), '--namespace=drift', '--set=image=postgres:18']);
});

it('keeps a scale under takeOver, before the adoption and after it', async () => {
  const project = await lab.project('scale');
  cluster.apply(statefulSetManifest('applied', 'scale', { replicas: 2 }));
  await project
    .settings({ takeOver: [{}] })
    .policies(agent())
    .export()
    .synth();

  for (const [replicas, tag] of [
    [4, '2.0'],
    [3, '3.0'],
  ]) {
    cluster.kubectl(['scale', 'statefulset', 'applied', `--replicas=${replicas}`, '--namespace=scale']);
    await eventually(() => expect(cluster.get('statefulset', 'applied', 'scale').status.replicas).toBe(replicas));
    const before = cluster.get('statefulset', 'applied', 'scale');
    await project.policies(agent(tag)).deliver();
    expect(changedFields(before, cluster.get('statefulset', 'applied', 'scale'))).toEqual({
      [AGENT_IMAGE]: `registry.example.com/agent:${tag}`,
    });
  }
});

it('lets allowDelete reach a bound volume once, and never one that was released meanwhile', async () => {
  const project = await lab.project('release');
  cluster.create(statefulSetManifest('db', 'release', { replicas: 2 }));
  await provision(cluster, 'release', 2);
  await project.policies(retain()).export().deliver();
  await project
    .policies(retain({ policy: 'Delete', allowDelete: true }))
    .export()
    .synth();

  const volumeOf = (claim) => volumesOf('release').find(({ spec }) => spec.claimRef.name === claim);
  cluster.kubectl(['scale', 'statefulset', 'db', '--replicas=1', '--namespace=release']);
  cluster.delete('pvc', 'data-db-1', 'release');
  await eventually(() => expect(volumeOf('data-db-1').status.phase).toBe('Released'));
  expect((await project.trueup('verify')).stdout).toContain(
    `${volumeOf('data-db-1').metadata.name}: the API server refuses it`,
  );
  await project.merge({ failing: ['trueup.prod.one-off'] });

  // Under Flux the refused volume has kept its neighbour waiting. Its manifest then fails, being for an older version.
  if (isFlux) {
    await project.export().synth();
    await project.merge({ unsynced: ['trueup.prod.one-off'] });
  }
  await eventually(() => expect(volumeOf('data-db-0').spec.persistentVolumeReclaimPolicy).toBe('Delete'));
  expect(volumeOf('data-db-1').spec.persistentVolumeReclaimPolicy).toBe('Retain');
  await project.export().deliver();
  expect(project.manifests()).toEqual({});
});

it('gives running pods a toleration, and restarts none', async () => {
  const project = await lab.project('running');
  cluster.create(statefulSetManifest('db', 'running', { replicas: 2 }));
  await runPods(cluster, 'running');
  const before = cluster.list('statefulsets,pods', 'running');

  await project
    .policies(tolerate(MAINTENANCE, { runningPods: true, templates: false }))
    .export()
    .deliver();

  const added = (pod) => ({ 'spec.tolerations': [...pod.spec.tolerations, MAINTENANCE] });
  expect(cluster.list('statefulsets,pods', 'running').map((after, i) => changedFields(before[i], after))).toEqual([
    {},
    added(before[1]),
    added(before[2]),
  ]);
  await project.export().succeed('synth', '--check');
});

it('delivers every string as that string', async () => {
  const project = await lab.project('strings');
  const strings = [
    '0o644',
    'no',
    '1e3',
    'e2',
    '0644',
    '0X1F',
    '1e1_0',
    '+_0',
    '12:30',
    '2024-01-01',
    '~',
    '<<',
    'a\u2028b',
    '\ttab\nline',
    `\${HOME}`,
  ];
  const annotations = Object.fromEntries([
    ...strings.map((text, i) => [`text-${i}`, text]),
    ['no', 'y'],
    ['1e3', ''],
    ['constructor', 'x'],
  ]);
  project.write({
    'policies/strings.ts': `export default { name: 'strings', match: { kinds: ['StatefulSet'], namespaces: ['strings'] },
      correct({ spec }) { spec.template.metadata.annotations = ${JSON.stringify(annotations)}; } };`,
  });
  cluster.create(statefulSetManifest('db', 'strings', { replicas: 0 }));
  await project.export().deliver();
  expect(cluster.get('statefulset', 'db', 'strings').spec.template.metadata.annotations).toEqual(annotations);
  await project.export().succeed('synth', '--check');
});
