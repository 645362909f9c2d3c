import { getOrCreate, memoized } from '../../../core/base/collections.js';
import { isInside, portableRelative } from '../../../core/base/paths.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { textsIn, valueAt } from '../../../core/yaml/location.js';
import { appKindOf } from '../../controllers/catalog.js';
import { type App, lineageOf } from '../apps/app.js';
import type { Readers } from '../apps/readers.js';
import { filesOfLineage } from '../apps/readers.js';
import { filesChangedSince, lastChangeOf } from '../repository/git.js';
import type { Repository } from '../repository/repository.js';

/**
 * Tells whether an app has been synced from the files as they are. If the state does not say, it counts as not synced.
 */
export function compileSyncCheck(repository: Repository, readers: Readers): (app: App) => boolean {
  const changed = new Map<string, Set<string> | undefined>();

  const isSynced = (app: App, top: string): boolean => {
    const files = filesOfLineage(app, readers)
      .filter((file) => isInside(file, top))
      .map((file) => portableRelative(top, file));
    const isUnchangedSince = (ref: string) => {
      const since = getOrCreate(changed, `${top} ${ref}`, () => filesChangedSince(top, ref));
      return since !== undefined && !files.some((file) => since.has(file));
    };
    if (files.length === 0 || lineageOf(app).every(({ ref }) => syncedCommitsOf(ref?.facts).some(isUnchangedSince)))
      return true;
    const syncedAt = app.ref?.facts && appKindOf(app.ref).syncedAt(app.ref.facts);
    return syncedAt !== undefined && isUnchangedSince('HEAD') && (lastChangeOf(top, files) ?? syncedAt) < syncedAt;
  };
  return memoized((app) => repository.checkouts.every(({ top }) => isSynced(app, top)));
}

export function syncedCommitsOf(facts: AnyObject | undefined): string[] {
  return textsIn(valueAt(facts, ['status', 'history'])).flatMap((text) => /[0-9a-f]{40}$/.exec(text)?.[0] ?? []);
}
