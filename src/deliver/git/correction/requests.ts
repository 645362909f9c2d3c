import { sortBy, unique, uniqueBy } from '../../../core/base/collections.js';
import { isObject } from '../../../core/base/json.js';
import { applyDifferences } from '../../../core/kube/diff.js';
import { type FieldPath, formatPath, getField, outermostNew, overlaps } from '../../../core/kube/field-path.js';
import { type AnyObject, idOf } from '../../../core/kube/identity.js';
import {
  asTolerations,
  isOrderTelling,
  isTolerationsPath,
  lacking,
  sameToleration,
  withoutTolerations,
} from '../../../core/kube/tolerations.js';
import type { Toleration } from '../../../core/kube/types.js';
import { authorsOf, type Change, touches } from '../../../core/plan/change.js';
import type { Update } from '../../../core/yaml/location.js';
import type { Reversal } from '../../../memory/memory.js';
import type { Policy } from '../../../policy/define/policy.js';
import type { SourceEntry } from '../../../policy/settings/settings.js';
import type { App } from '../apps/app.js';
import type { Reopened } from '../patches/added-values.js';
import type { Request, Wish } from '../proof/wish.js';

export interface Asking {
  /** The fields that our patch sets today. */
  readonly patched: readonly { readonly path: FieldPath }[];
  /** The fields whose new value is not in the files yet. */
  readonly fresh: readonly { readonly path: FieldPath }[];
  readonly policies?: readonly Policy[];
  readonly entry?: SourceEntry;
  /** The earlier changes that this run undoes. */
  readonly reversals?: readonly Reversal[];
  readonly reopened?: readonly Reopened[];
}

const FIRST_KEYS = ['name', 'key', 'operator', 'value', 'effect'];

/** The wish for a built object with some changes: one request for each field, or for each new entry of a list. */
export function wishFor(
  app: App,
  built: AnyObject,
  changes: readonly Change[],
  { patched, fresh, policies = [], entry, reversals = [], reopened = [] }: Asking,
): Wish {
  const desired = applyDifferences(built, changes);
  const id = idOf(built);
  const paths = changes.map(({ path }) => outermostNew(path, built));
  // New entries of one list keep their order.
  const ordered = sortBy(uniqueBy(paths, formatPath), (path) =>
    formatPath(typeof path.at(-1) === 'string' ? path : path.slice(0, -1)),
  );
  const requests = ordered.map((path): Request => {
    const authors = authorsOf(path, changes);
    const companions = Object.assign(
      {},
      ...policies.filter(({ name }) => authors.includes(name)).map(({ helmValues }) => helmValues),
    );
    const home = (reopened.find((one) => touches([one], path)) ?? reopened.find(({ region }) => overlaps(region, path)))
      ?.lines;
    return {
      place: { app, id, at: path },
      path,
      update: updateFor(path, getField(built, path), inReadingOrder(getField(desired, path))),
      policies: authors,
      isKept: !touches(fresh, path),
      wasPatched: touches(patched, path) && !touches(reversals, path) && !home,
      home,
      mappings: entry?.values,
      companions,
      added: reversals.find((one) => one.added && touches([one], path))?.added,
      editedIn: reversals.find((one) => one.file && touches([one], path))?.file,
    };
  });
  return { app, id, desired, requests };
}

/**
 * A chart may add tolerations to those in its values. So the edited list gets only the entries that differ, not the
 * whole built list.
 */
function updateFor(path: FieldPath, from: unknown, to: unknown): Update {
  if (!isTolerationsPath(path) || !Array.isArray(to)) return () => to;
  const removed = withoutTolerations(asTolerations(from), to);
  const changed = lacking(to, from);
  return (list) => {
    const kept = withoutTolerations(asTolerations(list), removed).map(
      (entry) => changed.find((other) => sameToleration(entry, other)) ?? entry,
    );
    const appended = [...kept, ...withoutTolerations(changed, kept)];
    const rank = (entry: Toleration) => to.findIndex((other) => sameToleration(entry, other));
    const ordered = appended.toSorted((a, b) => rank(a) - rank(b));
    return isOrderTelling(appended, ordered) ? ordered : appended;
  };
}

/** Puts keys in a fixed order, so that a value is written the same whether it comes from a policy or from a build. */
function inReadingOrder(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(inReadingOrder);
  if (!isObject(value)) return value;
  const keys = unique([...FIRST_KEYS, ...Object.keys(value).sort()]);
  return Object.fromEntries(keys.filter((key) => value[key] != null).map((key) => [key, inReadingOrder(value[key])]));
}
