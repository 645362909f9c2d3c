import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../src/core/kube/read-yaml.js';
import { example } from '../support/example.ts';
import { guardObjects } from '../support/guard.ts';
import { reasonsOf } from '../support/policies.ts';
import { runNode, withoutPrograms } from '../support/programs.ts';
import { BIN, ROOT } from '../support/project.ts';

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
      new Set([...Object.values(project.manifests()), ...guardObjects()]),
    );
  });
});
