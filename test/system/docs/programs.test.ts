import { expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { blocksWith } from '../../support/docs.ts';
import { example } from '../../support/example.ts';
import { runNode } from '../../support/programs.ts';

const PROGRAM = 'example.test.js';

/** Each gets a copy of the example, with the program in it. */
const CHECKS = {
  'docs/policies.md: Testing'(project) {
    const { testResults } = JSON.parse(
      runNode(project, 'node_modules/vitest/vitest.mjs', 'run', '--reporter=json', PROGRAM),
    );
    expect(testResults[0].assertionResults).toMatchObject([
      { title: 'retains the volume', status: 'passed' },
      { title: 'is content with Retain', status: 'passed' },
    ]);
  },
  'docs/policies.md: As a library, and in cdk8s'(project) {
    runNode(project, PROGRAM);
    const corrections = Object.values(project.manifests());
    expect(corrections.map(({ metadata }) => metadata.name)).toContain('orders');
    expect(readKubernetesYaml(project.read('dist/prod.k8s.yaml'))).toEqual(expect.arrayContaining(corrections));
  },
  'docs/state.md: As functions'(project) {
    const output = runNode(project, PROGRAM).replace(/\s+/g, ' ');
    expect(output).toContain(
      '{ expected: 9, created: 9, bound: 9, pending: 0, lost: 0, isMet: true, missing: [], claims: [',
    );
    expect(output, 'no claim has changed').toMatch(/\} \[\] $/);
  },
};

const blocks = blocksWith('ts', /^(?![\s\S]*export default)/);

it('every program in the docs has its check here', () => {
  expect(blocks.map(({ place }) => place).sort()).toEqual(Object.keys(CHECKS).sort());
});

it.each(blocks.map(({ place, text }) => [place, text]))('%s: the program gives its result', (place, text) =>
  CHECKS[place](example().write({ [PROGRAM]: text })),
);
