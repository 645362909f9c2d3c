import { sortBy } from '../core/base/collections.js';
import { isDestructive } from '../core/kube/destructive.js';
import { type FieldPath, formatPath, getField, itemsOn, withField } from '../core/kube/field-path.js';
import type { AnyObject } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';
import { schemaAt } from '../core/kube/schema.js';
import { isStoredAs } from '../core/kube/stored-as.js';
import { asTolerations, isTolerationsPath, withoutTolerations } from '../core/kube/tolerations.js';
import { createsObject, usesManifest } from '../core/plan/routes.js';
import { authorsByPath, fromAnnotations, isAnnotated } from './annotations.js';
import { countOf, type History, type Memory, type Recorded, type WrittenField } from './memory.js';
import { matchesItsRevision } from './remember.js';
import { isLeftAlone, parseReviewed, revisionCountOf } from './reviewed.js';

export interface Recollection {
  /** The last revision, with every field of every revision. */
  readonly memory: Memory;
  /** Whether the state shows that revision. */
  readonly isConfirmed: boolean;
  /** The images of the revision that the state does show. */
  readonly syncedImages: readonly WrittenField[];
}

/** The records under this id, the latest first. */
export function recordsOf(history: History, id: string): Recorded[] {
  const records = [history.current.get(id), history.base?.get(id)].filter((record) => record !== undefined);
  return records.sort((a, b) => countOf(b) - countOf(a));
}

export function allRecordsIn({ current, base }: History): Recorded[] {
  return [...current.values(), ...(base?.values() ?? [])];
}

/** A new uid is a new object, unless a restore has brought the annotations back with it. */
export function isAbout(memory: Memory, live: AnyObject): boolean {
  if (isAnnotated(live)) return true;
  return !createsObject(memory) && (memory.uid === undefined || memory.uid === live.metadata.uid);
}

/** Whether the state still shows an object that had been replaced by the time of the record. */
export function predates(live: AnyObject, { uid, createdAt = '' }: Memory): boolean {
  return uid !== live.metadata.uid && (live.metadata.creationTimestamp ?? createdAt) < createdAt;
}

/** Joins what the records and the object's annotations say, since any of them may be behind. */
export function recall(records: readonly Memory[], live: AnyObject | undefined): Recollection | undefined {
  const stated = live && fromAnnotations(live);
  const annotated = stated && withoutDoubtfulImages(stated);
  const all = [...records, ...(annotated ? [annotated] : [])].sort((a, b) => countOf(b) - countOf(a));
  const [latest] = all;
  if (!latest) return undefined;
  const related = all.filter((one) => one.route === latest.route || (usesManifest(one) && usesManifest(latest)));
  const fields = new Map(
    related.reverse().flatMap((memory) => memory.fields.map((field) => [formatPath(field.path), field])),
  );
  return {
    memory: { ...latest, file: records[0]?.file, fields: sortBy(fields.values(), ({ path }) => formatPath(path)) },
    isConfirmed: annotated?.revision === latest.revision,
    syncedImages: annotated?.fields.filter(({ path }) => path.at(-1) === 'image') ?? [],
  };
}

/** Annotations give the values that the object has now. A hand upgrade must not pass for ours, which a policy may take back. */
function withoutDoubtfulImages(memory: Memory): Memory {
  if (!usesManifest(memory) || matchesItsRevision(memory)) return memory;
  return {
    ...memory,
    fields: memory.fields.map((field) => (field.path.at(-1) === 'image' ? { ...field, policies: [] } : field)),
  };
}

/** The object in the spelling that we wrote, where the API server has only respelt, defaulted or left out a value. */
export function respelt(live: AnyObject, { fields }: Memory): AnyObject {
  const synced = authorsByPath(live);
  return fields.reduce((object, { path, value }) => {
    const current = getField(live, path);
    const isThere =
      value !== undefined &&
      (current !== undefined || (synced.has(formatPath(path)) && itemsOn(path).every((item) => getField(live, item))));
    return isThere && current !== value && isStoredAs(value, current, schemaAt(kindOf(live), path))
      ? withField(object, path, value)
      : object;
  }, live);
}

/**
 * The object as it will be once everything written has been synced. Policies start from this, so a stale snapshot
 * rolls nothing back.
 */
export function onceSynced(live: AnyObject, { fields, reviewed }: Memory): AnyObject {
  const expectations = parseReviewed(reviewed).get(revisionCountOf(live)) ?? [];
  const created = new Set(fields.filter(isKeyOfCreatedItem).map(({ path }) => formatPath(path.slice(0, -1))));
  const exists = (item: FieldPath) => getField(live, item) !== undefined || created.has(formatPath(item));
  return fields.reduce((object, field) => {
    const { path, value, policies } = field;
    // A carried field follows the state, and a policy has to ask afresh for a value that deletes data.
    if (policies.length === 0 || isDestructive(path, value) || !itemsOn(path).every(exists)) return object;
    // An earlier revision has set it, so whatever the state has is someone's later change.
    if (expectations.length > 0 && isLeftAlone(live, path, expectations)) return object;
    if (value === undefined) return withField(object, path, undefined);
    return withField(object, path, isTolerationsPath(path) ? rebased(field, getField(live, path)) : value);
  }, live);
}

export function isKeyOfCreatedItem({ path, policies }: WrittenField): boolean {
  const [item, key] = path.slice(-2);
  return policies.length > 0 && typeof item === 'object' && typeof key === 'string' && key in item;
}

/** The list is atomic, so what others have added since has to be written too. */
function rebased({ value, removed = [] }: WrittenField, current: unknown): unknown {
  const written = asTolerations(value);
  return [...written, ...withoutTolerations(asTolerations(current), [...written, ...removed])];
}
