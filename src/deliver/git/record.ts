import { canonical, equal } from '../../core/base/json.js';
import { applyDifferences } from '../../core/kube/diff.js';
import type { FieldPath } from '../../core/kube/field-path.js';
import { getField } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { fitsRecorded } from '../../core/kube/left-out.js';
import { redact } from '../../core/kube/redact.js';
import { isTolerationsPath } from '../../core/kube/tolerations.js';
import type { Change } from '../../core/plan/change.js';
import { authorsOf, touches } from '../../core/plan/change.js';
import { usesManifest } from '../../core/plan/routes.js';
import type { Versions } from '../../core/plan/versions.js';
import type { Memory, WrittenField } from '../../memory/memory.js';
import { remember } from '../../memory/remember.js';
import type { GitCorrection } from './correction/git-correction.js';

/** Our patch for one object. Its versions are what the edited files build without the patch, and with it. */
export interface Patch extends Pick<Versions, 'source' | 'desired'> {
  /** From the project. */
  readonly file: string;
  readonly fields: readonly { readonly path: FieldPath }[];
}

/**
 * The record is written for the next run, which will have only the files and the state to go by. For each field it
 * answers three questions: what value that run will find, which policies that value belongs to, and what it replaced.
 */
export function memoryOf(correction: GitCorrection, patch: Patch | undefined): Memory | undefined {
  const { target, start, fresh } = correction;
  const { recollection, record } = target.standing;
  const last = recollection?.memory;
  const earlier = usesManifest(last) ? undefined : last;
  if (fresh.length === 0 && start.patched.length === 0 && last === earlier)
    return earlier && record && { ...earlier, uid: record.uid, createdAt: record.createdAt };

  const values = valuesToFind(correction, patch, earlier?.fields ?? []);
  const { kept, written } = authorship(correction, values, earlier?.fields ?? []);
  const memory = remember({
    route: patch ? 'patch' : 'source',
    desired: values,
    changes: written,
    earlier: earlier && { ...earlier, fields: kept, file: undefined },
    after: last,
  });
  const fields = memory.fields.map((field) => ({
    ...field,
    ...replacedBy(field, correction, patch, entryAt(field.path, kept)),
  }));
  return { ...memory, ...(patch && { patchedIn: patch.file }), fields };
}

/** The desired object, as the next run will build it and as far as the record may show it. */
function valuesToFind(
  { target, start, changes, fresh, desired }: GitCorrection,
  patch: Patch | undefined,
  earlier: readonly WrittenField[],
): AnyObject {
  // A patched build has the source's own tolerations first, and may lack an empty list.
  const asPatched = (patch ? [...changes, ...start.patched] : [])
    .map(({ path }) => ({ path, to: getField(patch?.desired, path) }))
    .filter(({ path, to }) => isTolerationsPath(path) || to === undefined);
  const inClear = applyDifferences(desired, asPatched);
  // An app's file may have private text beside the policy's own, and the record must not repeat that.
  const hidden = [...earlier, ...changes, ...fresh].flatMap(({ path }) => {
    const [value, noted] = [getField(inClear, path), entryAt(path, earlier)];
    const isAsNoted = noted && !touches(fresh, path) && fitsRecorded(value, noted.value);
    const to = isAsNoted ? noted.value : target.discretion.ofNew(path, value);
    return equal(to, value) ? [] : [{ path, to }];
  });
  return applyDifferences(inClear, hidden);
}

/** The earlier fields that are still ours, and the changes that this run notes on top of them. */
function authorship(
  { asked, changes, fresh }: GitCorrection,
  values: AnyObject,
  earlier: readonly WrittenField[],
): { kept: WrittenField[]; written: Change[] } {
  // Tolerations are one field. When one policy's entry leaves our patch, another's may still be in the source.
  const isShared = ({ path, policies }: WrittenField) =>
    isTolerationsPath(path) && policies.length > 1 && touches(fresh, path);
  const kept = earlier.filter(
    (field) => equal(getField(values, field.path), field.value) || touches(changes, field.path) || isShared(field),
  );
  // A line that leaves our patch may restart pods too, so the record follows it until it is synced.
  const leaving = fresh
    .filter(({ path }) => !touches(changes, path) && !touches(kept, path))
    .map((change) => ({ ...change, policies: authorsOf(change.path, asked) }));
  // Only a policy removes a toleration. Our patch may merely hide one that the source has got since.
  const written = [...changes, ...leaving].map((change) =>
    touches(asked, change.path) ? change : { ...change, from: undefined },
  );
  return { kept, written };
}

/** `was` tells a later run whether the edit has been synced, and `underPatch` whether the owner has changed the source. */
function replacedBy(
  { path }: WrittenField,
  { target, asked, fresh }: GitCorrection,
  patch: Patch | undefined,
  noted: WrittenField | undefined,
): Pick<WrittenField, 'was' | 'underPatch'> {
  const was = touches(fresh, path) ? { value: canonical(getField(target.live, path)) } : noted?.was;
  if (!patch || !touches(patch.fields, path)) return { was };
  // A change of the source that no policy has answered yet has to show in the next run too.
  const isAnswered = touches(asked, path) || isTolerationsPath(path);
  if (!isAnswered && noted?.underPatch) return { was, underPatch: noted.underPatch };
  return { was, underPatch: { value: canonical(getField(redact(patch.source, target.publicTexts), path)) } };
}

function entryAt(path: FieldPath, fields: readonly WrittenField[]): WrittenField | undefined {
  return fields.find((field) => equal(field.path, path));
}
