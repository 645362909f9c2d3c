import { uniqueBy } from '../../core/base/collections.js';
import { canonical, equal } from '../../core/base/json.js';
import type { FieldPath } from '../../core/kube/field-path.js';
import { formatPath, getField } from '../../core/kube/field-path.js';
import { fitsRecorded } from '../../core/kube/left-out.js';
import { redact } from '../../core/kube/redact.js';
import { isTolerationsPath } from '../../core/kube/tolerations.js';
import { attributed, touches } from '../../core/plan/change.js';
import { usesManifest } from '../../core/plan/routes.js';
import type { Versions } from '../../core/plan/versions.js';
import type { Memory, WrittenField } from '../../memory/memory.js';
import { carriedOver, entryOfChange, memoryWith } from '../../memory/remember.js';
import type { GitCorrection } from './correction/git-correction.js';

/** Our patch for one object. Its versions are what the edited files build without the patch, and with it. */
export interface Patch extends Pick<Versions, 'source' | 'desired'> {
  /** From the project. */
  readonly file: string;
  readonly fields: readonly { readonly path: FieldPath }[];
}

/** One field that an edit has touched, in this run or before. */
interface Touched {
  readonly path: FieldPath;
  /** What the next run will find, as far as the record may show it. */
  readonly value: unknown;
  /** Its entry in the record, unless someone else has changed the field since. */
  readonly noted?: WrittenField;
  /** Whether our patch hides what the owner does to the field in the source. */
  readonly hidesSource: boolean;
}

/**
 * The record is written for the next run, which will have only the files and the state to go by. Each field gets its
 * entry by itself, from three questions: what value that run will find, whose that value is, and what it replaced.
 */
export function memoryOf(correction: GitCorrection, patch: Patch | undefined): Memory | undefined {
  const { target, start, changes, fresh, desired } = correction;
  const { recollection, record } = target.standing;
  const last = recollection?.memory;
  const earlier = usesManifest(last) ? undefined : last;
  if (fresh.length === 0 && start.patched.length === 0 && last === earlier)
    return earlier && record && { ...earlier, uid: record.uid, createdAt: record.createdAt };

  const fields = uniqueBy([...changes, ...fresh, ...(earlier?.fields ?? [])], ({ path }) => formatPath(path)).map(
    ({ path }) => touchedAt(path, entryAt(path, earlier?.fields ?? []), correction, patch),
  );
  const staying = [...changes, ...fields.filter(({ noted }) => noted)];
  const entries = fields.flatMap((field) => {
    const entry = entryFor(field, correction, !touches(staying, field.path));
    return entry ? { ...entry, ...replacedBy(field, correction, patch) } : [];
  });
  return {
    ...memoryWith(entries, patch ? 'patch' : 'source', desired, last),
    ...(patch && { patchedIn: patch.file }),
    ...(earlier?.chartMade && { chartMade: earlier.chartMade }),
  };
}

function touchedAt(
  path: FieldPath,
  noted: WrittenField | undefined,
  { target, start, changes, fresh, desired }: GitCorrection,
  patch: Patch | undefined,
): Touched {
  const patched = getField(patch && entryAt(path, [...changes, ...start.patched]) ? patch.desired : desired, path);
  const { built, outlastsEdit, hidesSource } = isTolerationsPath(path)
    ? asPool(patched, noted)
    : asSingle(patched, getField(desired, path));
  const isEdited = touches(fresh, path);
  // An app's file may have private text beside the policy's own, and the record must not repeat that.
  const isAsNoted = noted && !isEdited && fitsRecorded(built, noted.value);
  const value = isAsNoted ? noted.value : target.discretion.ofNew(path, built);
  const isOurs = equal(value, noted?.value) || touches(changes, path) || (isEdited && outlastsEdit);
  return { path, value, noted: isOurs ? noted : undefined, hidesSource };
}

/** Most fields have a single value, which our patch replaces. A build lacks it if it is an empty list. */
function asSingle(patched: unknown, desired: unknown) {
  return { built: patched === undefined ? undefined : desired, outlastsEdit: false, hidesSource: true };
}

/**
 * Tolerations are a pool, to which the source and each policy add entries of their own. So only the build tells their
 * order, one policy's entries stay when another's leave, and the source's new entries show through our patch.
 */
function asPool(patched: unknown, noted: WrittenField | undefined) {
  return { built: patched, outlastsEdit: (noted?.policies.length ?? 0) > 1, hidesSource: false };
}

/**
 * A field is set by this run's edits, stands as an earlier run left it, or is leaving our patch. Leaving may restart pods
 * too, so the record follows that until it is synced.
 */
function entryFor(
  { path, value, noted }: Touched,
  { asked, changes, fresh }: GitCorrection,
  mayLeave: boolean,
): WrittenField | undefined {
  const standing = noted && carriedOver(noted, value, changes);
  const change = entryAt(path, mayLeave ? attributed(fresh, asked) : changes);
  if (!change) return standing;
  // Only a policy removes a toleration. Our patch may merely hide one that the source has got since.
  return entryOfChange(touches(asked, path) ? change : { ...change, from: undefined }, value, standing);
}

/** `was` tells a later run whether the edit has been synced, and `underPatch` whether the owner has changed the source. */
function replacedBy(
  { path, noted, hidesSource }: Touched,
  { target, asked, fresh }: GitCorrection,
  patch: Patch | undefined,
): Pick<WrittenField, 'was' | 'underPatch'> {
  const was = touches(fresh, path) ? { value: canonical(getField(target.live, path)) } : noted?.was;
  if (!patch || !touches(patch.fields, path)) return { was };
  // A hidden change of the source that no policy has answered yet has to show in the next run too.
  if (hidesSource && !touches(asked, path) && noted?.underPatch) return { was, underPatch: noted.underPatch };
  return { was, underPatch: { value: canonical(getField(redact(patch.source, target.publicTexts), path)) } };
}

function entryAt<T extends { readonly path: FieldPath }>(path: FieldPath, fields: readonly T[]): T | undefined {
  return fields.find((field) => equal(field.path, path));
}
