import { sortBy } from '../core/base/collections.js';
import { canonical, digest, equal, isEmpty, isObject } from '../core/base/json.js';
import type { Difference } from '../core/kube/diff.js';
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
  const known = new Map<string, Omit<WrittenField, 'value'>>();
  for (const path of carried) known.set(formatPath(path), { path, policies: [] });
  for (const field of earlier?.fields ?? []) {
    // A value that someone has changed since is theirs, and is only carried along.
    const hasOurEntries = isTolerationsPath(field.path) && !equal(field.value, []);
    const isTheirs = !hasOurEntries && !equal(getField(desired, field.path), field.value);
    const removal = changes.find(({ path, to }) => to === undefined && overlaps(path, field.path));
    if (removal) known.set(formatPath(field.path), { path: field.path, policies: removal.policies });
    // If we removed a field and it is back, it is someone else's, and is forgotten.
    else if (field.value !== undefined || !isTheirs)
      known.set(formatPath(field.path), isTheirs ? { ...field, policies: [] } : field);
  }
  for (const change of changes) {
    const { path, policies } = change;
    const removed = isTolerationsPath(path) ? removedBy(change, known.get(formatPath(path))) : undefined;
    known.set(formatPath(path), { path, policies, removed });
  }

  const fields = sortBy(known, ([name]) => name)
    .map(([, { path, policies, removed }]) => ({
      path,
      value: canonical(getField(desired, path)),
      policies,
      removed,
    }))
    .filter(({ path, value, policies }) =>
      value === undefined ? policies.length > 0 : !isFilledByOthers(desired, path, value),
    );
  const content = digestOf(route, fields);
  const revision = after?.revision.endsWith(`-${content}`)
    ? after.revision
    : `${after ? countOf(after) + 1 : 1}-${content}`;
  // An object that we create has no uid yet, and is recognised by its annotations alone.
  const existing = createsObject({ route }) ? undefined : desired.metadata;
  const [uid, createdAt] = [existing?.uid, existing?.creationTimestamp];
  return { object: refOf(desired), uid, createdAt, route, revision, file: earlier?.file, fields };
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

function removedBy({ from, to }: Difference, earlier: Omit<WrittenField, 'value'> | undefined) {
  const known = earlier?.removed ?? [];
  const removed = withoutTolerations([...known, ...withoutTolerations(asTolerations(from), known)], asTolerations(to));
  return removed.length > 0 ? canonical(removed) : undefined;
}
