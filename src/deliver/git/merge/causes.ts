import { uniqueBy } from '../../../core/base/collections.js';
import { isEmpty } from '../../../core/base/json.js';
import { CONTROLLER_KEYS, INSTANCE_LABEL, isBookkeeping } from '../../../core/kube/annotations.js';
import type { Difference } from '../../../core/kube/diff.js';
import { fieldsOf } from '../../../core/kube/diff.js';
import type { FieldOwners } from '../../../core/kube/field-owners.js';
import { fieldOwnersOf } from '../../../core/kube/field-owners.js';
import type { FieldPath } from '../../../core/kube/field-path.js';
import { formatPath, getField } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { parseImage } from '../../../core/kube/image.js';
import { BUILT_IN_KINDS, kindOf } from '../../../core/kube/kinds.js';
import { isLeftOut, LEFT_OUT } from '../../../core/kube/left-out.js';
import { schemaAt } from '../../../core/kube/schema.js';
import { asTolerations, isTolerationsPath, withoutTolerations } from '../../../core/kube/tolerations.js';
import type { Toleration } from '../../../core/kube/types.js';
import { touches } from '../../../core/plan/change.js';
import { droppedBetween, hasHiddenText, mayBeStoredAs, unmetIn } from './unmet.js';

/** What tells why a live object differs from its build. */
export interface Evidence {
  readonly live: AnyObject;
  /** The object as the files of its app's last sync build it. Undefined if those files are not known. */
  readonly synced?: AnyObject;
  /** The fields that Git has changed since then, redacted ones too. */
  readonly committed: readonly FieldPath[];
  /** The manifest that the controller has last sent, if the object has a copy. Its free text is redacted. */
  readonly applied?: AnyObject;
  /** The app was built without some input, which may override any value. */
  readonly isPartial: boolean;
}

/**
 * Why a field differs. The next sync changes it in the first three cases.
 * - `commit`: Git has changed it since the last sync.
 * - `hand`: someone has changed it in the cluster.
 * - `unknown`: the state does not tell.
 * - `admission`: the controller has sent the same before, and something changes it on its way in.
 */
export type Cause = 'commit' | 'hand' | 'unknown' | 'admission';

export interface Caused extends Difference {
  readonly cause: Cause;
}

/** Helm and the controllers overwrite these labels of an object, whatever its manifest says. */
const OVERWRITTEN_LABELS = [INSTANCE_LABEL, 'app.kubernetes.io/managed-by'];

/** Every field in which a sync of `built` might change the live object, with the reason why it differs. */
export function differencesOf(built: AnyObject, evidence: Evidence): Caused[] {
  const unmet = unmetIn(evidence.live, built);
  const unseen = hiddenChangesOf(built, evidence).filter(({ path }) => !touches(unmet, path));
  return [
    ...[...unmet, ...droppedFrom(built, evidence)].map((one) => ({ ...one, cause: causeOf(one, built, evidence) })),
    ...unseen,
  ].filter((one) => !isOwnMark(one) && !(evidence.isPartial && one.cause === 'unknown'));
}

/** The entries of a live list of tolerations that a webhook adds, and will add again to whatever list is sent. */
export function admittedTolerations(path: FieldPath, { live, synced, applied }: Evidence): Toleration[] {
  const sent = applied ?? synced;
  if (!sent || fieldOwnersOf(live)?.isTaken(path)) return [];
  return withoutTolerations(asTolerations(getField(live, path)), asTolerations(getField(sent, path)));
}

/** Whether the controller has sent another value than we build of the very same files. */
export function isMisbuilt(difference: Caused, built: AnyObject, evidence: Evidence): boolean {
  const { synced, applied, isPartial } = evidence;
  const { path, cause } = difference;
  if (!synced || isPartial || cause === 'hand' || !agreeIn(path, built, synced)) return false;
  return applied ? !agreeIn(path, built, applied) : !looksAdmitted(difference);
}

function causeOf(difference: Difference, built: AnyObject, { live, synced, applied, isPartial }: Evidence): Cause {
  const { path, from, to } = difference;
  // `kubectl scale` leaves a count of 0 without an owner, so it would pass for a webhook's work.
  if (from === 0 && formatPath(path) === 'spec.replicas' && getField(synced, path) !== 0) return 'hand';
  if (synced && !agreeIn(path, built, synced)) return 'commit';
  const owners = fieldOwnersOf(live);
  if (owners?.isTaken(path) && !owners.isSent(path)) return 'hand';
  // A chart that was published again gives another manifest, although no file has changed.
  if (applied ? !agreeIn(path, built, applied) : !synced) return 'unknown';
  if (path.at(-1) === 'image' && !looksAdmitted(difference)) return 'unknown';

  // The API server drops the fields that a custom resource's definition lacks.
  if (from === undefined) return BUILT_IN_KINDS.has(kindOf(live)) && !isPartial ? 'hand' : 'admission';
  return owners || to === undefined || looksAdmitted(difference) ? 'admission' : 'unknown';
}

/** What webhooks commonly do: add tolerations or node labels, and move or pin an image without changing its tag. */
function looksAdmitted({ path, from, to }: Difference): boolean {
  if (isTolerationsPath(path)) return withoutTolerations(asTolerations(to), asTolerations(from)).length === 0;
  if (path.at(-1) === 'nodeSelector') return mayBeStoredAs(to, from);
  const [running, built] = [from, to].map((image) => parseImage(String(image)));
  if (path.at(-1) !== 'image' || !running || !built) return false;
  return built.digest ? built.digest === running.digest : !running.tag || running.tag === (built.tag ?? 'latest');
}

/** The fields that the controller has sent before, and that a sync removes since the build no longer has them. */
function droppedFrom(built: AnyObject, { live, synced, applied }: Evidence): Difference[] {
  const owners = fieldOwnersOf(live);
  const paths = [
    ...[synced, applied].flatMap((sent) => (sent ? droppedBetween(sent, built) : [])),
    ...(owners?.isExact ? droppedBetween(live, built).filter((path) => isOwned(path, owners)) : []),
  ];
  // Server-side apply leaves a field that someone else owns too.
  return uniqueBy(paths, formatPath)
    .filter((path) => getField(live, path) !== undefined && !(owners?.isExact && owners.isTaken(path)))
    .map((path) => ({ path, from: getField(live, path), to: undefined }));
}

/** A list entry belongs to whoever has set its key. */
function isOwned(path: FieldPath, owners: FieldOwners): boolean {
  const last = path.at(-1);
  return owners.isSent(typeof last === 'object' ? [...path, ...Object.keys(last).slice(0, 1)] : path);
}

/** Hidden text cannot be compared. But Git tells if a commit has changed it, and its owner if a person has. */
function hiddenChangesOf(built: AnyObject, { live, committed }: Evidence): Caused[] {
  const owners = fieldOwnersOf(live);
  const byGit = committed.map((path) => ({ path, to: getField(built, path), cause: 'commit' as const }));
  const byHand = (owners ? fieldsOf(built) : [])
    .filter(({ path }) => owners?.isChanged(path) && !touches(byGit, path))
    .map((one) => ({ ...one, cause: 'hand' as const }));
  const isHiddenAt = (path: FieldPath) =>
    hasHiddenText(getField(live, path)) || path.some((_, i) => isLeftOut(getField(live, path.slice(0, i))));
  return [...byGit, ...byHand]
    .filter(({ path }) => isHiddenAt(path))
    .map((one) => ({ ...one, from: getField(live, one.path) ?? LEFT_OUT }));
}

function agreeIn(path: FieldPath, one: AnyObject, other: AnyObject): boolean {
  const [a, b, schema] = [getField(one, path), getField(other, path), schemaAt(kindOf(one), path)];
  if (isEmpty(a) !== isEmpty(b)) return false;
  return mayBeStoredAs(a, b, schema) && mayBeStoredAs(b, a, schema);
}

function isOwnMark({ path, from, to }: Difference): boolean {
  const [top, section, key] = path.map(String);
  // Flux appends the commit to the version of a chart that comes from Git.
  if (path.at(-2) === 'labels' && String(from).startsWith(`${to}_`)) return true;
  if (top === 'apiVersion') return true;
  if (top !== 'metadata') return false;
  if (isBookkeeping(path, from) || CONTROLLER_KEYS.test(key ?? '')) return true;
  return section === 'labels' && OVERWRITTEN_LABELS.includes(key ?? '');
}
