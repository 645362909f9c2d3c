import { posix } from 'node:path';
import { getOrCreate } from '../../../../core/base/collections.js';
import { isObject, type JsonObject } from '../../../../core/base/json.js';
import { annotationOf } from '../../../../core/kube/annotations.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { writeKubernetesYaml } from '../../../../core/kube/write-yaml.js';
import { listAt, mapAt, mergeMaps } from '../../../../core/yaml/location.js';
import { digestOfFiles } from '../../build/cache.js';
import { masked, quotableIn } from '../../build/masking.js';
import { parseObjects } from '../../build/objects.js';
import { BuildFailure } from '../../build/programs.js';
import type { Toolbox } from '../../build/toolbox.js';
import type { Tree } from '../../repository/tree.js';
import { runKustomize } from '../kustomize/render.js';
import { type Chart, documentOf } from './charts.js';
import type { HelmPart } from './part.js';

export function isHook(object: AnyObject): boolean {
  return annotationOf(object, 'helm.sh/hook') !== undefined;
}

export async function chartOf(part: HelmPart, tree: Tree, { programs, charts }: Toolbox): Promise<Chart> {
  if (!(await programs.versionOf('helm'))) throw new BuildFailure('helm is not on the PATH. Install it');
  const chart = await charts.load(part.chart, tree);
  return part.replacesDefaults ? new Map([...chart, ['values.yaml', Buffer.alloc(0)]]) : chart;
}

/** The values that the app gives its chart, merged, without its `--set` parameters. */
export function givenValuesOf({ packedValues, layers }: HelmPart, chart: Chart): JsonObject {
  const packed = (packedValues?.paths ?? []).map((path) => {
    if (!chart.has(posix.normalize(path)) && !packedValues?.mayBeMissing)
      throw new BuildFailure(`its chart has no ${path}`, true);
    return documentOf(chart, posix.normalize(path));
  });
  const maps = [...packed, ...layers.filter(({ form }) => form !== 'parameters').map(({ values }) => values)];
  return mapAt(maps.filter(isObject).reduce<unknown>(mergeMaps, {}));
}

export async function renderHelm(part: HelmPart, tree: Tree, toolbox: Toolbox, take: number): Promise<AnyObject[]> {
  const { programs, cache, chartFolders } = toolbox;
  const chart = await chartOf(part, tree, toolbox);
  const digest = digestOfFiles(chart);
  const values = givenValuesOf(part, chart);
  const flags = [
    `--namespace=${part.namespace}`,
    '--skip-tests',
    '--values=-',
    ...part.flags,
    // A comma would start the next parameter, except in a list.
    ...part.parameters.map(
      ({ name, value, forceString }) =>
        `--set${forceString ? '-string' : ''}=${name}=${/^\{.*\}$/.test(value) ? value : value.replace(/(?<!\\),/g, '\\,')}`,
    ),
  ];
  const inputs = ['helm', await programs.versionOf('helm'), digest, part.release, flags, values, take];
  let objects = await cache.get(inputs, async () => {
    const folder = getOrCreate(chartFolders, digest, () => programs.folderWith(chart));
    const args = ['template', ...flags, '--', part.release, folder];
    return programs
      .run('helm', args, { input: writeKubernetesYaml(values) })
      .then(parseObjects)
      .catch((error: BuildFailure) => {
        const given = [
          ...quotableIn([values, part.defaults && documentOf(chart, 'values.yaml')]),
          ...part.parameters.map(({ value }) => value),
        ];
        const templates = [...chart].flatMap(([path, text]) => (path.includes('templates/') ? `${path} ${text}` : []));
        throw new BuildFailure(masked(error.message.replaceAll(folder, 'chart'), given, templates), error.isBroken);
      });
  });
  for (const renderer of part.postRenderers?.value ?? []) objects = await postRender(objects, renderer, toolbox);
  return objects;
}

/** Hooks do not pass through a post-renderer. */
async function postRender(objects: readonly AnyObject[], renderer: unknown, toolbox: Toolbox): Promise<AnyObject[]> {
  const [patches, images] = ['patches', 'images'].map((key) => listAt(renderer, 'kustomize', key));
  const resources = objects.filter((object) => !isHook(object)).map((object) => JSON.stringify(object));
  const files = new Map([
    ['kustomization.yaml', Buffer.from(JSON.stringify({ resources: ['chart.yaml'], patches, images }))],
    ['chart.yaml', Buffer.from(resources.join('\n---\n'))],
  ]);
  return [...(await runKustomize(files, '.', toolbox)), ...objects.filter(isHook)];
}
