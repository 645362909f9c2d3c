import { sortBy } from '../core/base/collections.js';
import { canonical, digest, equal, isEmpty, isObject } from '../core/base/json.js';
import { type FieldPath, formatPath, getField, overlaps } from '../core/kube/field-path.js';
import { type AnyObject, refOf } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';
import { schemaAt } from '../core/kube/schema.js';
import { asTolerations, isTolerationsPath, withoutTolerations } from '../core/kube/tolerations.js';
import type { Change } from '../core/plan/change.js';
import type { RouteName } from '../core/plan/routes.js';
import { createsObject } from '../core/plan/routes.js';
import { countOf, type Memory, type WrittenField } from './memory.js';

export interface Writing {
  readonly route: RouteName;
  /** The whole corrected object, which gives every field its value. */
  readonly desired: AnyObject;
  readonly changes: readonly Change[];
  /** Fields that the manifest has to repeat although no policy asked for them. */
  readonly carried?: readonly FieldPath[];
  readonly earlier?: Memory;
  /** The previous revision, if it was on another route. The count goes on from it, but its fields are not kept. */
  readonly after?: Memory;
}

/**
 * The memory after a write. Earlier fields stay unless a policy removes them, since server-side apply would delete a
 * field that a manifest stops naming.
 */
export function remember({ route, desired, changes, carried = [], earlier, after = earlier }: Writing): Memory {
  const entries = [
    ...carried.map((path) => ({ path, value: canonical(getField(desired, path)), policies: [] })),
    ...(earlier?.fields ?? []).flatMap((noted) => carriedOver(noted, getField(desired, noted.path), changes) ?? []),
  ];
  const known = new Map<string, WrittenField>(entries.map((entry) => [formatPath(entry.path), entry]));
  for (const change of changes) {
    const name = formatPath(change.path);
    known.set(name, entryOfChange(change, getField(desired, change.path), known.get(name)));
  }
  return { ...memoryWith([...known.values()], route, desired, after), file: earlier?.file };
}

/** The entry for a field that a change sets. `noted` is the one that it replaces. */
export function entryOfChange(
  { path, from, to, policies }: Change,
  value: unknown,
  noted?: WrittenField,
): WrittenField {
  const known = noted?.removed ?? [];
  const had = isTolerationsPath(path) ? [...known, ...withoutTolerations(asTolerations(from), known)] : [];
  const removed = withoutTolerations(had, asTolerations(to));
  return { path, value: canonical(value), policies, removed: removed.length > 0 ? canonical(removed) : undefined };
}

/** What becomes of an earlier entry, whose field now has `value`. */
export function carriedOver(noted: WrittenField, value: unknown, changes: readonly Change[]): WrittenField | undefined {
  const { path, policies, removed } = noted;
  const removal = changes.find((change) => change.to === undefined && overlaps(change.path, path));
  if (removal) return { path, value: canonical(value), policies: removal.policies };
  const isOurs = equal(value, noted.value) || (isTolerationsPath(path) && !equal(noted.value, []));
  // If we removed a field and it is back, it is someone else's, and is forgotten.
  if (!isOurs && noted.value === undefined) return undefined;
  // A value that someone has changed since is theirs, and is only carried along.
  return { path, value: canonical(value), policies: isOurs ? policies : [], removed };
}

/** The memory of an object with these entries. Its revision counts on from that of `after`, if their values differ. */
export function memoryWith(
  entries: readonly WrittenField[],
  route: RouteName,
  object: AnyObject,
  after?: Memory,
): Memory {
  const fields = sortBy(entries, ({ path }) => formatPath(path)).filter(({ path, value, policies }) =>
    value === undefined ? policies.length > 0 : !isFilledByOthers(object, path, value),
  );
  const content = digestOf(route, fields);
  const revision = after?.revision.endsWith(`-${content}`)
    ? after.revision
    : `${after ? countOf(after) + 1 : 1}-${content}`;
  // An object that we create has no uid yet, and is recognised by its annotations alone.
  const existing = createsObject({ route }) ? undefined : object.metadata;
  const [uid, createdAt] = [existing?.uid, existing?.creationTimestamp];
  return { object: refOf(object), uid, createdAt, route, revision, fields };
}

/** The digest in a revision such as `3-9f2c41ab`. */
function digestOf(route: RouteName, fields: readonly WrittenField[]): string {
  const present = fields.filter(({ value }) => value !== undefined);
  const values = sortBy(present, ({ path }) => formatPath(path)).map(({ path, value }) => [path, canonical(value)]);
  return digest([route, values], 8);
}

/** Whether the fields still have the values that the revision's digest was made of. */
export function matchesItsRevision({ revision, route, fields }: Memory): boolean {
  return revision.endsWith(digestOf(route, fields));
}

/**
 * Whether others have filled a map that we wrote empty, such as `resources: {}`. We must not come to own its content.
 */
function isFilledByOthers(object: AnyObject, path: FieldPath, value: unknown): boolean {
  return isObject(value) && !isEmpty(value) && !schemaAt(kindOf(object), path)?.atomic;
}
