import type { JsonObject } from '../../../core/base/json.js';
import { IN_CLUSTER } from '../../../core/kube/controllers.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { listAt, mapAt, textAt, valueAt } from '../../../core/yaml/location.js';
import type { GitAddress } from '../../git/apps/locate.js';
import type { Placed } from '../../git/apps/place.js';

export const APPLICATION = 'Application.argoproj.io';
export const APPLICATION_SET = 'ApplicationSet.argoproj.io';

export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
export const ARGO_TRACKING_ID = 'argocd.argoproj.io/tracking-id';
export const SYNC_WAVE = 'argocd.argoproj.io/sync-wave';

const DRY_SOURCE = ['spec', 'sourceHydrator', 'drySource'];

/** Such an app syncs a branch that Argo CD fills with builds of its dry source. An edit belongs in the dry source. */
export function isHydrated(application: unknown): boolean {
  return valueAt(application, DRY_SOURCE) !== undefined;
}

/** An Application's sources, each with its place in the Application. */
export function argoSourcesOf(application: unknown): { source: JsonObject; at: (string | number)[] }[] {
  const several = listAt(application, 'spec', 'sources').map((_, i) => ['spec', 'sources', i]);
  const places = isHydrated(application) ? [DRY_SOURCE] : several.length > 0 ? several : [['spec', 'source']];
  return places.map((at) => ({ source: mapAt(application, ...at), at }));
}

/** Undefined if a destination is the cluster in which Argo CD itself runs. */
export function unlessInCluster(destination: unknown): unknown {
  const [server, name] = ['server', 'name'].map((key) => textAt(destination, key));
  const isHere = name ? name === 'in-cluster' : (server ?? IN_CLUSTER).startsWith(IN_CLUSTER);
  return isHere ? undefined : destination;
}

export function addressOf(source: unknown): GitAddress {
  return { url: textAt(source, 'repoURL'), revision: textAt(source, 'targetRevision') };
}

/** One source of an Application. */
export interface ArgoSource {
  /** The source, with what its `.argocd-source` files override. */
  readonly value: JsonObject;
  /** Those files and the source itself. The one that wins comes first. */
  readonly versions: readonly Placed<JsonObject>[];
  readonly index: number;
  readonly application: AnyObject;
}

/** Matches an address that starts with a scheme, such as `https://`. */
export const SCHEME = /^[\w+-]+:\/\//;
