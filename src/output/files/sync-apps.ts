import { safeName } from '../../core/base/names.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { Leaf } from '../../deliver/delivery.js';
import { OWN_APP_PREFIX } from '../../deliver/owners/apps.js';
import { CLUSTER_WIDE } from '../../memory/file-names.js';
import type { Memory } from '../../memory/memory.js';
import type { GitOps } from '../../policy/settings/settings.js';

/** Under `apply/`, so that an app of the user's own that takes all of that has the guard too. */
export const GUARD_FOLDER = `apply/${CLUSTER_WIDE}/guard`;

export interface SyncOptions {
  readonly cluster: string;
  readonly gitops: GitOps;
  /** The cluster's output folder, from the top of the repository. */
  readonly path: string;
  readonly hasGuard: boolean;
  /** What has a file in the output. */
  readonly memories: readonly Memory[];
}

/** How a controller keeps the output applied. */
export interface SyncLayout {
  /** Each with the name of its file under `sync/`. */
  readonly apps: readonly { readonly file: string; readonly app: AnyObject }[];
  /** What else those need, by path in the output. */
  readonly objects: readonly [string, AnyObject][];
  appOfApps(name: string, path: string): AnyObject;
}

/** Dots, since a namespace has none: with dashes, two clusters under one Argo CD could arrive at the same name. */
export function appName(cluster: string, ...parts: (string | undefined)[]): string {
  const name = [safeName(cluster), ...parts].filter(Boolean).join('.');
  return OWN_APP_PREFIX + safeName(name, 63 - OWN_APP_PREFIX.length);
}

export function canSync({ controller, repoURL }: GitOps): boolean {
  return controller === 'flux' || repoURL !== undefined;
}

/** A full leaf goes on in `volumes-2`. */
export function leafOf(shelf: string): Leaf {
  return shelf.replace(/-\d+$/, '') as Leaf;
}

/** A Retain must never wait, and a change to Delete is pinned to its volume's resourceVersion. */
export function needsGuard(leaf: Leaf): boolean {
  return leaf !== 'volumes' && leaf !== 'one-off';
}
