import { groupBy, unique } from '../../core/base/collections.js';
import type { JsonObject } from '../../core/base/json.js';
import { canonical, own } from '../../core/base/json.js';
import { APPLIERS, CONTROLLER_TRAITS } from '../../core/kube/controllers.js';
import type { IgnoreRule } from '../../core/kube/ignored-differences.js';
import { listAt, mapAt, mergeMaps, textAt, textsIn, valueAt } from '../../core/yaml/location.js';

/** What a cluster can do. A chart may ask for that, and Flux's controllers build differently by their version. */
export interface Capabilities {
  /** The API server's version, such as `v1.33.4-gke.100`. */
  readonly version?: string;
  /** The kinds that are served under each API version, such as `apps/v1`. */
  readonly apis?: Readonly<Record<string, readonly string[]>>;
  /** `apis` has every API. An export shows at most those of its CRDs. */
  readonly hasAllApis?: boolean;
  /** Flux's controllers, by their names. */
  readonly programs?: Readonly<Record<string, Program>>;
  /** What Argo CD ignores for all its apps, by the namespace that it runs in. */
  readonly ignoredDifferences?: Readonly<Record<string, readonly IgnoreRule[]>>;
}

export interface Program {
  readonly version?: string;
  /** The feature gates that are switched on. */
  readonly gates?: readonly string[];
}

/** The controllers whose versions are noted, each with the group of the API that it serves. */
const BUILDING_PROGRAMS = APPLIERS.filter(({ isVersioned }) => isVersioned);

const CONFIG_MAPS = CONTROLLER_TRAITS.flatMap(({ configMap }) => configMap ?? []);

/** The objects that tell of a controller, each with the group of the API that shows it to be installed. */
export const TELLING_OBJECTS = [
  ...BUILDING_PROGRAMS.map((program) => ({ kind: 'Deployment', ...program })),
  ...CONFIG_MAPS.map((configMap) => ({ kind: 'ConfigMap', ...configMap })),
];

/** What a document tells, if it is the output of `kubectl version`, a CRD, Argo CD's settings or a Deployment of Flux. */
export function capabilitiesIn(document: unknown): Capabilities | undefined {
  const kind = own(document, 'kind');
  if (kind === 'CustomResourceDefinition') return { apis: apisDefinedBy(mapAt(document, 'spec')) };
  if (kind === 'Deployment') return programIn(document);
  if (kind === 'ConfigMap') return ignoredDifferencesIn(document);
  const version = kind === undefined && textAt(document, 'serverVersion', 'gitVersion');
  return version ? { version } : undefined;
}

function apisDefinedBy(spec: JsonObject): Capabilities['apis'] {
  const served = listAt(spec, 'versions').filter((version) => own(version, 'served'));
  return Object.fromEntries(
    served.map((version) => [`${spec.group}/${textAt(version, 'name')}`, [textAt(spec, 'names', 'kind') ?? '']]),
  );
}

function programIn(deployment: unknown): Capabilities | undefined {
  const name = textAt(deployment, 'metadata', 'name') ?? '';
  if (!BUILDING_PROGRAMS.some((program) => program.name === name)) return undefined;
  const container = valueAt(deployment, ['spec', 'template', 'spec', 'containers', 0]);
  const version = /:v?(\d+\.\d+\.\d+)/.exec(textAt(container, 'image') ?? '')?.[1];
  const gates = textsIn(listAt(container, 'args'))
    .filter((arg) => arg.startsWith('--feature-gates='))
    .flatMap((arg) => arg.match(/\w+(?==true)/g) ?? []);
  return { programs: { [name]: { version, gates: gates.length > 0 ? gates : undefined } } };
}

function ignoredDifferencesIn(configMap: unknown): Capabilities | undefined {
  const known = CONFIG_MAPS.find(({ name }) => name === textAt(configMap, 'metadata', 'name'));
  const rules = known?.rulesIn(own(configMap, 'data')) ?? [];
  const namespace = textAt(configMap, 'metadata', 'namespace') ?? '';
  return rules.length > 0 ? { ignoredDifferences: { [namespace]: rules } } : undefined;
}

/** Undefined if there are none. Where two disagree, the later one wins. */
export function mergeCapabilities(all: readonly Capabilities[]): Capabilities | undefined {
  if (all.length === 0) return undefined;
  const served = groupBy(
    all.flatMap(({ apis = {} }) => Object.entries(apis)),
    ([apiVersion]) => apiVersion,
  );
  const apis = [...served].map(([apiVersion, lists]) => [
    apiVersion,
    unique(lists.flatMap(([, kinds]) => kinds)).sort(),
  ]);
  return canonical({ ...mapAt(all.reduce<unknown>(mergeMaps, {})), apis: Object.fromEntries(apis) });
}
