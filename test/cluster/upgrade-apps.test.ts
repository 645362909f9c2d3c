import { expect, it } from 'vitest';
import { filesInFormat1 } from '../support/format-1.ts';
import { createFormat1Objects } from './lab/format-1.ts';
import { changedFields, useLab } from './lab/index.ts';

const lab = useLab();
const { cluster } = lab;

it('moves an installation of 0.1.0 to the new apps with no failed sync and no restart, and guards it from then on', async () => {
  const project = await lab.project('old-a', 'old-b');
  const read = createFormat1Objects(cluster);
  // The files are as 0.1.0 wrote them, but for the address of the repository and the uids.
  const files = filesInFormat1('argocd');
  const replacements = JSON.parse(files['manifests/prod/record.json']).objects.map(({ object, uid }) => [
    uid,
    read().find(({ metadata }) => metadata.name === object.name).metadata.uid,
  ]);
  const text = [...replacements, ['file:///repository', project.repoURL]].reduce(
    (all, [old, now]) => all.replaceAll(old, now),
    JSON.stringify(files),
  );
  expect(await project.write(JSON.parse(text)).merge()).toHaveLength(5);
  cluster.kubectl(['set', 'image', 'statefulset/edited', 'agent=registry.example.com/agent:9.0', '--namespace=old-b']);
  const before = read();

  await project.synth('--live');
  await project.succeed('verify');
  const apps = await project.merge();
  expect(
    apps.map(({ metadata, status }) => [
      metadata.name,
      status.operationState.phase,
      status.operationState.retryCount ?? 0,
    ]),
  ).toEqual(
    ['', '.adopted', '.guard', '.pods', '.volumes', '.workloads'].map((leaf) => [`trueup.prod${leaf}`, 'Succeeded', 0]),
  );
  expect(read().map((after, i) => changedFields(before[i], after))).toEqual(Array(5).fill({}));
  await project.succeed('synth', '--check', '--live');

  cluster.kubectl(['set', 'image', 'statefulset/created', 'agent=registry.example.com/agent:9.0', '--namespace=old-a']);
  const edited = read();
  await project.merge();
  expect(read().map((after, i) => changedFields(edited[i], after))).toEqual(Array(5).fill({}));
});
