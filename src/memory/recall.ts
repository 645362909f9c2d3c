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
import { expectedOf, isLeftAlone } from './reviewed.js';

export interface Recollection {
  /** The latest revision, with the fields of the earlier ones merged in. */
  readonly memory: Memory;
  /** Whether the live object's annotations show the latest revision, so that it has been synced. */
  readonly isConfirmed: boolean;
  /** The images of the revision that the live object's annotations show. */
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

/** Whether a memory is about this very object. A new uid is a new object, unless a restore kept our annotations. */
export function isAbout(memory: Memory, live: AnyObject): boolean {
  if (isAnnotated(live)) return true;
  return !createsObject(memory) && (memory.uid === undefined || memory.uid === live.metadata.uid);
}

/** Whether the state is so stale that it shows an older object of the same name than the one in the record. */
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

/**
 * Annotations name our fields but take their values from the live object. If those no longer fit the revision, an image
 * may be a hand upgrade. It then loses its policies, so that no policy may lower it.
 */
function withoutDoubtfulImages(memory: Memory): Memory {
  if (!usesManifest(memory) || matchesItsRevision(memory)) return memory;
  return {
    ...memory,
    fields: memory.fields.map((field) => (field.path.at(-1) === 'image' ? { ...field, policies: [] } : field)),
  };
}

/**
 * The baseline: the live object with our spelling of the values that the API server has only normalised, as `1000m` to
 * `1`.
 */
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
  const expectations = expectedOf(live, reviewed) ?? [];
  const created = new Set(fields.filter(isKeyOfCreatedItem).map(({ path }) => formatPath(path.slice(0, -1))));
  const exists = (item: FieldPath) => getField(live, item) !== undefined || created.has(formatPath(item));
  return fields.reduce((object, field) => {
    const { path, value, policies } = field;
    // A field that no policy asked for keeps its live value. A value that deletes data has to be asked for again.
    if (policies.length === 0 || isDestructive(path, value) || !itemsOn(path).every(exists)) return object;
    // The pending manifest does not change this field, so a live value that differs is someone's later change.
    if (expectations.length > 0 && isLeftAlone(live, path, expectations)) return object;
    if (value === undefined) return withField(object, path, undefined);
    return withField(object, path, isTolerationsPath(path) ? rebased(field, getField(live, path)) : value);
  }, live);
}

export function isKeyOfCreatedItem({ path, policies }: WrittenField): boolean {
  const [item, key] = path.slice(-2);
  return policies.length > 0 && typeof item === 'object' && typeof key === 'string' && key in item;
}

/** Tolerations are an atomic list, so the entries that others have added since have to be written too. */
function rebased({ value, removed = [] }: WrittenField, current: unknown): unknown {
  const written = asTolerations(value);
  return [...written, ...withoutTolerations(asTolerations(current), [...written, ...removed])];
}
