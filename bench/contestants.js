import { deepStrictEqual } from 'node:assert';
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { AGENT, fleet, OBJECTS_PER_DATABASE, TOLERATION } from './fleet.js';

const here = (path) => join(import.meta.dirname, path);
const match = { labels: 'tier=database' };

export const POLICIES = [
  { name: 'retain', rule: 'reclaimPolicy', match, policy: 'Retain' },
  { name: 'agent', rule: 'containerImage', match, container: 'agent', image: `${AGENT}:2.0` },
  { name: 'tolerate', rule: 'tolerations', match, add: [TOLERATION] },
];

function brokenAmong(objects) {
  const names = [];
  for (const { kind, metadata, spec } of objects) {
    const pod = spec?.template?.spec;
    const isBroken =
      kind === 'StatefulSet'
        ? !pod.tolerations || pod.containers.find(({ name }) => name === 'agent').image !== `${AGENT}:2.0`
        : spec?.persistentVolumeReclaimPolicy === 'Delete';
    if (isBroken) names.push(metadata.name);
  }
  return names.sort();
}

/** The programs that can run on one generated fleet, each with a check that it found that fleet's broken objects. */
export function contestantsFor(folder, databases, shape) {
  const expectBroken = (names) => deepStrictEqual(names.sort(), brokenAmong(fleet(databases, shape)));
  const expectRepaired = (objects) =>
    deepStrictEqual([objects.length, brokenAmong(objects)], [databases * OBJECTS_PER_DATABASE, []]);
  const node = (code) => ({ command: [process.execPath, '--eval', code] });

  return {
    trueup: (source, { policies = POLICIES, isSecondRun = false } = {}) => ({
      command: [
        process.execPath,
        here('../dist/bin.js'),
        'synth',
        '--cluster=prod',
        '--policies=policies.yaml',
        ...source,
      ],
      before() {
        writeFileSync(join(folder, 'trueup.yaml'), 'gitops: { repoURL: "https://git.example.com/platform.git" }');
        writeFileSync(join(folder, 'policies.yaml'), JSON.stringify(policies, null, 2));
        if (!isSecondRun) rmSync(join(folder, 'manifests'), { recursive: true, force: true });
      },
      check(output) {
        expectBroken(
          readdirSync(join(folder, 'manifests/prod/record'), { recursive: true })
            .filter((file) => file.endsWith('.json'))
            .map((file) => JSON.parse(readFileSync(join(folder, 'manifests/prod/record', file))).object.name),
        );
        deepStrictEqual(output.endsWith('The output is up to date.\n'), isSecondRun);
      },
    }),
    parseJson: node("JSON.parse(fs.readFileSync('fleet.json', 'utf8'))"),
    parseYaml: node(
      `require(${JSON.stringify(here('../node_modules/js-yaml'))}).load(fs.readFileSync('list.yaml', 'utf8'))`,
    ),
    opa: {
      command: [
        'opa',
        'eval',
        '--input=fleet.json',
        `--data=${here('peers/databases.rego')}`,
        '--format=raw',
        'data.databases.broken',
      ],
      check: (output) => expectBroken(JSON.parse(output)),
    },
    kyverno: {
      command: ['kyverno', 'apply', here('peers/kyverno.yaml'), '--resource=fleet.yaml'],
      check: (output) =>
        expectRepaired([...output.matchAll(/^apiVersion:.*?^---$/gms)].map(([text]) => loadAll(text)[0])),
    },
    kustomize: {
      command: ['kustomize', 'build', '.'],
      before: () => copyFileSync(here('peers/kustomization.yaml'), join(folder, 'kustomization.yaml')),
      check: (output) => expectRepaired(loadAll(output)),
    },
  };
}
