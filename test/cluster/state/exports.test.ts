import { truncateSync } from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { describe, expect, it } from 'vitest';
import { readExports } from '../../../src/cluster/state/read-exports.js';
import { writeKubernetesYaml as yaml } from '../../../src/core/kube/write-yaml.js';
import { configMap, database, pod } from '../../../src/engine/testing/index.js';
import { agent, CONTAINERS, retain, tolerate } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { edited } from '../../support/sync.ts';

const objects = [
  ...database('db', { replicas: 1, containers: CONTAINERS, annotations: { note: 'é } ], "😀' } }),
  pod('bare'),
];
const json = (value) => `${JSON.stringify(value, null, 4)}\n`;
const kubectlYaml = (value) => yaml(value, { indentSeq: false });
const utf16 = (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
const typedLists = objects.map(({ apiVersion, kind, ...item }) => ({ apiVersion, items: [item], kind: `${kind}List` }));
const WARNING =
  'Warning: v1 Endpoints is deprecated: use "EndpointSlice"\nW0105 09:00:00.123456   42 loader.go:1] slow\n';

function tar(files) {
  const archive = pack();
  for (const [name, text] of files) archive.entry({ name }, text);
  archive.finalize();
  return buffer(archive);
}

const velero = async () =>
  gzipSync(
    await tar([
      ['metadata/version', '1.1.0'],
      ['../../outside.txt', 'never unpacked'],
      ...objects.flatMap((object, i) => [
        [`resources/kind${i}/namespaces/default/a.json`, JSON.stringify(object)],
        [`resources/kind${i}/v1-preferredversion/namespaces/default/a.json`, JSON.stringify(object)],
        [`resources/kind${i}/v1beta1/namespaces/default/a.json`, JSON.stringify({ ...object, older: true })],
      ]),
    ]),
  );

const projectWith = (files) => newProject(files).policies(retain(), agent(), tolerate());

async function outputOf(files) {
  const project = projectWith(files);
  await project.synth('--state', Object.keys(files)[0].split('/')[0]);
  return project.files();
}

it.each([
  ['YAML', () => kubectlYaml(listOf(objects))],
  ['another order', () => json(listOf(objects.toReversed()))],
  ['a JSON array', () => json(objects)],
  ['JSON lines', () => objects.map((object) => `${JSON.stringify(object)}\n`).join('')],
  ['typed lists, appended', () => typedLists.map((list) => JSON.stringify(list)).join('')],
  ['many documents', () => `# saved\n---\n${objects.map((object) => yaml(object)).join('---\n')}---\n`],
  ['YAML exports, appended', () => objects.map((object) => WARNING + kubectlYaml(listOf(object))).join('')],
  ['JSON and YAML, appended', () => objects.map((object, i) => (i % 2 ? kubectlYaml : json)(listOf(object))).join('')],
  ['each object twice', () => json(listOf(objects, objects))],
  ['warnings above JSON', () => `${WARNING}\n${json(listOf(objects))}${WARNING}`],
  ['a coloured warning', () => `\u001b[33;1mWarning:\u001b[0m old\n${json(listOf(objects))}`],
  ['a byte order mark', () => `\ufeff${json(listOf(objects))}`],
  ["PowerShell's JSON", () => utf16(json(listOf(objects)))],
  ["PowerShell's YAML, big-endian", () => utf16(WARNING + kubectlYaml(listOf(objects))).swap16()],
  ['gzip', () => gzipSync(json(listOf(objects)))],
  ['a Velero backup', velero],
])('%s gives the same output', async (_, content) => {
  expect(await outputOf({ export: await content() })).toEqual(await outputOf({ export: json(listOf(objects)) }));
});

it('passes over the other files of a dump folder', async () => {
  const dump = Object.fromEntries(typedLists.map((list, i) => [`dump/default/${i}.json`, list]));
  const others = {
    'dump/default/bare/logs.txt': '{ not json',
    'dump/version.json': { major: '1' },
    'dump/.DS_Store': '\0',
  };
  expect(await outputOf({ ...dump, ...others })).toEqual(await outputOf({ export: json(listOf(objects)) }));
});

it('reads a long YAML list in batches, and knows the line of a fault in it', async () => {
  const data = { text: '- a\n- b\n', filler: 'x'.repeat(3000) };
  const maps = Array.from({ length: 100 }, (_, i) => configMap(`map-${i}`, data));
  const text = kubectlYaml(listOf(maps));
  const read = (content) => readExports(['-'], { stdin: Readable.from([Buffer.from(content)]) });
  expect((await read(text)).objects.map(({ metadata, data }) => [metadata.name, data])).toEqual(
    maps.map(({ metadata, data }) => [metadata.name, data]),
  );

  const line = text.split('\n').indexOf('    name: map-90') + 1;
  await expect(read(text.replace('name: map-90', 'name: a: b'))).rejects.toThrow(
    `standard input:${line}: cannot be read as YAML`,
  );
  await expect(read(`${text}kind: List\n`)).rejects.toThrow(
    `standard input:${text.split('\n').length}: cannot be read`,
  );
});

describe('a bad export', () => {
  const [asJson, asYaml] = [json(listOf(objects)), kubectlYaml(listOf(objects))];
  const laughs = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]\n`).join('');
  it.each([
    ['', /export: is empty/],
    [json(listOf()), /export: has no Kubernetes objects/],
    [asJson.slice(0, 900), /export:\d+: ends in the middle of its JSON/],
    [asYaml.slice(0, asYaml.lastIndexOf('- apiVersion')), /export:1: is a List without its end/],
    [asYaml.slice(0, asYaml.lastIndexOf('List') + 2), /export:1: is a List without its end/],
    [gzipSync(asJson).subarray(0, 300), /export: cannot be read, or was cut short/],
    [asJson.replace('"db"', 'hunter2'), /export:8: is not valid JSON here/],
    ['kind: Pod\npassword: *hunter2\n', /export:2: cannot be read as YAML/],
    [Buffer.from(asJson, 'latin1'), /export: is not UTF-8 text/],
    ['NAMESPACE   NAME   READY   AGE\nshop        db     3/3     9d\n', /export:1: is kubectl's table output.*-o json/],
    ['Name:               db\nNamespace:          shop\n', /export:1: is the output of kubectl describe/],
    [`${asJson}Error from server (Forbidden): persistentvolumes is forbidden\n`, /holds an error message from kubectl/],
    ['PK\u0003\u0004', /is packed with zip/],
    ['No resources found\n', /found no resources/],
    [
      json({ kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure' }),
      /is an error message from the API server/,
    ],
    [json({ ...listOf(objects), metadata: { continue: 'next' } }), /only one page/],
    ['colour: blue\n', /export:1: is not a Kubernetes object/],
    [json(listOf(objects, { name: 'x' })), /item 6 has no apiVersion, kind or metadata/],
    [json({ ...objects[0], spec: {} }), /StatefulSet\/default\/db has no containers/],
    [asJson.replace('"StatefulSet"', '"Statefulset"'), /has a kind that is not spelt as Kubernetes spells it/],
    [yaml(pod('a', { labels: { on: true } })), /on, whose value is not text/],
    [`{"items":${'['.repeat(5000)}`, /nested more than 200 levels/],
    [`a: ${'['.repeat(5000)}`, /cannot be read as YAML/],
    [`a0: &a0 [x]\n${laughs}`, /its aliases expand to over/],
    [gzipSync(Buffer.alloc(100 * 2 ** 20, ' ')), /unpacks to over 500 times its size/],
  ])('%# is told by its cause, and costs no output', async (content, message) => {
    const project = projectWith({ export: asJson });
    await project.synth('--state', 'export');
    const output = project.files();
    const result = await project.write({ export: content }).trueup('synth', '--state', 'export');
    expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
    expect(result.stderr).not.toContain('hunter2');
    expect(project.files()).toEqual(output);
  });

  it('is refused by its size, unread', async () => {
    const project = projectWith({ export: '' });
    truncateSync(project.path('export'), 9 * 2 ** 30);
    expect((await project.trueup('plan', '--state', 'export')).stderr).toContain('is over 8192 MiB');
  });

  it('names both files in which copies differ, and every other bad file too', async () => {
    const project = projectWith({
      'a.json': listOf(objects),
      'b.yaml': edited(objects[0], ({ spec }) => Object.assign(spec, { replicas: 9 })),
    });
    expect((await project.trueup('plan', '--state', 'a.json', '--state', 'b.yaml', '--state', 'c.json')).stderr).toBe(
      'error: b.yaml:1: StatefulSet/default/db differs from its copy in a.json:1; keep only the newer export\nerror: c.json: does not exist\n',
    );
  });
});
