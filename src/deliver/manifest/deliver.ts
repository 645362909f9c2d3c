import { listOf } from '../../core/base/words.js';
import { isDestructive } from '../../core/kube/destructive.js';
import { type FieldPath, formatPath, getField, overlaps, withField } from '../../core/kube/field-path.js';
import { type AnyObject, homeNamespaceOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { isLeftOut } from '../../core/kube/left-out.js';
import { isAppliedOnlyIn } from '../../core/kube/managers.js';
import { isTolerationsPath } from '../../core/kube/tolerations.js';
import { isWorkload } from '../../core/kube/workloads.js';
import { policiesOf, touches } from '../../core/plan/change.js';
import { type Hold, isHold } from '../../core/plan/plan.js';
import type { RouteName } from '../../core/plan/routes.js';
import { usesManifest } from '../../core/plan/routes.js';
import type { Memory } from '../../memory/memory.js';
import { remember } from '../../memory/remember.js';
import { isAsReviewed } from '../../memory/reviewed.js';
import type { Standing } from '../../memory/standing.js';
import { settingsHint } from '../../policy/settings/hint.js';
import type { GitOps } from '../../policy/settings/settings.js';
import { controllerNamed } from '../controllers/catalog.js';
import type { Correction, Start } from '../correction.js';
import type { Delivery, Leaf } from '../delivery.js';
import { checkProposal, checkWritable } from '../guards/guards.js';
import { checkPrivateText, repetitionInManifest, takeOverHint } from '../guards/private-text.js';
import { lastAppliedOf } from '../owners/owner.js';
import type { Target } from '../target.js';
import { kubectlFieldsOf, restOfAtomicMaps } from './carried-fields.js';
import { hazardIn } from './hazards.js';
import { couldCreate, identityOf, manifestOf } from './manifest.js';
import { revised } from './revision.js';

export interface ManifestOptions extends GitOps {
  readonly isTakenOver: boolean;
}

/** Policies go on from what the earlier manifests will make of the object. */
export function startOfManifest({ standing: { isNew, baseline, committed, recollection } }: Target): Start {
  const isOurs = isNew || recollection?.memory.route === 'create';
  const { fields = [] } = recollection?.memory ?? {};
  return {
    input: committed,
    before: baseline,
    // If a field is still there after the sync that should have removed it, someone else manages it.
    earlier: recollection?.isConfirmed ? fields.filter(({ value }) => value !== undefined) : fields,
    abilities: { removes: false, scales: isOurs, pins: true },
    isUnderway: (path) => isAsReviewed(baseline, path, recollection?.memory.reviewed),
  };
}

/** The routes on which the controller applies a manifest of ours: `overlay`, `adopt` and `create`. */
export function deliverByManifest(correction: Correction, options: ManifestOptions): Delivery | Hold {
  const { target, desired, changes, asked, mayDelete } = correction;
  const { isNew, baseline: live, committed, recollection, predecessor, hasManifest } = target.standing;
  const last = recollection?.memory;
  const earlier = last && usesManifest(last) ? last : undefined;
  const carried = (isNew ? undefined : hazardIn(live, options)) ?? carriedFields(correction, earlier, options);
  if (isHold(carried)) return carried;

  const route = routeOf(isNew, earlier, carried);
  const written = [...(earlier?.fields ?? []), ...asked].map(({ path }) => path);
  const named = [...carried, ...inheritedFields(target.standing), ...restOfAtomicMaps(desired, written)];
  // A toleration that has yet to be removed keeps the list ours, even if someone has added another meanwhile.
  const unsynced = changes.filter(
    ({ path, policies }) => isTolerationsPath(path) && policies.length > 0 && !touches(asked, path),
  );
  const writing = { route, desired, changes: [...asked, ...unsynced], carried: named };
  const memory = revised(remember({ ...writing, earlier, after: last ?? predecessor }), earlier, correction, options);
  const hold =
    checkPrivateText(desired, memory.fields, target.discretion, repetitionInManifest(live, options.isTakenOver)) ??
    checkWritable(desired, memory.fields, target.publicTexts) ??
    checkRecreation(correction) ??
    checkCarriedDeletion(memory, mayDelete);
  if (hold) return hold;

  // A manifest that has left the output is not in Git.
  const delivery = { route, desired, committed: hasManifest ? committed : live, changes, fresh: asked };
  const isOneOff =
    kindOf(live) === 'PersistentVolume' && memory.fields.some(({ path, value }) => isDestructive(path, value));
  // A manifest that sets Delete must leave Git once it is applied, or a later sync could overwrite someone's Retain.
  if (isOneOff && changes.length === 0) return { ...delivery, memory: earlier };
  if (memory.fields.length === 0) return delivery;

  const object = pin(manifestOf(desired, memory, options.guard), target, route, isOneOff);
  if (isHold(object)) return object;
  const leaf = isOneOff ? 'one-off' : leafOf(object, route, options);
  return { ...delivery, memory, manifest: { namespace: homeNamespaceOf(desired), leaf, object } };
}

function routeOf(isNew: boolean, earlier: Memory | undefined, carried: readonly FieldPath[]): RouteName {
  if (isNew || earlier?.route === 'create') return 'create';
  // An adoption removes kubectl's annotation, so from then on only the memory shows that the object was adopted.
  return carried.length > 0 || earlier?.route === 'adopt' ? 'adopt' : 'overlay';
}

/** The fields that the manifest has to name at their present values, which takes the user's consent. */
function carriedFields(
  correction: Correction,
  earlier: Memory | undefined,
  options: ManifestOptions,
): FieldPath[] | Hold {
  const { target, desired, asked } = correction;
  const { owner, standing } = target;
  const { baseline: live } = standing;
  const consent = () => `or let Git own it from now on, in trueup.yaml:\n${takeOverHint(live)}`;
  if (owner.type === 'helm' && !options.isTakenOver) {
    const message = `It belongs to Helm release ${owner.release}, whose next upgrade would conflict with a manifest of ours. Set this in the release's values, ${consent()}`;
    return { reason: 'helm-release', message };
  }
  if (owner.type === 'controller' && !isAppliedOnlyIn(live, earlier?.fields ?? [])) {
    const message = `Another app of ${owner.manager} has applied fields of it. All apps share that field manager, so a manifest of ours would strip them. Change it in that app, or say where its files are:\n${settingsHint('sources', { match: { names: [live.metadata.name] }, path: 'PATH' })}`;
    return { reason: 'other-app', message };
  }
  const { title, manifests, adoptsKubectlFields } = controllerNamed(options.controller);
  const hold = manifests.checkSends?.(correction);
  if (hold) return hold;

  const isNamed = ({ path }: { path: FieldPath }) => getField(desired, path) !== undefined;
  const fields = [...(earlier?.fields ?? []), ...asked].filter(isNamed);
  const blankedFor = (some: typeof fields) =>
    manifests.blankedIn?.(desired, [...identityOf(desired), ...some.map(({ path }) => path)]) ?? [];
  const required = standing.isNew ? [] : blankedFor(fields);
  if (required.length > 0 && !options.isTakenOver) {
    const message = `${title} would need the manifest to repeat ${listOf(required.map(formatPath))}, which would undo later changes there. Change it by hand, ${consent()}`;
    const causes = fields.filter((field) =>
      blankedFor([field]).some((path) => required.some((one) => overlaps(one, path))),
    );
    return { reason: 'required-field', message, policies: policiesOf(causes) };
  }

  const applied =
    owner.type === 'operator' || !adoptsKubectlFields
      ? undefined
      : (lastAppliedOf(live) ?? (owner.type === 'kubectl' ? 'unreadable' : undefined));
  if (!applied) return required;
  if (applied === 'unreadable') {
    return {
      reason: 'kubectl-applied',
      message: `kubectl apply has set fields of it, and its last-applied annotation is gone or cannot be read, so ${title} would drop them. Run kubectl apply again.`,
    };
  }
  if (options.isTakenOver) return [...required, ...kubectlFieldsOf(applied)];
  const message = `It was made by kubectl apply. ${title} would have to adopt all its fields, and would then undo any later apply. Change the file that you apply, ${consent()}`;
  return { reason: 'kubectl-applied', message };
}

/**
 * The overlay of a deleted object can be synced to its successor before this manifest is, and the controller then owns
 * those fields. Naming them, at the successor's own values, keeps them from being removed.
 */
function inheritedFields({ predecessor, baseline: live }: Standing): FieldPath[] {
  return (predecessor?.fields ?? [])
    .map(({ path }) => path)
    .filter((path) => !isDestructive(path, getField(live, path)));
}

/** What an earlier run asked to create may exist by now, although the state does not show it. */
function checkRecreation({ target, desired, asked, mayDelete }: Correction): Hold | undefined {
  const { isNew, recollection, committed } = target.standing;
  const { abilities } = startOfManifest(target);
  const hold =
    isNew && recollection && checkProposal({ before: committed, after: desired, changes: asked, abilities, mayDelete });
  return hold
    ? { ...hold, message: `${hold.message} If it was never created, run trueup synth once without the policy.` }
    : undefined;
}

/** A manifest that only repeats a live Delete could still overwrite a Retain that someone sets later. */
function checkCarriedDeletion({ fields }: Memory, mayDelete: readonly string[]): Hold | undefined {
  const field = fields.find(({ path, value }) => isDestructive(path, value));
  if (!field || mayDelete.length > 0) return undefined;
  const message = `Its manifest would have to repeat ${formatPath(field.path)}: ${field.value}. Set that to Retain, or add allowDelete: true to the policy.`;
  return { reason: 'delete-not-allowed', message, policies: field.policies };
}

/**
 * A uid keeps a deleted object from coming back, and a namesake in another cluster from being changed. A volume's
 * manifest has no uid, so that a restored volume is retained too. One that sets Delete has a uid and a resourceVersion,
 * and so is refused if the volume has changed at all.
 */
function pin(manifest: AnyObject, { live, intents }: Target, route: RouteName, isOneOff: boolean): AnyObject | Hold {
  const isBuilt = intents.length === 0 || intents.some(({ policy, isCreation }) => isCreation || policy.create);
  const mayHaveUid = live.metadata.uid !== undefined && (isOneOff || kindOf(live) !== 'PersistentVolume');
  const needsUid = route === 'create' ? !isBuilt : route === 'adopt' || mayHaveUid || couldCreate(manifest);
  let pinned = manifest;
  for (const key of [...(isOneOff ? (['resourceVersion'] as const) : []), ...(needsUid ? (['uid'] as const) : [])]) {
    const value = live.metadata[key];
    if (isLeftOut(value))
      return {
        reason: 'not-in-snapshot',
        message: `Its manifest needs metadata.${key}, which the snapshot leaves out. Run trueup snapshot again.`,
        marks: [value],
      };
    if (!value)
      return {
        reason: 'cannot-pin',
        message: `Its manifest is only safe with metadata.${key}, which the state lacks. Export it again, unedited.`,
      };
    pinned = withField(pinned, ['metadata', key], value);
  }
  return pinned;
}

function leafOf(object: AnyObject, route: RouteName, { controller }: ManifestOptions): Leaf {
  if (route === 'create') return 'created';
  if (controllerNamed(controller).manifests.keepsLiveReplicas && getField(object, ['spec', 'replicas']) !== undefined)
    return 'adopted';
  if (isWorkload(object)) return 'workloads';
  return kindOf(object) === 'PersistentVolume' ? 'volumes' : kindOf(object) === 'Pod' ? 'pods' : 'objects';
}
