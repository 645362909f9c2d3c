import { safeName } from '../../core/base/names.js';
import { CLUSTER_WIDE } from '../../memory/file-names.js';
import type { Memory } from '../../memory/memory.js';
import type { GitOps } from '../../policy/settings/settings.js';
import type { Leaf } from '../delivery.js';
import { OWN_APP_PREFIX } from '../owners/apps.js';

/** Under `apply/`, so that an app of the user's own that takes all of that has the guard too. */
export const GUARD_FOLDER = `apply/${CLUSTER_WIDE}/guard`;

export interface SyncOptions {
  readonly cluster: string;
  readonly gitops: GitOps;
  /** The cluster's output folder, from the top of the repository. */
  readonly path: string;
  /** The folders under `apply/` that have manifests. */
  readonly folders: readonly string[];
  readonly hasGuard: boolean;
  /** The memories of the objects that have a manifest. */
  readonly memories: readonly Memory[];
}

/** The parts are joined by dots, since a namespace has none. With dashes, two clusters' apps could get one name. */
export function appName(cluster: string, ...parts: (string | undefined)[]): string {
  const name = [safeName(cluster), ...parts].filter(Boolean).join('.');
  return OWN_APP_PREFIX + safeName(name, 63 - OWN_APP_PREFIX.length);
}

/** The leaf of a folder's name. A leaf that is full, such as `volumes`, goes on in `volumes-2`. */
export function leafOf(shelf: string): Leaf {
  return shelf.replace(/-\d+$/, '') as Leaf;
}

/** A Retain must never wait, and a change to Delete is pinned to its volume's resourceVersion. */
export function needsGuard(leaf: Leaf): boolean {
  return leaf !== 'volumes' && leaf !== 'one-off';
}
