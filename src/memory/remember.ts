import { sortBy } from '../core/base/collections.js';
import { canonical, digest, equal, isObject } from '../core/base/json.js';
import { type Difference, isEmpty } from '../core/kube/diff.js';
import { type FieldPath, formatPath, getField, overlaps } from '../core/kube/field-path.js';
import { type AnyObject, refOf } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';
import { schemaAt } from '../core/kube/schema.js';
import { asTolerations, isTolerationsPath, withoutTolerations } from '../core/kube/tolerations.js';
import type { RouteName } from '../core/plan/routes.js';
import { createsObject } from '../core/plan/routes.js';
import { countOf, type Memory, type WrittenField } from './memory.js';

export interface Writing {
  readonly route: RouteName;
  /** The whole corrected object, which gives every field its value. */
  readonly desired: AnyObject;
  readonly changes: readonly (Difference & { readonly policies: readonly string[] })[];
  /** Fields to name although no policy asked for them. */
  readonly carried?: readonly FieldPath[];
  readonly earlier?: Memory;
  /** The revision before, if that was on another route and so leaves no fields. */
  readonly after?: Memory;
}

/** Server-side apply removes a field that a manifest stops naming, so one leaves only if a policy removes it. */
export function remember({ route, desired, changes, carried = [], earlier, after = earlier }: Writing): Memory {
  const known = new Map<string, Omit<WrittenField, 'value'>>();
  for (const path of carried) known.set(formatPath(path), { path, policies: [] });
  for (const field of earlier?.fields ?? []) {
    // A value that someone has changed since is theirs, and is only carried along.
    const hasOurEntries = isTolerationsPath(field.path) && !equal(field.value, []);
    const isTheirs = !hasOurEntries && !equal(getField(desired, field.path), field.value);
    const removal = changes.find(({ path, to }) => to === undefined && overlaps(path, field.path));
    if (removal) known.set(formatPath(field.path), { path: field.path, policies: removal.policies });
    // Once it is gone, a field of that name is someone else's.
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
  // What we create has no uid yet, and is known by its annotations alone.
  const { uid, creationTimestamp } = createsObject({ route })
    ? { uid: undefined, creationTimestamp: undefined }
    : desired.metadata;
  return { object: refOf(desired), uid, createdAt: creationTimestamp, route, revision, file: earlier?.file, fields };
}

/** The second part of a revision. */
export function digestOf(route: RouteName, fields: readonly WrittenField[]): string {
  return digest(
    [
      route,
      sortBy(
        fields.filter(({ value }) => value !== undefined),
        ({ path }) => formatPath(path),
      ).map(({ path, value }) => [path, canonical(value)]),
    ],
    8,
  );
}

/** Whether the fields still have the values that the revision's digest was made of. */
export function matchesItsRevision({ revision, route, fields }: Memory): boolean {
  return revision.endsWith(digestOf(route, fields));
}

/** Naming `resources: {}` once must not lead to owning what is later put into it. */
function isFilledByOthers(object: AnyObject, path: FieldPath, value: unknown): boolean {
  return isObject(value) && !isEmpty(value) && !schemaAt(kindOf(object), path)?.atomic;
}

function removedBy({ from, to }: Difference, earlier: Omit<WrittenField, 'value'> | undefined) {
  const known = earlier?.removed ?? [];
  const removed = withoutTolerations([...known, ...withoutTolerations(asTolerations(from), known)], asTolerations(to));
  return removed.length > 0 ? canonical(removed) : undefined;
}
