import { expect, it } from 'vitest';
import { filesInFormat1 } from '../../support/format-1.ts';
import { changedFields, isFlux, useLab, volumeManifest } from './lab/index.ts';
import { createObjectsOf, filesOfRelease } from './lab/releases.ts';

const lab = useLab();
const { cluster, controller } = lab;

it.each([
  ['0.1.0', 'format-1', 'old'],
  ['0.2.0', 'format-2', 'later'],
])(
  'upgrades an installation of %s with no failed sync and no restart, and guards it',
  async (release, format, prefix) => {
    const project = await lab.project(`${prefix}-a`, `${prefix}-b`);
    const read = createObjectsOf(cluster, prefix);
    const raiseAgent = (name, namespace) =>
      cluster.kubectl([
        'set',
        'image',
        name,
        'agent=registry.example.com/agent:9.0',
        `--namespace=${prefix}-${namespace}`,
      ]);
    const objects = [...read(), cluster.get('namespace', 'kube-system')];
    await project.write(filesOfRelease(`${format}/${isFlux ? 'flux' : 'argocd'}`, project.repoURL, objects)).merge();
    expect(read().map(({ metadata }) => metadata.annotations['trueup/revision'][0])).toEqual(Array(5).fill('1'));
    // Without a guard, Flux would undo this before the upgrade's pull request is merged.
    if (!isFlux || release !== '0.1.0') raiseAgent('statefulset/edited', 'b');
    const before = read();

    await project.synth('--live');
    await project.succeed('verify');
    const apps = await project.merge();
    for (const { metadata, status, spec } of apps) {
      if (isFlux && spec.path.includes('/apply/') && !spec.path.endsWith('/guard'))
        expect(spec.serviceAccountName).toMatch(/-account$/);
      if (!isFlux)
        expect([status.operationState.phase, status.operationState.retryCount ?? 0], metadata.name).toEqual([
          'Succeeded',
          0,
        ]);
    }
    expect(read().map((after, i) => changedFields(before[i], after))).toEqual(Array(5).fill({}));
    await project.succeed('synth', '--check', '--live');

    raiseAgent('statefulset/created', 'a');
    const edited = read();
    await project.merge({ failing: isFlux ? [`trueup.prod.${prefix}-a.workloads`] : [] });
    expect(read().map((after, i) => changedFields(edited[i], after))).toEqual(Array(5).fill({}));
  },
);

it('moves the generated transformers of 0.1.0 into the files of their app, and the objects stay as they are', async () => {
  const project = await lab.project('prod');
  const files = Object.entries(filesInFormat1('kustomize')).filter(([file]) =>
    /^(apps\/(base|prod)|manifests\/prod\/(patches|record)|policies)/.test(file),
  );
  project.write({ ...Object.fromEntries(files), 'apps/prod/volume.yaml': volumeManifest('data', 'prod') });
  // The other tests of this file have left their volumes in the cluster.
  project.write({ 'policies/policies.yaml': project.read('policies/policies.yaml').concat('    names: [eu-data]\n') });
  project.commit();
  controller.deploy(project, 'prod', 'prod');
  await project.merge();
  const read = () => [cluster.get('statefulset', 'eu-db', 'prod'), cluster.get('pv', 'eu-data')];
  const routes = () => read().map(({ metadata }) => metadata.annotations?.['trueup/route']);
  const before = read();
  expect(routes()).toEqual(['patch', 'patch']);
  expect(before[1].spec.persistentVolumeReclaimPolicy).toBe('Retain');

  await project.succeed('snapshot');
  await project.synth();
  expect(project.files('manifests/prod/patches')).toEqual({});
  await project.succeed('verify');
  await project.merge();
  expect(routes()).toEqual([undefined, undefined]);
  expect(read().map((after, i) => changedFields(before[i], after))).toEqual([{}, {}]);
  expect(read()[0].metadata.generation).toBe(before[0].metadata.generation);

  await project.succeed('snapshot');
  await project.succeed('synth', '--check');
});
