import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, it } from 'vitest';
import * as traits from '../../src/core/kube/controllers.js';
import { CONTROLLERS, DECLARING_KINDS } from '../../src/deliver/controllers/catalog.js';
import { TOOLS } from '../../src/deliver/git/tools/catalog.js';
import * as trueup from '../../src/index.js';
import CATALOG from '../../src/policy/catalog.js';
import { ROOT } from '../support/project.js';

const { APPLIERS, CONTROLLER_TRAITS } = traits;

/** A folder imports only itself and those before it. */
const ORDER = ['core', 'cluster', 'rehearsal', 'memory', 'policy', 'deliver', 'engine', 'output', 'commands'];

const foldersIn = (path) =>
  readdirSync(join(ROOT, path), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name)
    .sort();

const sources = new Map(
  readdirSync(join(ROOT, 'src'), { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => [file.replaceAll('\\', '/'), readFileSync(join(ROOT, 'src', file), 'utf8')]),
);

/** Imports of types count too. */
const imports = new Map(
  [...sources].map(([file, text]) => [
    file,
    [...text.matchAll(/(?:from |import\()'(\.[^']+)\.js'/g)]
      .map(([, path]) => posix.join(posix.dirname(file), `${path}.ts`))
      .filter((target) => sources.has(target)),
  ]),
);

const importsWhere = (isWrong) =>
  [...imports].flatMap(([file, targets]) =>
    targets.filter((target) => isWrong(file, target)).map((target) => `${file} imports ${target}`),
  );

it('src/ has the known folders, and test/ has the same', () => {
  expect(foldersIn('src')).toEqual(ORDER.toSorted());
  expect(foldersIn('test')).toEqual([...ORDER, 'support', 'system'].sort());
});

it('the imports are found', () => {
  expect(imports.get('index.ts')).toContain('policy/api.ts');
});

it('imports point one way', () => {
  const rankOf = (file) => (file.includes('/') ? ORDER.indexOf(file.split('/')[0]) : ORDER.length);
  expect(importsWhere((file, target) => rankOf(target) > rankOf(file))).toEqual([]);
});

it('no files import each other in a circle', () => {
  const done = new Set();
  const circlesFrom = (file, trail) => {
    if (trail.includes(file)) return [[...trail.slice(trail.indexOf(file)), file].join(' > ')];
    if (done.has(file)) return [];
    done.add(file);
    return imports.get(file).flatMap((target) => circlesFrom(target, [...trail, file]));
  };
  expect([...imports.keys()].flatMap((file) => circlesFrom(file, []))).toEqual([]);
});

it('rules, presets and checks use only what the package exports', () => {
  const isRule = (file) => /^policy\/(rules|presets|checks)\//.test(file);
  expect(importsWhere((file, target) => isRule(file) && !isRule(target) && target !== 'policy/api.ts')).toEqual([]);
});

it('no two types have the same name', () => {
  const names = [...sources.values()].flatMap((text) =>
    [...text.matchAll(/^export (?:interface|type|class) (\w+)/gm)].map(([, name]) => name),
  );
  expect(names).toContain('Route');
  expect(names.filter((name, i) => names.indexOf(name) !== i)).toEqual([]);
});

it('only the routes compare the name of a route', () => {
  // The others read the annotation as it is stored: for an old release, or as a user's own rule would.
  const mayCompare =
    /^(core\/plan\/routes\.ts|deliver\/(git|manifest)\/|memory\/annotations\.ts|commands\/migrations\/|policy\/rules\/)/;
  const comparing = [...sources]
    .filter(([, text]) => /[!=]== '(overlay|adopt|create|patch|source)'/.test(text))
    .map(([file]) => file);
  expect(comparing).toContain('core/plan/routes.ts');
  expect(comparing.filter((file) => !mayCompare.test(file))).toEqual([]);
});

const controllerFolderOf = (file) => /^deliver\/controllers\/([^/]+)\//.exec(file)?.[1];

it('each controller has a folder, which only the generated list imports', () => {
  expect(foldersIn('src/deliver/controllers')).toEqual(CONTROLLERS.map(({ name }) => name).sort());
  const isFromOutside = (file, target) =>
    controllerFolderOf(target) && controllerFolderOf(target) !== controllerFolderOf(file);
  expect(importsWhere(isFromOutside)).toEqual(
    CONTROLLERS.map(
      ({ name }) => `deliver/controllers/list.ts imports deliver/controllers/${name}/controller.ts`,
    ).sort(),
  );
});

it('the catalog has the controllers that are described, in their order', () => {
  expect(CONTROLLERS.map(({ name }) => name)).toEqual(CONTROLLER_TRAITS.map(({ name }) => name));
});

const withoutComments = (text) => text.replace(/^\s*(\/\*\*[\s\S]*?\*\/|\/\/.*)$/gm, '');

const filesNaming = (pattern) =>
  [...sources].filter(([, text]) => pattern.test(withoutComments(text))).map(([file]) => file);

it("only a controller's folder and its traits name the controller, its programs, its kinds of app or their groups", () => {
  const quoted = [...CONTROLLERS.map(({ name }) => name), ...DECLARING_KINDS.map((kind) => kind.split('.')[0])];
  const words = [
    ...DECLARING_KINDS.map((kind) => kind.split('.').at(-2)),
    ...APPLIERS.map(({ name }) => name),
    ...CONTROLLERS.map(({ namespace }) => namespace),
    ...Object.entries(traits).flatMap(([constant, value]) => (CONTROLLER_TRAITS.includes(value) ? constant : [])),
  ];
  const files = filesNaming(new RegExp(`'(${quoted.join('|')})'|\\b(${words.join('|')})(\\b|_)`));
  expect(files.filter((file) => !controllerFolderOf(file)).sort()).toEqual([
    'core/kube/controllers.ts',
    'deliver/controllers/list.ts',
    // Kustomize also reads a file that is called Kustomization.
    'deliver/git/tools/kustomize/kustomization.ts',
  ]);
});

const toolFolderOf = (file) => /^deliver\/git\/tools\/([^/]+)\//.exec(file)?.[1];

it('each tool has a folder, and apps are found through the catalog of tools alone', () => {
  const folders = foldersIn('src/deliver/git/tools');
  expect(
    imports
      .get('deliver/git/tools/catalog.ts')
      .flatMap((file) => toolFolderOf(file) ?? [])
      .sort(),
  ).toEqual(folders);
  expect(TOOLS).toHaveLength(folders.length);
  expect(importsWhere((file, target) => file.startsWith('deliver/git/apps/') && toolFolderOf(target))).toEqual([]);
  const markers = TOOLS.flatMap(({ markers }) => markers).filter((name) => name.includes('.'));
  const naming = filesNaming(new RegExp(markers.join('|')));
  expect(naming.filter((file) => !toolFolderOf(file) && !controllerFolderOf(file))).toEqual([]);
});

it('the package exports every rule that YAML can name', () => {
  expect(CATALOG.length).toBeGreaterThan(10);
  expect(CATALOG.filter((rule) => !Object.values(trueup).includes(rule)).map(({ ruleName }) => ruleName)).toEqual([]);
});
