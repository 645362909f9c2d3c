import { getOrCreate } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import {
  CONTROLLER_KEYS,
  DIGESTS,
  FNV32,
  INSTANCE_LABEL,
  LAST_APPLIED,
  MEMORY,
  UNGUARDED,
} from '../../core/kube/annotations.js';
import { isDestructive, RECLAIM_POLICY } from '../../core/kube/destructive.js';
import { type Difference, fieldsOf } from '../../core/kube/diff.js';
import { KEY_CONFIG_MAP } from '../../core/kube/digests.js';
import { formatPath, getField, overlaps } from '../../core/kube/field-path.js';
import { type AnyObject, isKind } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { marksIn } from '../../core/kube/left-out.js';
import { hasRedaction, type PublicTexts, redact } from '../../core/kube/redact.js';
import { schemaAt } from '../../core/kube/schema.js';
import type { Authored, Change } from '../../core/plan/change.js';
import type { Hold, HoldReason } from '../../core/plan/plan.js';
import { binding } from './binding.js';
import { downgrade } from './downgrade.js';
import type { Proposal } from './proposal.js';
import { earlierWritesTo } from './proposal.js';
import { immutabilityFault, validityFault } from './server-rules.js';

type Guard = (change: Change, proposal: Proposal) => string | undefined;

// A controller sends these characters unescaped in JSON. The API server parses that as YAML, and either refuses them or
// turns them into a space.
const MANGLED_CHARACTER = /[\u007f-\u009f\ufffe\uffff\p{Surrogate}]/u;
const redacted = new WeakMap<AnyObject, AnyObject>();
// Argo CD may read the instance label as the name of the object's app.
const OWN_KEYS: readonly string[] = [...Object.values(MEMORY), UNGUARDED, INSTANCE_LABEL, DIGESTS, FNV32, LAST_APPLIED];

const reserved: Guard = ({ path }, { before }) => {
  // This ConfigMap's uid is the secret key of trueup's digests, and a manifest would put the uid in Git.
  if (isKind(before, 'ConfigMap') && before.metadata.name === KEY_CONFIG_MAP)
    return 'This ConfigMap belongs to Kubernetes. Leave it out of the policy.';
  const [top, section, key = ''] = path.map(String);
  const isFreeMetadata =
    (section === 'labels' || section === 'annotations') && !OWN_KEYS.includes(key) && !CONTROLLER_KEYS.test(key);
  const isReserved = top === 'metadata' ? !isFreeMetadata : ['apiVersion', 'kind', 'status'].includes(top ?? '');
  return isReserved
    ? `${formatPath(path)} belongs to Kubernetes or the GitOps controller. Leave it out of the policy.`
    : undefined;
};

const replicas: Guard = ({ path }, { abilities }) =>
  formatPath(path) === 'spec.replicas' && !abilities.scales
    ? 'A manifest that set the replica count would undo any later scaling. Scale it by hand, or in its source.'
    : undefined;

const removal: Guard = ({ path, to }, proposal) => {
  const { before, abilities } = proposal;
  if (abilities.removes) return undefined;
  // Server-side apply removes a field when its only manager stops naming it. So a manifest can remove just the fields
  // that a policy has set.
  const isOurs = (field: Difference) => earlierWritesTo(field.path, proposal).length > 0;
  const inside = to === undefined ? fieldsOf(before).filter((field) => overlaps(field.path, path)) : [];
  if (inside.length > 0 && inside.every(isOurs)) return undefined;
  const name = formatPath(path);
  if (to === undefined)
    return `A manifest of ours cannot remove ${name}, which someone else has set. Remove it where it was set.`;
  const isWholeList = schemaAt(kindOf(before), path)?.mergeKeys;
  return (
    isWholeList && `Entries of ${name} can only be changed or appended, each with a key of its own, not reordered.`
  );
};

const deletion: Guard = ({ path, to, policies }, { before, mayDelete, isNew }) => {
  if (!isDestructive(path, to)) return undefined;
  if (policies.length === 0 || !policies.every((policy) => mayDelete.includes(policy))) {
    return `Setting ${formatPath(path)} to ${to} lets Kubernetes delete data. If you mean that, add allowDelete: true to the policy.`;
  }
  const isUnbound = isKind(before, 'PersistentVolume') && (isNew || before.status?.phase !== 'Bound');
  return isUnbound
    ? `The volume is not Bound, so ${to} could destroy it at once. If that is wanted, delete it by hand.`
    : undefined;
};

const pinning: Guard = ({ path, to }, { abilities }) =>
  overlaps(path, RECLAIM_POLICY) && isDestructive(path, to) && !abilities.pins
    ? "An edit of its app's files could be synced after the volume is Released, and would then delete its data. Make the change by hand."
    : undefined;

const immutability: Guard = (change, { before, isNew }) => {
  const fault = isNew ? undefined : immutabilityFault(before, change);
  return fault && `${fault} Change the policy, or recreate the object by hand.`;
};

const GUARDS: readonly [HoldReason, Guard][] = [
  ['reserved', reserved],
  ['reserved', binding],
  ['cannot-remove', removal],
  ['invalid', (change, { before, after }) => validityFault(before, after, change)],
  ['immutable', immutability],
  ['replicas', replicas],
  ['delete-not-allowed', deletion],
  ['cannot-pin', pinning],
  ['downgrade', downgrade],
];

/** Runs every guard on every change, whichever policy asked for it and whichever route it takes. */
export function checkProposal(proposal: Proposal): Hold | undefined {
  const unwritable = checkWritable(proposal.after, proposal.changes, proposal.publicTexts);
  if (unwritable) return unwritable;
  for (const [reason, guard] of GUARDS) {
    for (const change of proposal.changes) {
      const message = guard(change, proposal);
      if (message) return { reason, message, policies: change.policies };
    }
  }
  return undefined;
}

/**
 * The checks for every field that goes to Git, changed or not: it is known, survives delivery, and is no credential.
 */
export function checkWritable(
  object: AnyObject,
  fields: readonly Authored[],
  publicTexts?: PublicTexts,
): Hold | undefined {
  const lacking = fields.filter(({ path }) => marksIn(getField(object, path)).length > 0);
  if (lacking[0]) {
    const message = `The change needs ${formatPath(lacking[0].path)}, which the snapshot leaves out. Run trueup snapshot again.`;
    return {
      reason: 'not-in-snapshot',
      message,
      marks: lacking.flatMap(({ path }) => marksIn(getField(object, path))),
    };
  }
  const mangled = fields.find(({ path }) => !survivesDelivery([path, getField(object, path) ?? '']));
  if (!mangled) return checkSecrecy(object, fields, publicTexts);
  const message = `${formatPath(mangled.path)} would not arrive as it is: it has a control character, or a value that JSON cannot hold exactly.`;
  return { reason: 'invalid', policies: mangled.policies, message };
}

function survivesDelivery(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (typeof value === 'string') return !MANGLED_CHARACTER.test(value);
  if (Array.isArray(value)) return value.every(survivesDelivery);
  if (Object.prototype.toString.call(value) !== '[object Object]') return typeof value === 'boolean';
  return Object.entries(value as object).every(([key, item]) => survivesDelivery([key, item ?? '']));
}

/** Refuses a field that holds a credential, or the `<redacted by trueup>` that stands for one. */
function checkSecrecy(object: AnyObject, fields: readonly Authored[], publicTexts?: PublicTexts): Hold | undefined {
  if (isKind(object, 'Secret'))
    return { reason: 'credential', message: 'trueup never writes a Secret. Use a secrets operator.' };
  const safe = getOrCreate(redacted, object, () => redact(object, publicTexts));
  const leak = fields.find(
    ({ path }) => hasRedaction(getField(safe, path)) || !equal(getField(safe, path), getField(object, path)),
  );
  return (
    leak && {
      reason: 'credential',
      policies: leak.policies,
      message: `${formatPath(leak.path)} holds something like a credential, which would end up in Git. Move it to a Secret first or, if it is harmless, spell it out in the policy's own file.`,
    }
  );
}
