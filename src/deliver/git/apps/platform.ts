import { getOrCreate, unique } from '../../../core/base/collections.js';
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

const names = new WeakMap<object, string[]>();

/** `applied` are the types of the app's own objects, which its cluster must serve. */
export function platformOf(
  { capabilities = {}, ref, destination, site }: App,
  applied: readonly ObjectType[] = [],
): Platform {
  const { version, apis = {}, hasAllApis } = capabilities;
  const served = getOrCreate(names, apis, () =>
    Object.entries(apis).flatMap(([apiVersion, kinds]) => [
      apiVersion,
      ...kinds.map((kind) => `${apiVersion}/${kind}`),
    ]),
  );
  if (hasAllApis) return { version, apis: served };
  const builtIn = [...BUILT_IN_KINDS].map(([kind, { apiVersion }]) => ({ apiVersion, kind }));
  const types = [...builtIn, ...applied, ...(ref?.facts && destination === site.name ? [ref.facts] : [])];
  const sure = types.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]);
  return { version, apis: unique([...served, ...sure]).sort(), isGuessed: true };
}

/** Helm's flags for a platform. Kustomize has the same, with the prefix `helm-`. */
export function platformFlags({ version, apis }: Platform, prefix = ''): string[] {
  return [
    ...(version ? [`--${prefix}kube-version=${version}`] : []),
    ...apis.map((api) => `--${prefix}api-versions=${api}`),
  ];
}
