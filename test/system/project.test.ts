import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { editorSchemas } from '../../src/commands/project/editor-schemas.js';
import { readKubernetesYaml } from '../../src/core/kube/read-yaml.js';
import { configMap, database, resource } from '../../src/engine/testing/index.js';
import { guardObjects } from '../../src/output/files/guard.js';
import { CATALOG } from '../../src/policy/presets/catalog.js';
import { commandReference } from '../support/command-reference.ts';
import { blocksOf, exampleUnder } from '../support/docs.ts';
import { example } from '../support/example.ts';
import { arango, kubeblocks, mounting, mysqlStatefulSet, tidbClaim, tidbCluster } from '../support/operators.ts';
import { CONTAINERS, reasonsOf } from '../support/policies.ts';
import { withoutPrograms } from '../support/programs.ts';
import { BIN, ROOT } from '../support/project.ts';

const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  'SECURITY.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const runNode = (project, ...args) =>
  execFileSync(process.execPath, args, { cwd: project.directory, env: project.env, encoding: 'utf8', stdio: 'pipe' });

describe('the example', () => {
  it('says without helm and kustomize what it cannot prove, and leaves all as it is', async () => {
    const project = withoutPrograms(example());
    expect(runNode(project, BIN, 'synth', '--check')).toBe('The output is up to date.\n');
    const { changes, held } = await project.plan();
    expect(new Set(changes.map(({ object, route }) => `${object.kind} ${route}`))).toEqual(
      new Set([
        'PersistentVolume overlay',
        'Pod overlay',
        ...['overlay', 'adopt', 'source'].map((route) => `StatefulSet ${route}`),
      ]),
    );
    expect(reasonsOf({ held })).toEqual({
      'eu-events': 'not-rendered',
      metrics: 'helm-release',
      reports: 'not-rendered',
    });
  });

  it('gives the same manifests through cdk8s synth', () => {
    const project = example();
    for (const path of ['cdk8s.yaml', 'scripts']) cpSync(join(ROOT, path), project.path(path), { recursive: true });
    runNode(project, join(ROOT, 'node_modules/cdk8s-cli/bin/cdk8s'), 'synth', '--no-check-upgrade');
    expect(new Set(readKubernetesYaml(project.read('cdk8s.out/prod.k8s.yaml')))).toEqual(
      new Set([...Object.values(project.manifests()), ...guardObjects(undefined)]),
    );
  });
});

describe('the schemas for editors', () => {
  it.each(Object.entries(editorSchemas()))('%s is current', async (name, schema) => {
    await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(`../../schemas/${name}.json`);
  });

  it.each([
    ['policies', 'policies/databases.yaml', 'container:'],
    ['settings', 'trueup.yaml', 'namespaces:'],
  ])('%s takes %s, and no typo in it', (name, file, key) => {
    const validate = new Ajv({ strict: false }).compile(JSON.parse(read(`schemas/${name}.json`)));
    expect([read(file), read(file).replace(key, `x${key}`)].map((text) => validate(parse(text)))).toEqual([
      true,
      false,
    ]);
  });
});

describe('the docs', () => {
  const blocks = PAGES.flatMap((page) => blocksOf(page).map((block) => ({ page, ...block })));
  const blocksWith = (language, pattern) =>
    blocks.filter((block) => block.language === language && pattern.test(block.text));
  const state = [
    database('orders', {
      namespace: 'shop',
      labels: { tier: 'database' },
      containers: CONTAINERS,
      podSpec: mounting('settings'),
    }),
    configMap('settings', {}, { namespace: 'shop' }),
    resource('v1', 'Namespace', 'shop', {}, { namespace: '', labels: { cache: 'wanted' } }),
    resource('v1', 'Service', 'orders', { spec: {} }),
    resource('policy/v1', 'PodDisruptionBudget', 'other', { spec: { selector: { matchLabels: { app: 'other' } } } }),
    resource('storage.k8s.io/v1', 'StorageClass', 'standard', { allowVolumeExpansion: true }, { namespace: '' }),
    [
      tidbCluster('basic'),
      tidbClaim('data', 'basic'),
      { ...tidbClaim('new', 'basic')[0], status: { phase: 'Pending' } },
    ],
    [mysqlStatefulSet(), Object.values(kubeblocks()), Object.values(arango())],
  ];

  it.each(CATALOG.map(({ ruleName }) => ruleName))('have an example of %s', (name) => {
    expect(
      exampleUnder(/^(tidb|mysql|kubeblocks|arango)/.test(name) ? 'docs/presets.md' : 'docs/rules.md', name),
    ).toContain(`rule: ${name}\n`);
  });

  it.each([...blocksWith('yaml', /^- name: /m), ...blocksWith('ts', /export default/)])(
    '$page: the policy under "$heading" has an effect',
    async ({ language, text }) => {
      const plan = await example()
        .write({
          'trueup.yaml': null,
          snapshots: null,
          manifests: null,
          policies: null,
          [`policies/example.${language}`]: text,
        })
        .state(state)
        .plan();
      expect(plan.notEvaluated).toEqual([]);
      expect(plan.changes.length + plan.findings.length).toBeGreaterThan(0);
    },
  );

  it.each(blocksWith('yaml', /^(sources|repositories|gitops|rollout|exceptions|takeOver|clusters|nodePools):/m))(
    '$page: the settings under "$heading" are taken',
    async ({ text }) => {
      await example().write({ 'trueup.yaml': text }).succeed('plan');
    },
  );

  it.each(blocksWith('ts', /^(?![\s\S]*export default)/))('$page: the program under "$heading" runs', ({ text }) => {
    const project = example().write({ policies: null, 'example.test.js': text });
    const isTest = text.includes('trueup/testing');
    const output = runNode(project, ...(isTest ? ['node_modules/vitest/vitest.mjs', 'run'] : []), 'example.test.js');
    expect(output + Object.keys(project.files('dist'))).toMatch(/2 passed|isMet: true|prod.k8s.yaml/);
  });

  const commands = blocksWith('sh', /trueup /).flatMap(({ text }) =>
    [...text.matchAll(/^(?:npx --no )?trueup (.*?) *(?:#.*)?$/gm)].map(([, line]) => line),
  );
  it.each(commands)('trueup %s runs, or lacks only a cluster', async (line) => {
    const project = example().write({ 'export.json': state.flat(9) });
    project.env.PATH = project.directory;
    const { code, stderr } = await project.trueup(...line.split(' '));
    expect(
      code < 2 ||
        stderr
          .trimEnd()
          .split('\n')
          .every((error) => error.includes('kubectl is not installed')),
      stderr,
    ).toBe(true);
  });

  it('have the current help of every command', async () => {
    await expect(commandReference()).toMatchFileSnapshot('../../docs/commands.md');
  });

  it('say what to do about every hold reason', () => {
    const [type] = /type HoldReason =[^;]+/.exec(read('src/core/plan/plan.ts'));
    const explained = read('docs/holds.md').match(/(?<=^\| (`[\w-]+`, )?`)[\w-]+/gm);
    expect(new Set(explained)).toEqual(new Set([...type.match(/(?<=\| ')[\w-]+/g), 'reason']));
  });

  it("show an overlay of the example's output", () => {
    const { metadata, ...manifest } = example().manifest('orders');
    const { name, namespace } = metadata;
    expect(parse(exampleUnder('docs/concepts.md', 'An object in no repository'))).toEqual({
      ...manifest,
      metadata: { name, namespace },
    });
  });

  it.each(PAGES)('%s links only to what exists', (page) => {
    const anchorsOf = (path) =>
      [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    const broken = [...read(page).matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)].filter(([, file, anchor]) => {
      const path = file ? join(dirname(page), file) : page;
      return !existsSync(join(ROOT, path)) || (anchor && !anchorsOf(path).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});
