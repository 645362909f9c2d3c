import { canonical, equal } from '../../core/base/json.js';
import { applyDifferences } from '../../core/kube/diff.js';
import { type FieldPath, getField } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { fitsRecorded } from '../../core/kube/left-out.js';
import { redact } from '../../core/kube/redact.js';
import { isTolerationsPath } from '../../core/kube/tolerations.js';
import { authorsOf, touches } from '../../core/plan/change.js';
import type { RouteName } from '../../core/plan/routes.js';
import { isApplied, type Memory, type WrittenField } from '../../memory/memory.js';
import { remember } from '../../memory/remember.js';
import type { Wanted } from './correction/git-correction.js';

/** Our patch for one object. */
export interface Patch {
  readonly route: RouteName;
  /** From the project. */
  readonly file: string;
  readonly fields: readonly { readonly path: FieldPath }[];
  /** The object as it is built without the patch. */
  readonly under: AnyObject;
  /** And with it. */
  readonly over: AnyObject;
}

/** The record notes what the source says under a patch, so that a later run sees when its owner changes that. */
export function memoryOf(
  { target, start, asked, changes, fresh, final: wanted }: Wanted,
  patch: Patch | undefined,
): Memory | undefined {
  const { recollection, record } = target.standing;
  const last = recollection?.memory;
  const earlier = last && !isApplied(last.route) ? last : undefined;
  if (fresh.length === 0 && start.patched.length === 0 && last === earlier)
    return earlier && record && { ...earlier, uid: record.uid, createdAt: record.createdAt };

  // The next run goes by the build, which has the source's own tolerations first, and may lack an empty list.
  const asBuilt = (patch ? [...changes, ...start.patched] : [])
    .map(({ path }) => ({ path, to: getField(patch?.over, path) }))
    .filter(({ path, to }) => isTolerationsPath(path) || to === undefined);
  const inClear = applyDifferences(wanted, asBuilt);
  // An app's file may have private text beside the policy's own, and the record must not repeat that.
  const recordable = [...(earlier?.fields ?? []), ...changes, ...fresh].flatMap(({ path }) => {
    const [value, noted] = [getField(inClear, path), earlier?.fields.find((field) => equal(field.path, path))];
    const isAsNoted = noted && !touches(fresh, path) && fitsRecorded(value, noted.value);
    const to = isAsNoted ? noted.value : target.discretion.ofNew(path, value);
    return equal(to, value) ? [] : [{ path, to }];
  });
  const final = applyDifferences(inClear, recordable);
  // When one policy's toleration leaves the patch, another's may be in the source.
  const isShared = ({ path, policies }: WrittenField) =>
    isTolerationsPath(path) && policies.length > 1 && touches(fresh, path);
  const standing = (earlier?.fields ?? []).filter(
    (field) => equal(getField(final, field.path), field.value) || touches(changes, field.path) || isShared(field),
  );
  // A line that leaves the patch may restart pods too. The value that the source then gives is no policy's.
  const unpatched = fresh
    .filter(({ path }) => !touches(changes, path) && !touches(standing, path))
    .map((change) => ({ ...change, policies: authorsOf(change.path, asked) }));
  // While an object waits, its patch may hide a toleration that the source has got since. No policy has removed that.
  const written = [...changes, ...unpatched].map((change) =>
    touches(asked, change.path) ? change : { ...change, from: undefined },
  );
  const remembered = remember({
    route: patch?.route ?? 'source',
    final,
    changes: written,
    earlier: earlier && { ...earlier, fields: standing, file: undefined },
    after: last,
  });
  const wasOf = ({ path }: WrittenField) =>
    touches(fresh, path)
      ? { value: canonical(getField(target.live, path)) }
      : standing.find((field) => equal(field.path, path))?.was;
  const memory = { ...remembered, fields: remembered.fields.map((field) => ({ ...field, was: wasOf(field) })) };
  if (!patch) return memory;
  const under = redact(patch.under, target.publicTexts);
  const underPatchOf = ({ path }: WrittenField) => {
    // A change of the source that no policy has answered yet is still to be seen by the next run.
    const isAnswered = touches(asked, path) || isTolerationsPath(path);
    const noted = isAnswered ? undefined : standing.find((field) => equal(field.path, path))?.underPatch;
    return noted ?? { value: canonical(getField(under, path)) };
  };
  const fields = memory.fields.map((field) =>
    touches(patch.fields, field.path) ? { ...field, underPatch: underPatchOf(field) } : field,
  );
  return { ...memory, patchedIn: patch.file, fields };
}
