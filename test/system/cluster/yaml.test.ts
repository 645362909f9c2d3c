import { execFileSync } from 'node:child_process';
import { App } from 'cdk8s';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { writeKubernetesYaml } from '../../../src/core/kube/write-yaml.js';
import { statefulSet } from '../../../src/engine/testing/index.js';
import { definePolicy, TrueupChart } from '../../../src/index.js';
import { awkwardText, bareScalar, runs } from '../../support/arbitraries.ts';
import { newProject } from '../../support/project.ts';

const HEAD = { apiVersion: 'example.com/v1', kind: 'Sample', metadata: { name: 'sample' } };

/** With --local, kubectl parses and prints without asking any server. */
function readByKubectl(text) {
  const { env } = newProject();
  return JSON.parse(
    execFileSync('kubectl', ['label', '--local', '--filename=-', '--output=json', 'read=yes'], {
      input: text,
      env,
      maxBuffer: 2 ** 28,
    }),
  );
}

it('writes every string, as a value and as a key, so that kubectl and trueup read it back', () => {
  const spec = fc
    .sample(fc.oneof(awkwardText, bareScalar), runs(20_000))
    .map((text) => ({ keyed: { [text]: [text] }, value: text }));
  for (const collectionStyle of ['block', 'flow']) {
    const text = `---\n${writeKubernetesYaml({ ...HEAD, spec }, { collectionStyle })}`;
    for (const read of [readByKubectl(text).spec, readKubernetesYaml(text)[0].spec]) {
      expect(spec.filter((entry, i) => JSON.stringify(entry) !== JSON.stringify(read[i])).slice(0, 10)).toEqual([]);
    }
  }
});

it('reads bare scalars as kubectl does', () => {
  const scalars = fc.sample(bareScalar, runs(20_000));
  const text = `${writeKubernetesYaml(HEAD)}spec:\n${scalars.map((scalar) => `- value: ${scalar}\n`).join('')}`;
  const [theirs, ours] = [readByKubectl(text).spec, readKubernetesYaml(text)[0].spec];
  const differences = scalars
    .map((scalar, i) => [scalar, theirs[i].value, ours[i].value])
    .filter(([, a, b]) => a !== b);
  expect(differences.slice(0, 10)).toEqual([]);
});

it("gets every string through cdk8s's own writer", async () => {
  const args = fc
    .sample(fc.oneof(awkwardText, bareScalar), runs(20_000))
    .filter((text) => !/[\u007f\u0085\u2028\ufeff]/.test(text));
  const policy = definePolicy({
    name: 'args',
    match: { kinds: ['StatefulSet'] },
    correct: ({ spec }) => void Object.assign(spec.template.spec.containers[0], { args }),
  });
  const app = new App();
  await TrueupChart.load(app, 'prod', {
    directory: newProject().state(statefulSet('db')).directory,
    policies: [policy],
  });
  const read = readByKubectl(
    app
      .synthYaml()
      .split(/^---\n/m)
      .find((text) => /^kind: StatefulSet$/m.test(text)),
  ).spec.template.spec.containers[0].args;
  expect(args.filter((text, i) => text !== read[i]).slice(0, 10)).toEqual([]);
});
