import { getOrCreate, perObject } from '../../../../core/base/collections.js';
import { isObject, type JsonObject } from '../../../../core/base/json.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { writeKubernetesYaml } from '../../../../core/kube/write-yaml.js';
import { listAt, mapAt, mapTexts, mergeMaps } from '../../../../core/yaml/location.js';
import { platformFlags } from '../../apps/platform.js';
import { digestOfFiles } from '../../build/cache.js';
import { masked, quotableIn } from '../../build/masking.js';
import { parseObjects } from '../../build/objects.js';
import { BuildFailure } from '../../build/programs.js';
import type { Toolbox } from '../../build/toolbox.js';
import type { Tree } from '../../repository/tree.js';
import { runKustomize } from '../kustomize/render.js';
import type { Rewrite } from './actions.js';
import { withCallsRewritten, withTemplatesRewritten } from './actions.js';
import { type Chart, documentOf } from './charts.js';
import { isHook } from './hooks.js';
import { LOOKUPS, outlivesUpgrade, withLookups } from './lookups.js';
import type { HelmPart } from './part.js';

const GUESSED_PLATFORM =
  "the state lacks the cluster's version and APIs, which its chart may ask for. Run trueup snapshot on the live cluster.";
/** What helm says if a template or a schema of the chart refuses the values. A schema may need the network. */
const REFUSAL = /^(?!.*\b(lookup|dial|http)).*(templates\/\S+:\d+|YAML parse error|values don't meet the spec)/s;
/**
 * `keys` gives a map's keys in any order, so a chart that takes the first one builds something else now and then. Sorted
 * is one of those orders, and the same in every build.
 */
const SORTED_KEYS: Rewrite = { name: 'keys', instead: 'keys', through: 'sortAlpha' };
const API_QUESTION = /(?<=APIVersions\.Has\s+\(?")[^"]+/g;

export async function chartOf(part: HelmPart, tree: Tree, { programs, charts }: Toolbox): Promise<Chart> {
  if (!(await programs.versionOf('helm'))) throw new BuildFailure('helm is not on the PATH. Install it');
  const chart = await charts.load(part.chart, tree);
  return part.replacesDefaults ? new Map([...chart, ['values.yaml', Buffer.alloc(0)]]) : chart;
}

/** The values that the app gives its chart, merged, without its `--set` parameters. */
export function givenValuesOf({ layers }: HelmPart, chart: Chart): JsonObject {
  const maps = layers.flatMap(({ form, values, packed }) => {
    if (!packed) return form === 'parameters' ? [] : [values];
    const paths = packed.pathsIn(chart).filter((path) => chart.has(path));
    if (paths.length === 0 && !packed.mayBeMissing) throw new BuildFailure(`its chart has no ${packed.name}`, true);
    return paths.map((path) => documentOf(chart, path));
  });
  return mapAt(maps.filter(isObject).reduce<unknown>(mergeMaps, {}));
}

export async function renderHelm(part: HelmPart, tree: Tree, toolbox: Toolbox, take: number): Promise<AnyObject[]> {
  const { programs, cache, chartFolders } = toolbox;
  const whole = withTemplatesRewritten(await chartOf(part, tree, toolbox), SORTED_KEYS);
  const { installed } = part;
  const served = part.asksCluster && !part.platform.isGuessed ? withOnlyApis(whole, part.platform.apis) : whole;
  const chart = installed ? withLookups(served, installed) : served;
  const digest = digestOfFiles(chart);
  const given = givenValuesOf(part, chart);
  // A chart may run its values as templates.
  const values = installed ? mapTexts(given, (text) => withCallsRewritten(text, LOOKUPS)) : given;
  const flags = [
    `--namespace=${part.namespace}`,
    '--skip-tests',
    '--values=-',
    ...(installed ? ['--is-upgrade'] : []),
    ...platformFlags(part.platform),
    ...part.flags,
    // A comma would start the next parameter, except in a list.
    ...part.parameters.map(
      ({ name, value, forceString }) =>
        `--set${forceString ? '-string' : ''}=${name}=${/^\{.*\}$/.test(value) ? value : value.replace(/(?<!\\),/g, '\\,')}`,
    ),
  ];
  const inputs = ['helm', await programs.versionOf('helm'), digest, part.release, flags, values, take];
  const result = await cache.get(inputs, async () => {
    const folder = getOrCreate(chartFolders, digest, () => programs.folderWith(chart));
    const args = ['template', ...flags, '--', part.release, folder];
    return programs
      .run('helm', args, { input: writeKubernetesYaml(values) })
      .then(parseObjects)
      .catch((error: BuildFailure) => {
        const quotable = [
          ...quotableIn([values, part.defaults && documentOf(chart, 'values.yaml')]),
          ...part.parameters.map(({ value }) => value),
        ];
        const templates = [...chart].flatMap(([path, text]) => (path.includes('templates/') ? `${path} ${text}` : []));
        const said = masked(error.message.replaceAll(folder, 'chart'), quotable, templates);
        const mayBeGuess = part.platform.isGuessed && asksAboutCluster(chart, said);
        const failure = {
          message: mayBeGuess ? `${GUESSED_PLATFORM} ${said}` : said,
          isBroken: error.isBroken && !mayBeGuess,
        };
        // Probes often meet a refusal, and the same inputs meet it again. A full disk or a timeout is not kept.
        if (error.isBroken && REFUSAL.test(error.message)) return failure;
        throw new BuildFailure(failure.message, failure.isBroken);
      });
  });
  if (!Array.isArray(result)) throw new BuildFailure(result.message, result.isBroken);
  let objects = result;
  for (const renderer of part.postRenderers?.value ?? []) objects = await postRender(objects, renderer, part, toolbox);
  // Of two objects with one id, a build has the later.
  return [...(installed ?? []).filter(outlivesUpgrade), ...objects];
}

async function postRender(
  objects: readonly AnyObject[],
  renderer: unknown,
  { postRendersHooks }: HelmPart,
  toolbox: Toolbox,
): Promise<AnyObject[]> {
  const [patches, images] = ['patches', 'images'].map((key) => listAt(renderer, 'kustomize', key));
  const isSpared = (object: AnyObject) => !postRendersHooks && isHook(object);
  const resources = objects.filter((object) => !isSpared(object)).map((object) => JSON.stringify(object));
  const files = new Map([
    ['kustomization.yaml', Buffer.from(JSON.stringify({ resources: ['chart.yaml'], patches, images }))],
    ['chart.yaml', Buffer.from(resources.join('\n---\n'))],
  ]);
  return [...(await runKustomize(files, '.', toolbox)), ...objects.filter(isSpared)];
}

/** Whether a complaint of helm is about the version of Kubernetes, or comes from a template that asks about the cluster. */
function asksAboutCluster(chart: Chart, complaint: string): boolean {
  const isNamed = (path: string) => complaint.includes(path.slice(path.lastIndexOf('templates/')));
  return (
    complaint.includes('requires kubeVersion') ||
    [...chart].some(([path, text]) => path.includes('templates/') && isNamed(path) && text.includes('.Capabilities'))
  );
}

const restrictionTo = perObject((apis: readonly string[]) =>
  perObject((content: Buffer) => {
    const rename = (api: string) => (isInHelmsList(api) && !apis.includes(api) ? `no-${api}` : api);
    return content.includes('APIVersions.Has') ? Buffer.from(String(content).replace(API_QUESTION, rename)) : content;
  }),
);

/** No flag takes an API out of helm's own list. So where a template asks for one that is not served, it gets another name. */
function withOnlyApis(chart: Chart, apis: readonly string[]): Chart {
  return new Map([...chart].map(([path, content]) => [path, restrictionTo(apis)(content)]));
}

/** Helm's own list has the versions of Kubernetes' own groups, without kinds. */
function isInHelmsList(api: string): boolean {
  return /^(\w+|[\w.]+\.k8s\.io)\/v\w+$/.test(api);
}
