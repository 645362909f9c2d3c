import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { database, resource } from '../../src/engine/testing/index.js';
import { loadedFiles } from '../support/loading.ts';
import { BIN, newProject, ROOT } from '../support/project.ts';

const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const ALWAYS = ['@exodus/bytes', 'commander', 'fastest-levenshtein', 'klona'];
const TO_WRITE = ['cdk8s', 'constructs', 'proper-lockfile', 'yaml'];

const FIELDS = {
  name: 'pull',
  rule: 'fields',
  set: { 'spec.template.spec.containers[*]': { imagePullPolicy: 'Always', resources: { limits: { cpu: '1' } } } },
};
const BUDGET = { name: 'budget', rule: 'disruptionBudget', maxUnavailable: 1 };
const OWN_POLICY = `
import { defineOperator, definePolicy } from 'trueup';
export default [
  definePolicy({ name: 'own', match: { kinds: ['StatefulSet'] }, correct() {} }),
  defineOperator({ name: 'own', kind: 'Own.example.com', components: [{ at: 'spec', children: { kind: 'Pod', labels: { a: 'b' } } }] }),
];`;
const OWN_RULE = `
import { defineRule } from 'trueup';
const rule = defineRule({ name: 'own', kinds: ['Pod'], options: { size: { type: 'integer' } }, behaviour: () => ({ correct() {} }) });
export default rule({ name: 'own', size: 1 });`;

/** ajv counts only with its compiler: compiled schemas use a helper of it too. */
function librariesOf(args, files) {
  const project = newProject({
    'trueup.yaml': { gitops: { repoURL: 'https://git.example.com/platform.git' } },
    ...files,
  });
  project.state(database('db'), resource('policy/v1', 'PodDisruptionBudget', 'other', { spec: {} }));
  const loaded = loadedFiles(project, BIN, ...args).filter((file) => !file.includes('/ajv/dist/runtime/'));
  return Object.keys(dependencies).filter((name) => loaded.some((file) => file.includes(`/node_modules/${name}/`)));
}

it.each([
  ['--help', 'nothing', {}, []],
  ['pvcs status', 'nothing', {}, ['yaml']],
  ['plan', 'a built-in rule', { 'policies/p.yaml': [FIELDS] }, ['yaml']],
  ['synth', 'a built-in rule', { 'policies/p.yaml': [FIELDS] }, TO_WRITE],
  ['plan', 'a rule that creates', { 'policies/p.yaml': [BUDGET] }, ['cdk8s', 'cdk8s-plus-27', 'constructs', 'yaml']],
  ['plan', 'a policy of your own', { 'policies/p.js': OWN_POLICY }, ['cdk8s', 'constructs', 'jiti', 'yaml']],
  [
    'plan',
    'a rule of your own',
    { 'policies/p.js': OWN_RULE },
    ['ajv', 'ajv-formats', 'cdk8s', 'constructs', 'jiti', 'yaml'],
  ],
])('trueup %s with %s loads only the libraries that it needs', (line, _, files, needed) => {
  expect(librariesOf(line.split(' '), files)).toEqual([...ALWAYS, ...needed].sort());
});

it('loads each library from its own package, and declares those and no others', () => {
  const files = readdirSync(join(ROOT, 'dist'), { recursive: true }).filter((file) => /\.(js|d\.ts)$/.test(file));
  const code = files.map((file) => readFileSync(join(ROOT, 'dist', file), 'utf8')).join('\n');
  const imports = code.matchAll(
    /(?:^(?:import|export) .* from |\b(?:import|require(?:\$\d+)?)\()["']((?:@[\w-]+\/)?[\w-]+)["'/]/gm,
  );
  expect(new Set([...imports].map(([, name]) => name))).toEqual(
    new Set(Object.keys({ ...dependencies, ...peerDependencies })),
  );
});
