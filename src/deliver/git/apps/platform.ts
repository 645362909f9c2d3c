import type { Capabilities } from '../../../cluster/state/capabilities.js';
import { getOrCreate, perObject, unique } from '../../../core/base/collections.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { BUILT_IN_KINDS } from '../../../core/kube/kinds.js';
import type { App } from './app.js';

/** What a chart is told of the cluster, under `.Capabilities`. */
export interface Platform {
  readonly version?: string;
  /** API versions such as `apps/v1`, alone and with each of their kinds. */
  readonly apis: readonly string[];
  /** The state lacks the cluster's APIs, so these are only the ones that it is sure to have. */
  readonly isGuessed?: boolean;
}

export type ObjectType = Pick<AnyObject, 'apiVersion' | 'kind'>;

const NO_APIS: Capabilities['apis'] & object = {};
// Most apps of a cluster get the same list.
const servedIn = perObject((apis: typeof NO_APIS) =>
  Object.entries(apis).flatMap(([apiVersion, kinds]) => [apiVersion, ...kinds.map((kind) => `${apiVersion}/${kind}`)]),
);
const guessesFor = perObject((_served: string[]) => new Map<string, string[]>());

/** `applied` are the types of the app's own objects, which its cluster must serve. */
export function platformOf(
  { capabilities = {}, ref, destination, site }: App,
  applied: readonly ObjectType[] = [],
): Platform {
  const { version, apis = NO_APIS, hasAllApis } = capabilities;
  const served = servedIn(apis);
  if (hasAllApis) return { version, apis: served };
  const sure = unique([...applied, ...(ref?.facts && destination === site.name ? [ref.facts] : [])].flatMap(namesOf));
  const guess = () => {
    const builtIn = [...BUILT_IN_KINDS].flatMap(([kind, { apiVersion }]) => namesOf({ apiVersion, kind }));
    return unique([...served, ...builtIn, ...sure]).sort();
  };

  return { version, apis: getOrCreate(guessesFor(served), sure.join(), guess), isGuessed: true };
}

function namesOf({ apiVersion, kind }: ObjectType): string[] {
  return [apiVersion, `${apiVersion}/${kind}`];
}

/** Helm's flags for a platform. Kustomize has the same, with the prefix `helm-`. */
export function platformFlags({ version, apis }: Platform, prefix = ''): string[] {
  return [
    ...(version ? [`--${prefix}kube-version=${version}`] : []),
    ...apis.map((api) => `--${prefix}api-versions=${api}`),
  ];
}
