import { execFileSync } from 'node:child_process';
import { readKubernetesYaml } from '../../../../src/core/kube/read-yaml.js';
import { newProject } from '../../../support/project.ts';

// What the tools themselves make of a project, with no code of trueup in between.

export function build(project, program, args, input) {
  const output = execFileSync(program, args, {
    cwd: project.directory,
    env: project.env,
    input,
    encoding: 'utf8',
    stdio: 'pipe',
  });
  return readKubernetesYaml(output, { mayRepeatKeys: true }).filter(Boolean);
}

export const kustomizeBuild = (project, folder) => build(project, 'kustomize', ['build', '--enable-helm', folder]);

export const helmTemplate = (project, release, chart, flags = [], values = {}) =>
  build(
    project,
    'helm',
    ['template', release, chart, '--namespace=shop', ...flags, '--values=-'],
    JSON.stringify(values),
  );

/** As helm-controller would: the values of ConfigMaps, then its own, then its post-renderers. */
export function renderRelease(project, { metadata, spec }, chart, neighbours = [], flags = []) {
  const scratch = newProject();
  const files = (spec.valuesFrom ?? []).flatMap(({ kind, name }, i) => {
    const found = neighbours.find((object) => object.kind === kind && object.metadata.name === name);
    return found ? [`--values=${scratch.write({ [`${i}.yaml`]: found.data['values.yaml'] }).path(`${i}.yaml`)}`] : [];
  });
  return (spec.postRenderers ?? []).reduce(
    (objects, { kustomize }) =>
      kustomizeBuild(
        scratch.write({
          'all.yaml': objects.map((object) => JSON.stringify(object)).join('\n---\n'),
          'kustomization.yaml': { resources: ['all.yaml'], ...kustomize },
        }),
        '.',
      ),
    helmTemplate(project, metadata.name, chart, [...flags, ...files], spec.values),
  );
}
