import { expect, it } from 'vitest';
import { database } from '../../src/engine/testing/index.js';
import { retain } from '../support/policies.ts';
import { listOf, newProject } from '../support/project.ts';

const staged = (project) => project.git('diff', '--cached', '--name-only', '--no-renames').split('\n');

function littered() {
  const project = newProject({ 'README.md': 'Ours.' }).policies(retain());
  project.commit();
  return project.write({
    'export.json': listOf(database('orders', { replicas: 1 })),
    'README.md': 'Changed by another step.',
    'manifests/prod/notes.txt': 'Left here.',
  });
}

it('adds the files that trueup writes and removes, and no others', async () => {
  const project = littered();
  await project.succeed('snapshot', '--state=export.json', '--cluster=prod', '--git-add');
  await project.synth('--git-add');
  const written = ['manifests', 'snapshots'].flatMap((folder) =>
    Object.keys(project.files(folder)).map((file) => `${folder}/${file}`),
  );
  expect(staged(project).sort()).toEqual(written.filter((file) => !file.endsWith('notes.txt')).sort());

  project.git('commit', '--message=Protect');
  const [file] = Object.keys(project.manifests());
  await project.policies().synth('--git-add');
  expect(project.git('diff', '--cached', '--name-only', '--diff-filter=D')).toBe(`manifests/prod/apply/${file}`);
});

it('leaves the index alone without the flag, and under --check', async () => {
  const project = littered();
  await project.synth('--state=export.json', '--cluster=prod');
  await project.synth('--state=export.json', '--cluster=prod', '--check', '--git-add');
  expect(staged(project)).toEqual(['']);
});

it('says so where there is no repository', async () => {
  const project = newProject().policies(retain()).state(database('orders'));
  expect(await project.trueup('synth', '--git-add')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/--git-add.*not a git repository/s),
  });
});
