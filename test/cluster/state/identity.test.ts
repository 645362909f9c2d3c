import { expect, it } from 'vitest';
import { resource, statefulSet } from '../../../src/engine/testing/index.js';
import { agent, CONTAINERS } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { edited } from '../../support/sync.ts';

const kubeSystem = (uid) =>
  edited(resource('v1', 'Namespace', 'kube-system', {}, { namespace: '' }), ({ metadata }) =>
    Object.assign(metadata, { uid }),
  );
const from = (file) => [`--state=${file}.json`, '--cluster=prod'];

async function knowingProd() {
  const [db, other] = ['db', 'other'].map((name) => statefulSet(name, { containers: CONTAINERS }));
  const project = newProject({
    'prod.json': listOf(db, kubeSystem('one')),
    'staging.json': listOf(other, kubeSystem('two')),
    'unnamed.json': listOf(db),
  }).policies(agent());
  await project.succeed('snapshot', ...from('prod'));
  await project.synth();
  return project;
}

it.each([
  ['snapshot', {}],
  ['synth', {}],
  ['snapshot', { manifests: null }],
  ['synth', { snapshots: null }],
])('%s refuses the state of another cluster and writes nothing, after %j', async (command, files) => {
  const project = (await knowingProd()).write(files);
  const before = project.files('.');
  expect(await project.trueup(command, ...from('staging'))).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/another cluster.*--rebuilt/),
  });
  expect(project.files('.')).toEqual(before);
});

it('takes a rebuilt cluster once it is told, names the files that leave, and then refuses the old one', async () => {
  const project = await knowingProd();
  await project.succeed('snapshot', '--rebuilt', ...from('staging'));
  await project.succeed('snapshot', ...from('staging'));
  for (const format of ['text', 'markdown'])
    expect((await project.succeed('plan', `--format=${format}`)).stdout).toContain(
      'apply/default/workloads/statefulset_db.yaml',
    );
  await project.synth();
  expect((await project.trueup('snapshot', ...from('prod'))).code).toBe(2);
});

it('warns of a state that does not say which cluster it is of, and goes on knowing the cluster', async () => {
  const project = await knowingProd();
  expect((await project.succeed('synth', '--check', ...from('unnamed'))).stderr).toContain(
    'lacks the Namespace kube-system',
  );
});

it('refuses exports of two clusters as one state', async () => {
  const project = await knowingProd();
  expect((await project.trueup('plan', '--state=staging.json', ...from('prod'))).stderr).toContain(
    'is of two clusters',
  );
});
