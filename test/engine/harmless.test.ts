import { expect, it } from 'vitest';
import { statefulSet } from '../../src/engine/testing/index.js';
import { scripted } from '../support/gitops.ts';
import { agent, CONTAINERS, podSpecOf, reasonsOf } from '../support/policies.ts';
import { listOf, newProject } from '../support/project.ts';
import { edited, synced } from '../support/sync.ts';

const db = statefulSet('db', { containers: CONTAINERS });
const env = (name, value) => `pod.containers[0].env = [{ name: '${name}', value: ${value} }];`;
const snapshot = (project, state) =>
  project.write({ 'raw.json': listOf(state) }).succeed('snapshot', '--state=raw.json', '--cluster=prod');

it.each([
  "object.spec.template.metadata.annotations = { 'checksum/secret': '5d41402abc4b2a76' };",
  "pod.containers[0].args = ['--password-history=5', '--token', 'none-needed'];",
  `pod.containers[0].command = ['sh', '-c', 'PGPASSWORD="$(< /run/login)" psql'];`,
  env('DB_SECRET_ARN', "'arn:aws:secretsmanager:eu-west-1:123456789012:secret:db'"),
  env('DB_PASSWORD', "'vault:secret/data/db#password'"),
  env('AUTH_TOKEN', "'disabled-for-now'"),
])('delivers what a policy spells out, settles, and keeps it after the policy: %s', async (body) => {
  const project = newProject(scripted('harmless', body));
  await snapshot(project, db);
  await project.synth();
  expect(await project.plan()).toMatchObject({ changes: [{ status: 'pending' }], held: [] });

  await snapshot(project, synced(project, db));
  expect(await project.plan()).toMatchObject({ changes: [], held: [] });
  await snapshot(project.write({ policies: null }).policies(agent()), synced(project, db));
  expect(await project.plan()).toMatchObject({ changes: [{ fields: [{ policy: 'agent' }] }], held: [] });
});

it('holds a credential that a policy takes from elsewhere', async () => {
  const project = newProject({
    ...scripted(
      'leak',
      env('DB_PASSWORD', "process.getBuiltinModule('fs').readFileSync(import.meta.dirname + '/login.txt', 'utf8')"),
    ),
    'policies/login.txt': 'hunter2',
  });
  expect(reasonsOf(await project.state(db).plan())).toEqual({ db: 'credential' });
});

it('goes on hiding a password that a policy has only as a word of something else', async () => {
  const live = edited(db, (copy) =>
    Object.assign(podSpecOf(copy).containers[0], { env: [{ name: 'DB_PASSWORD', value: 'postgres' }] }),
  );
  const project = newProject(
    scripted('reader', "if (pod.containers[0].image !== 'postgres') context.report(pod.containers[0].env[0].value);"),
  );
  expect((await project.state(live).plan()).findings).toMatchObject([{ message: '<redacted by trueup>' }]);
});
