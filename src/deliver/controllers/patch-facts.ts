import { own } from '../../core/base/json.js';
import { listAt, textsIn } from '../../core/yaml/location.js';
import { keysPatchedBy } from '../git/tools/kustomize/patched-keys.js';
import type { FactFilter } from './fact-filters.js';
import { noting, READ_FROM_GIT } from './fact-filters.js';

/** Where a snapshot notes which keys the `patches` beside it overwrite. */
const PATCHED_KEYS = 'patchedKeys';

/** For a map that may have Kustomize's `patches`. */
export function withPatchedKeys(filter: FactFilter): FactFilter {
  return noting(PATCHED_KEYS, (map) => keysPatchedBy(listAt(map, 'patches')), filter);
}

/** The keys that a map's `patches` overwrite, if only the state has those patches. */
export function unreadPatchKeysIn(value: unknown): string[] {
  return own(value, 'patches') === READ_FROM_GIT ? textsIn(own(value, PATCHED_KEYS)) : [];
}
