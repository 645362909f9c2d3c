import { equal } from '../../../core/base/json.js';
import { isDestructive } from '../../../core/kube/destructive.js';
import { applyDifferences } from '../../../core/kube/diff.js';
import { getField } from '../../../core/kube/field-path.js';
import { redact } from '../../../core/kube/redact.js';
import { isTolerationsPath } from '../../../core/kube/tolerations.js';
import { usesManifest } from '../../../core/plan/routes.js';
import type { Request } from '../../../deliver/git/proof/wish.js';
import type { Repository } from '../../../deliver/git/repository/repository.js';
import type { Recorded, Reversal } from '../../../memory/memory.js';
import { remember } from '../../../memory/remember.js';
import { reversalOf, slotsOf, withReversals } from '../../../memory/reversals.js';
import type { Move, MovedObject } from './move.js';

/** What the record says of an object once its transformers have become ordinary edits. */
export function recordAfter(moved: MovedObject, { grants }: Move, repository: Repository): Recorded | undefined {
  const { target, wish } = moved;
  const { record, recollection } = target.standing;
  if (!record || !recollection || usesManifest(record)) return undefined;

  const earlier = { ...recollection.memory, file: undefined };
  const inPatch = wish.requests.filter((request) => grants.get(request)?.route === 'patch');
  const patch = inPatch.map((request) => grants.get(request)?.edit).find(Boolean);
  const patchedIn = patch ? repository.nameOf(patch.file) : record.patchedIn;
  // The source may have got tolerations of its own since the record was written.
  const values = earlier.fields.map(({ path, value }) => ({
    path,
    to: (isTolerationsPath(path) && getField(wish.desired, path)) || value,
  }));
  const desired = applyDifferences(target.live, values);
  const memory = remember({ route: patchedIn ? 'patch' : 'source', desired, changes: [], earlier });
  // The planner works out every patch afresh, and then notes how to undo it.
  const inSource = wish.requests.filter((request) => !inPatch.includes(request));
  const reversals = withReversals(
    record.reversals ?? [],
    inSource.flatMap((request) => reversalsOf(request, moved)),
  );
  return {
    ...memory,
    fields: memory.fields.map((field) => ({ ...earlier.fields.find(({ path }) => equal(path, field.path)), ...field })),
    patchedIn,
    told: record.told,
    reversals: reversals.length > 0 ? reversals : undefined,
    text: () => undefined,
  };
}

/** 0.1.0 recorded no old values, since the source still had them. An edit overwrites them, and an undo needs them. */
function reversalsOf({ path, policies }: Request, { target, source, wish }: MovedObject): Reversal[] {
  const { discretion, intents, publicTexts } = target;
  const from = getField(source, path);
  if (from === undefined || isTolerationsPath(path) || isDestructive(path, from)) return [];
  const slots = slotsOf(path, redact(source, publicTexts), redact(wish.desired, publicTexts));
  return policies
    .filter((name) => intents.some(({ policy, reversals }) => policy.name === name && !reversals))
    .flatMap((policy) => slots.map((slot) => reversalOf(policy, slot, discretion)));
}
