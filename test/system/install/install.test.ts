import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { resource, statefulSet } from '../../../src/engine/testing/index.js';
import { loadedFiles } from '../../support/loading.ts';
import { newProject, ROOT } from '../../support/project.ts';

// Without what `npm run` has set for this package, but with the user's own npm settings.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_registry)|VITEST)/.test(name)),
);
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env: { ...env, NO_COLOR: '1' }, encoding: 'utf8', stdio: 'pipe' });

/** The working tree as a repository of its own, so that what is not committed yet is tried too. */
function repository() {
  const copy = newProject();
  const files = run(ROOT, 'git', 'ls-files', '--cached', '--others', '--exclude-standard').trimEnd().split('\n');
  for (const file of files.filter((path) => existsSync(join(ROOT, path)))) cpSync(join(ROOT, file), copy.path(file));
  copy.commit();
  return copy.directory;
}

const CDK8S_POLICY = `
import { ConfigMap } from 'cdk8s-plus-27';
import { disruptionBudget, ensure } from 'trueup';

export default [
  disruptionBudget({ name: 'budget', maxUnavailable: 1 }),
  ensure({
    name: 'greeting',
    reads: ['ConfigMap'],
    build: (chart) => void new ConfigMap(chart, 'greeting', { metadata: { name: 'greeting', namespace: 'shop' } }),
  }),
];
`;

/** The user's policy, a built-in rule and the output all use cdk8s, and get the same copy. */
function expectOneCdk8s(project) {
  const installed = Object.keys(JSON.parse(project.read('package-lock.json')).packages);
  expect(installed.filter((path) => /\/(cdk8s|constructs)$/.test(path))).toEqual([
    'node_modules/cdk8s',
    'node_modules/constructs',
  ]);

  const others = [
    resource('v1', 'ConfigMap', 'other', {}),
    resource('policy/v1', 'PodDisruptionBudget', 'other', { spec: {} }),
  ];
  project.state(statefulSet('db'), others).write({ 'other/cdk8s.ts': CDK8S_POLICY });
  const bin = project.path('node_modules/trueup/dist/bin.js');
  const loaded = loadedFiles(project, bin, 'synth', '--cluster=prod', '--policies=other');
  expect(
    Object.values(project.manifests())
      .map(({ kind }) => kind)
      .sort(),
  ).toEqual(['ConfigMap', 'PodDisruptionBudget']);
  expect(loaded.filter((file) => readFileSync(file, 'utf8').includes('"cdk8s.ApiObject"'))).toEqual([
    project.path('node_modules/cdk8s/lib/api-object.js'),
  ]);
}

it.each([
  ['a tarball', (folder) => join(folder, run(ROOT, 'npm', 'pack', '--silent', `--pack-destination=${folder}`).trim())],
  ['a Git URL', () => `git+file://${repository()}`],
])('works when installed from %s into an empty folder', (_, source) => {
  const project = newProject({ 'package.json': {} });
  const inProject = (...command) => run(project.directory, ...command);
  inProject('npm', 'install', '--save-dev', source(newProject().directory), 'vitest@4', 'typescript');

  inProject('npx', '--no', 'trueup', 'init');
  expect(inProject('npx', '--no', 'trueup', 'synth')).toContain('sample: 3 changes');
  expect(inProject('npx', '--no', 'trueup', 'synth', '--check')).toBe('The output is up to date.\n');
  expect(inProject('npx', '--no', 'vitest', 'run')).toMatch(/Tests +3 passed/);

  inProject('npx', '--no', 'tsc');
  expectOneCdk8s(project);
  project.write({
    'policies/time-to-flush.ts': project.read('policies/time-to-flush.ts').replace('template.spec', 'template.spek'),
  });
  expect(() => inProject('npx', '--no', 'tsc')).toThrow(
    expect.objectContaining({ stdout: expect.stringContaining("'spek' does not exist") }),
  );
});
