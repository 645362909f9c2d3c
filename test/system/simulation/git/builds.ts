import { existsSync } from 'node:fs';
import { canonical } from '../../../../src/core/base/json.js';
import { readKubernetesYaml } from '../../../../src/core/kube/read-yaml.js';
import { helmTemplate, kustomizeBuild, renderRelease } from '../../cluster/lab/builds.ts';
import { releaseFileOf, SOURCES } from './estate.ts';

const built = new Map();

/** What helm and kustomize themselves make of an app. Undefined if it does not build. */
export function buildApp(project, app) {
  const { path, helm } = SOURCES[app];
  const inputs = helm ? ['chart', 'values', 'releases'] : [path.split('/')[0]];
  const key = JSON.stringify([app, inputs.map((folder) => project.files(folder))]);
  if (!built.has(key)) built.set(key, attempt(project, app));
  return built.get(key);
}

/** The HelmRelease of a chart under Flux. */
export function releaseOf(project, app) {
  const file = releaseFileOf(app);
  return existsSync(project.path(file)) ? readKubernetesYaml(project.read(file))[0] : undefined;
}

function attempt(project, app) {
  const { path, helm } = SOURCES[app];
  const flags = helm?.valueFiles.map((file) => `--values=${path}/${file}`);
  try {
    if (app === 'plain') return readKubernetesYaml(project.read('plain/all.yaml'));
    const release = releaseOf(project, app);
    if (release) return renderRelease(project, release, path, [], flags);
    return helm ? helmTemplate(project, app, path, flags) : kustomizeBuild(project, path);
  } catch (error) {
    if (error.code === 'ENOENT') throw error;
    return undefined;
  }
}

/** An object as the few fields that policies and owners change. */
export function factsOf({ kind, metadata, spec }) {
  if (kind === 'PersistentVolume') return ['volume', { reclaim: spec.persistentVolumeReclaimPolicy }];
  const { containers, tolerations = [], priorityClassName: priority } = spec.template.spec;
  const images = Object.fromEntries(containers.map(({ name, image }) => [name, image]));
  const facts = { tolerations: tolerations.map(({ key }) => key), priority, team: metadata.labels?.team };
  return [metadata.name, { ...images, ...facts, service: spec.serviceName }];
}

/** All else that an object has. Its keys are sorted, since a post-renderer sorts them too. */
function restOf(object) {
  const hidden = ['image', 'tolerations', 'priorityClassName', 'team', 'persistentVolumeReclaimPolicy'];
  return JSON.stringify(canonical(object), (key, value) => (hidden.includes(key) ? undefined : value)).replace(
    /,"labels":\{\}|"labels":\{\},/,
    '',
  );
}

/** By name, the facts of every object that the repository builds. */
export function buildAll(project) {
  const objects = Object.keys(SOURCES).flatMap((app) => buildApp(project, app) ?? []);
  return new Map(
    objects.map((object) => {
      const [name, facts] = factsOf(object);
      return [name, { ...facts, rest: restOf(object) }];
    }),
  );
}
