import { versionMoves } from '../../../cluster/store/version-moves.js';
import { canonical, equal, isEmpty, pick } from '../../../core/base/json.js';
import { DIGESTS, FNV32 } from '../../../core/kube/annotations.js';
import { isDestructive } from '../../../core/kube/destructive.js';
import { applyDifferences, type Difference, differenceAt, fieldsOf } from '../../../core/kube/diff.js';
import { type FieldPath, getField, itemsOn, outermostNew, overlaps, withField } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { fitsRecorded, marksIn } from '../../../core/kube/left-out.js';
import { redact } from '../../../core/kube/redact.js';
import {
  asTolerations,
  isTolerationsPath,
  lacking,
  mergeTolerations,
  withoutTolerations,
} from '../../../core/kube/tolerations.js';
import type { Toleration } from '../../../core/kube/types.js';
import { touches } from '../../../core/plan/change.js';
import { isHold } from '../../../core/plan/plan.js';
import { usesManifest } from '../../../core/plan/routes.js';
import type { Versions } from '../../../core/plan/versions.js';
import type { WrittenField } from '../../../memory/memory.js';
import { isKeyOfCreatedItem } from '../../../memory/recall.js';
import type { Intent } from '../../../policy/evaluate/intent.js';
import { mergeIntents } from '../../../policy/evaluate/merge.js';
import type { Start } from '../../correction.js';
import type { Abilities } from '../../guards/proposal.js';
import type { Stops } from '../../stops.js';
import type { Reopened } from '../patches/added-values.js';
import { committedOrder } from '../patches/hidden.js';
import type { Subject } from './subject.js';

export const IN_SOURCE: Abilities = { removes: true, scales: true, pins: false };

/**
 * `source` and `committed` have the defaults that the API server and webhooks fill in, so that a policy finds those
 * too.
 */
export interface GitStart extends Start, Pick<Versions, 'source' | 'committed'> {
  /** The same two versions as the files build them, without those defaults. */
  readonly asBuilt: Pick<Versions, 'source' | 'committed'>;
  /** What our patch changes in the source. */
  readonly patched: readonly Difference[];
  /** The part of our patch that does not give way to the source. */
  readonly kept: readonly Difference[];
}

/**
 * Policies run on what Git builds, since that may be ahead of the cluster. `built` is the object without our patch,
 * and `patched` what that changes, unless it has broken the build.
 */
export function startInGit(
  subject: Subject,
  built: AnyObject,
  patched: readonly Difference[] | undefined,
  stops: Stops,
): GitStart {
  const { target } = subject;
  const active = stops.activeOf(target);
  const { live, standing } = target;
  const memory = standing.recollection?.memory;
  const fields = memory?.fields ?? [];
  const redacted = redact(canonical(built), target.publicTexts);
  const inPatch = fields.filter(({ underPatch }) => underPatch);
  const ofPatch = patched ?? recorded(inPatch, redacted);
  const undone = active.flatMap(({ reversals = [] }) => reversals);
  const authored = fields.filter(({ policies }) => policies.length > 0);
  const source = withLiveDefaults(redacted, live, [...ofPatch, ...undone, ...authored]);
  const committed = applyDifferences(source, ofPatch);
  const asBuilt = { source: redacted, committed: applyDifferences(redacted, ofPatch) };

  // If the whole target is held or waits, its patch must stay as it is.
  const kept = stops.on(target) ? ofPatch : keptOf(ofPatch, { asBuilt, source }, subject, active);
  // An app has taken over an object that our manifest corrected. Its first sync loses those fields, unless its source
  // has them by then.
  const inherits = memory && usesManifest(memory) && active.length > 0;
  const unbuilt = authored.filter(({ path }) => !isTolerationsPath(path) && getField(redacted, path) === undefined);
  const inherited = inherits ? recorded(unbuilt, redacted) : [];
  return {
    source,
    committed,
    asBuilt,
    patched: ofPatch,
    kept,
    before: committed,
    input: applyDifferences(source, [...kept, ...inherited]),
    earlier: fields,
    abilities: IN_SOURCE,
  };
}

/** Fields of the record, apart from those in a container or another entry that the source has dropped. */
function recorded(fields: readonly WrittenField[], object: AnyObject): Difference[] {
  const created = fields.filter(isKeyOfCreatedItem).map(({ path }) => path.slice(0, -1));
  const exists = (item: FieldPath) =>
    getField(object, item) !== undefined || created.some((other) => equal(other, item));
  return fields
    .filter(({ path, value }) => itemsOn(path).every(exists) && marksIn(value).length === 0)
    .map(({ path, value, underPatch }) => {
      const from = getField(object, path);
      const ours = withoutTolerations(asTolerations(value), asTolerations(underPatch?.value));
      return { path, from, to: isTolerationsPath(path) ? mergeTolerations(asTolerations(from), ours) : value };
    });
}

/**
 * Fills in what only the live object has. The fields in `ours` stay empty, since their live values are ones that we
 * wrote.
 */
function withLiveDefaults(built: AnyObject, live: AnyObject, ours: readonly { path: FieldPath }[]): AnyObject {
  const filled = fieldsOf({ ...live, status: undefined } as AnyObject).filter(({ path, to }) => {
    if (typeof to === 'object' || path.includes('metadata') || getField(built, path) !== undefined) return false;
    return !touches(ours, outermostNew(path, built));
  });
  const { labels } = built.metadata;
  // The digests of a ConfigMap's data are computed when the state is read, so no build has them.
  const digests = pick(live.metadata.annotations, [DIGESTS, FNV32]);
  const annotations = isEmpty(digests) ? built.metadata.annotations : { ...built.metadata.annotations, ...digests };
  const metadata = { ...live.metadata, labels, annotations };
  return { ...applyDifferences(built, filled), metadata, status: getField(live, ['status']) } as AnyObject;
}

/** Taking a field out of a patch would restart a database, so it stays until the source changes that very field. */
function keptOf(
  patched: readonly Difference[],
  { asBuilt, source }: Pick<GitStart, 'asBuilt' | 'source'>,
  { target: { intents, standing, live, operated }, blind, reopened = [] }: Subject,
  active: readonly Intent[],
): Difference[] {
  const fields = standing.recollection?.memory.fields ?? [];
  const absent = [...blind, ...intents.filter((intent) => !active.includes(intent)).map(({ policy }) => policy.name)];
  const afresh = patched.length > 0 ? mergeIntents(active, source) : [];
  // The source may have risen to a version that is still below the one that the database runs.
  const goesBackWithout = ({ path, from, to }: Difference) =>
    [withField(source, path, to), withField(source, path, getField(live, path) ?? to)].some((running) =>
      versionMoves(running, withField(source, path, from), operated).some(({ order }) => order === 'older'),
    );

  return withoutCopies(patched, reopened, fields, asBuilt).flatMap((difference): Difference[] => {
    const { path, from, to } = difference;
    const field = fields.find((candidate) => touches([candidate], path));
    const values = reopened.filter((value) => touches([value], path));
    if (isTolerationsPath(path) && Array.isArray(to))
      return [{ path, from, to: rebasedTolerations(from, to, field, values[0]) }];
    // A patch that adds a whole map hides the keys that the source has put there since.
    if (to === undefined && !field) return [];
    const isBy = (policies: readonly string[]) => field?.policies.some((policy) => policies.includes(policy));
    // A policy that raises a number asks nothing if the source has none. The number that we wrote must stay all the
    // same.
    const isStillWanted = isBy(absent) || (from === undefined && isBy(active.map(({ policy }) => policy.name)));
    if (isDestructive(path, from) || isStillWanted) return [difference];
    // If the record does not tell what the source had, the patch gives way wherever a policy would set the field
    // afresh.
    const isUntold = values.length === 0 && (!field?.underPatch || marksIn(field.underPatch.value).length > 0);
    const hasSourceChanged =
      values.some(({ isHiding }) => isHiding) ||
      (field?.underPatch && !fitsRecorded(getField(asBuilt.source, field.path), field.underPatch.value)) ||
      (isUntold && !isHold(afresh) && touches(afresh, path));
    const mayGoBack = isBy(active.filter(({ policy }) => policy.allowDowngrade).map(({ policy }) => policy.name));
    return hasSourceChanged && (mayGoBack || !goesBackWithout(difference)) ? [] : [difference];
  });
}

/** Of a list or a map that a Helm value of ours repeats, only the fields that we wrote are ours to keep. */
function withoutCopies(
  patched: readonly Difference[],
  reopened: readonly Reopened[],
  fields: readonly WrittenField[],
  { source, committed }: GitStart['asBuilt'],
): Difference[] {
  return patched.flatMap((difference) => {
    if (!reopened.some(({ copies }) => touches(copies, difference.path))) return [difference];
    const own = fields.filter(({ path }) => overlaps(path, difference.path));
    if (own.some(({ path }) => path.length <= difference.path.length)) return [difference];
    return committedOrder(own, committed).map(({ path }) => differenceAt(path, source, committed));
  });
}

/** The source's tolerations, with the entries that we have added and without those that we have removed. */
function rebasedTolerations(
  source: unknown,
  committed: Toleration[],
  field: WrittenField | undefined,
  value: Reopened | undefined,
): Toleration[] {
  // A list of Helm values repeats the entries below it. Those are not ours, and go or change when the source's do.
  const repeated = asTolerations(value ? value.below : field?.underPatch?.value);
  const removed = withoutTolerations([...(field?.removed ?? []), ...(value ? repeated : [])], committed);
  const own = withoutTolerations(asTolerations(source), removed);
  const outdated = lacking(repeated, source);
  const kept = lacking(committed, outdated);
  const isAsBefore = withoutTolerations(own, kept).length === 0;
  return isAsBefore ? kept : mergeTolerations(own, lacking(kept, own));
}
