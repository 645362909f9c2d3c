import { describe, expect, it } from 'vitest';
import { database } from '../../src/engine/testing/index.js';
import { agent, CONTAINERS, retain } from '../support/policies.ts';
import { newProject } from '../support/project.ts';

const state = [database('a', { replicas: 1, containers: CONTAINERS }), database('b', { replicas: 0 })];

async function errorsFor(files, ...flags) {
  const project = newProject().state(state).policies(retain());
  await project.synth();
  const output = project.files();
  const { code, stdout, stderr } = await project.write(files).trueup('synth', ...flags);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(project.files()).toEqual({
    ...output,
    ...Object.fromEntries(
      Object.entries(files).flatMap(([file, text]) => (file.startsWith('manifests/') ? [[file.slice(10), text]] : [])),
    ),
  });
  return stderr
    .trimEnd()
    .split('\n')
    .map((line) => line.replace(/^error: /, ''));
}

it('tells the problems of settings, policies and state at once, each with its place', async () => {
  const errors = await errorsFor({
    'trueup.yaml': 'gitops:\n  controler: flux\nexceptions:\n  - policy: retain\n',
    'policies/policies.yaml':
      '- name: a\n  rule: reclaimPolicy\n  polcy: Retain\n  match: { labels: "a in b" }\n- name: b\n  rule: toleration\n',
    'policies/typed.ts':
      "import { containerImage } from 'trueup';\n\nexport default [\n  containerImage({ name: 'c', contianer: 'x', tag: '1' }),\n];\n",
    'snapshots/prod.json': '{"items": [\n',
  });
  expect(errors).toEqual([
    'trueup.yaml:2: gitops.controler is not a known key; did you mean "controller"?',
    'trueup.yaml:4: exceptions[0].reason is missing',
    'policies/policies.yaml:1: policy a: policy is missing',
    'policies/policies.yaml:3: policy a: polcy is not a known key; did you mean "policy"?',
    expect.stringMatching(/^policies\/policies.yaml:4: policy a: match.labels is not a selector: cannot read "a in b"/),
    'policies/policies.yaml:6: policy b: rule "toleration" is not known; did you mean "tolerations"?',
    'policies/typed.ts:4: policy c: container is missing',
    'policies/typed.ts:4: policy c: contianer is not a known key; did you mean "container"?',
    'snapshots/prod.json:2: ends in the middle of its JSON, so it was cut short; export it again',
  ]);
});

it('tells once of a policy that throws, with its line and its objects', async () => {
  const policy =
    "export default {\n  name: 'own',\n  match: { kinds: ['StatefulSet'] },\n  correct(draft: any) {\n    draft.spec.absent.field = 1;\n  },\n};\n";
  expect(await errorsFor({ 'policies/own.ts': policy })).toEqual([
    "policies/own.ts:5: policy own failed on StatefulSet/default/a and 1 other: Cannot set properties of undefined (setting 'field')",
  ]);
});

const yamlPolicy = (policy) => ({ 'policies/policies.yaml': [policy] });

it.each([
  [{ 'policies/broken.ts': '\nexport default {;' }, /^policies\/broken.ts:2: cannot be loaded/],
  [{ 'policies/throws.js': "\nthrow new Error('no');" }, /^policies\/throws.js:2: cannot be loaded: no$/],
  [{ 'policies/helper.ts': 'export const a = 1;' }, /must export a policy.*helper module with _/],
  [{ 'policies/own.ts': "export default { name: 'own', correct() {} };" }, /match.kinds is missing/],
  [{ 'policies/policies.yaml': '- name: a\n\trule: b\n' }, /^policies\/policies.yaml:\d: is indented with a tab/],
  [{ 'policies/policies.yaml': '- name:\u00a0a\n  rule: b\n' }, /has a no-break space/],
  [{ 'policies/policies.yaml': '- name: a\n  match: { names: [*] }\n' }, /^policies\/policies.yaml/],
  [{ 'policies/twin.yaml': [retain()] }, /the name is taken by the policy at policies\/policies.yaml:1/],
  [yamlPolicy(retain({ policy: 'retain' })), /policy must be Retain, Delete or Recycle/],
  [yamlPolicy(retain({ match: null })), /match is empty, but must be a map/],
  [yamlPolicy(agent('2', { match: { kinds: ['statefulsets'] } })), /did you mean "StatefulSet"/],
  [yamlPolicy(agent('2', { match: { kinds: ['Service'] } })), /must be StatefulSet, Deployment, DaemonSet or CronJob/],
  [yamlPolicy(agent('2', { match: { exclude: { namespaces: 'a, b' } } })), /must be one name/],
  [yamlPolicy(agent('2', { image: 'a:1' })), /give either image or tag/],
  [
    yamlPolicy({ name: 't', rule: 'tolerations', add: [{ key: 'a', operator: 'Exists', value: 'b' }] }),
    /takes no value/,
  ],
  [
    { 'trueup.yaml': 'gitops: { repoURL: "https://x:hunter2@git.example.com/a" }' },
    /^(?!.*hunter2).*must not hold a login/,
  ],
  [{ 'trueup.yaml': 'exceptions: [{ policy: retain, reason: x, until: 2027-02-30 }]' }, /is not a day of the calendar/],
  [
    { 'trueup.yaml': 'exceptions: [{ policy: retain, reason: x, until: 01/02/2027 }]' },
    /must be a date written as YYYY-MM-DD/,
  ],
  [{ 'manifests/prod/record/shop/pod_a.json': '<<<<<<< HEAD' }, /pod_a.json: is damaged/],
  [{ 'manifests/prod/record.json': '<<<<<<< HEAD' }, /record.json: is damaged/],
  [{ 'manifests/prod/record.json': '{"format": "trueup/record", "version": 3}' }, /newer trueup/],
  [{ 'trueup.yaml': 'folders: { policies: polices }' }, /^polices: does not exist/],
  [
    { 'policies/policies.yaml': '- { name: a, rule: storageRisks, match: { labels: a=b,c=d } }' },
    /rest of a value with a comma, quote/,
  ],
  [{ 'policies/policies.yaml': '- name: a\n  match:\n    labels: !tier a=b\n' }, /:3: .*quote text that starts with !/],
  [yamlPolicy(agent('2', { match: { exclude: { kinds: ['StatefullSet'] } } })), /did you mean "StatefulSet"/],
  [{ snapshots: null }, /has no cluster/],
])('refuses %j', async (files, message) => {
  expect((await errorsFor(files))[0]).toMatch(message);
});

it.each([
  [['--chek'], /unknown option '--chek'/],
  [['--base', 'absent'], /--base absent: is not a commit/],
  [['--base', ''], /It is empty/],
  [['--cluster', 'prd'], /did you mean "prod"/],
  [['--cluster', '../up', '--state', 'snapshots/prod.json'], /--cluster: must be a name/],
  [['--policies', 'absent'], /absent: does not exist/],
  [['--state', 'snapshots/prod.json', '--live'], /give one source/],
])('refuses the flags %j', async (flags, message) => {
  expect((await errorsFor({}, ...flags))[0]).toMatch(message);
});

it('takes a CommonJS module', async () => {
  const policy =
    "module.exports = [{ name: 'own', match: { kinds: ['StatefulSet'] }, correct({ spec }) { spec.minReadySeconds = 5; } }];";
  expect((await newProject({ 'policies/own.js': policy }).state(state).plan()).changes).toHaveLength(2);
});

it('warns of a policy that selects nothing', async () => {
  const { stderr } = await newProject()
    .state(state)
    .policies(retain({ match: { names: ['absent'] } }))
    .synth();
  expect(stderr).toBe('warning: policies/policies.yaml:1: policy retain selects nothing; check its match\n');
});

describe('a policy file as people type it', () => {
  const CLEAN =
    '- name: a\n  rule: containerImage\n  container: agent\n  tag: "2.10"\n  allowDelete: true\n  match: { namespaces: [default] }\n  labels: { v: "2.0", ok: "true" }\n';
  const outputFor = async (text) => {
    const project = newProject({ 'policies/a.yaml': text }).state(state);
    await project.synth();
    return project.files();
  };
  it.each([
    ['bare numbers and booleans', CLEAN.replaceAll('"', '')],
    ['a comment, and CR for a line end', `# mine\n${CLEAN}`.replaceAll('\n', '\r')],
    ['a bare number that is merged in', CLEAN.replace('tag: "2.10"', '<<: { tag: 2.10 }')],
    ['yes for true', CLEAN.replace('allowDelete: true', 'allowDelete: yes')],
    ['one name for a list', CLEAN.replace('[default]', 'default')],
    ['one policy alone, among empty documents', `---\n${CLEAN.replace(/^../gm, '')}---\n# more later\n`],
    ['UTF-16 with CRLF', Buffer.from(`\ufeff${CLEAN.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ])('with %s means the same', async (_, text) => {
    expect(await outputFor(text)).toEqual(await outputFor(CLEAN));
  });
});
