import { listOf } from '../base/words.js';
import { isDestructive } from '../kube/destructive.js';
import { applyDifferences } from '../kube/diff.js';
import { type FieldPath, formatPath, getField, withField } from '../kube/field-path.js';
import { type AnyObject, homeNamespaceOf } from '../kube/identity.js';
import { kindOf } from '../kube/kinds.js';
import { isWorkload } from '../kube/workloads.js';
import { isApplied, type Memory, type Route } from '../memory/memory.js';
import { remember } from '../memory/remember.js';
import { checkUpdate, checkWritable } from '../plan/guards.js';
import { type Hold, isHold } from '../plan/plan.js';
import type { GitOps } from '../settings/settings.js';
import { kubectlFieldsOf, requiredByFlux } from './carried-fields.js';
import { type Correction, type Delivery, type Leaf, visibleChanges } from './delivery.js';
import { couldCreate, manifestOf } from './manifest.js';
import { lastAppliedOf, type Owner } from './owner.js';
import { settingsHint } from './settings-hint.js';

export interface ApplyOptions {
  readonly controller: GitOps['controller'];
  readonly isTakenOver: boolean;
}

/** The routes on which the controller applies a manifest of ours: `overlay`, `adopt` and `create`. */
export function deliverByManifest(correction: Correction, owner: Owner, options: ApplyOptions): Delivery | Hold {
  const { live, expected, isNew, changes: fresh, mayDelete } = correction;
  const last = correction.recollection?.memory;
  const earlier = last && isApplied(last.route) ? last : undefined;
  const carried = carriedFields(correction, earlier, owner, options);
  if (isHold(carried)) return carried;

  const route = routeOf(isNew, earlier, carried);
  const final = applyDifferences(expected, fresh);
  const changes = visibleChanges(correction, final);
  const named = [...carried, ...inheritedFields(correction)];
  const memory = remember({
    route,
    final,
    changes: fresh,
    carried: named,
    earlier,
    after: last ?? correction.predecessor,
  });
  const hold =
    checkUpdate({ before: live, after: final, changes, route, isNew, mayDelete }) ??
    checkWritable(final, memory.fields) ??
    checkRecreation(correction, final) ??
    checkCarriedDeletion(memory, mayDelete);
  if (hold) return hold;

  const delivery = { route, final, committed: expected, changes, fresh };
  const isOneOff =
    kindOf(live) === 'PersistentVolume' && memory.fields.some(({ path, value }) => isDestructive(path, value));
  // Left in Git, such a manifest could one day be synced over someone's Retain.
  if (isOneOff && changes.length === 0) return { ...delivery, memory: earlier };
  if (memory.fields.length === 0) return delivery;

  const manifest = pin(manifestOf(final, memory), correction, route, isOneOff);
  if (isHold(manifest)) return manifest;
  const leaf = isOneOff ? 'one-off' : leafOf(live, route);
  return { ...delivery, memory, document: { type: 'manifest', namespace: homeNamespaceOf(final), leaf, manifest } };
}

function routeOf(isNew: boolean, earlier: Memory | undefined, carried: readonly FieldPath[]): Route {
  if (isNew || earlier?.route === 'create') return 'create';
  // An adoption removes kubectl's annotation, so from then on only memory knows of it.
  return carried.length > 0 || earlier?.route === 'adopt' ? 'adopt' : 'overlay';
}

/** The fields that the manifest has to name at their present values, which takes the user's consent. */
function carriedFields(
  { live, changes, isNew }: Correction,
  earlier: Memory | undefined,
  owner: Owner,
  options: ApplyOptions,
): FieldPath[] | Hold {
  const consent = () =>
    `or let Git own it from now on, in trueup.yaml:\n${settingsHint('takeOver', { namespaces: [homeNamespaceOf(live)].filter(Boolean), names: [live.metadata.name] })}`;
  if (owner.type === 'helm' && !options.isTakenOver) {
    const message = `It belongs to Helm release ${owner.release}, whose next upgrade would conflict with a manifest of ours. Set this in the release's values, ${consent()}`;
    return { reason: 'helm-release', message };
  }
  if (options.controller === 'flux') {
    const required = isNew
      ? []
      : requiredByFlux(
          live,
          [...(earlier?.fields ?? []), ...changes].map(({ path }) => path),
        );
    if (required.length === 0 || options.isTakenOver) return required;
    const message = `Flux would need the manifest to repeat ${listOf(required.map(formatPath))}, which would undo later changes there. Change it by hand, ${consent()}`;
    return { reason: 'required-field', message };
  }
  const applied = owner.type === 'operator' ? undefined : lastAppliedOf(live);
  if (!applied) return [];
  if (applied === 'unreadable') {
    return {
      reason: 'kubectl-applied',
      message: "kubectl's last-applied annotation cannot be read, so its fields are unknown. Run kubectl apply again.",
    };
  }
  if (options.isTakenOver) return kubectlFieldsOf(applied);
  const message = `It was made by kubectl apply. Argo CD would have to adopt all its fields, and would then undo any later apply. Change the file that you apply, ${consent()}`;
  return { reason: 'kubectl-applied', message };
}

/**
 * The overlay of a deleted object can be synced to its successor before this manifest is, and the controller then owns
 * those fields. Naming them, at the successor's own values, keeps them from being removed.
 */
function inheritedFields({ predecessor, live }: Correction): FieldPath[] {
  return (predecessor?.fields ?? [])
    .map(({ path }) => path)
    .filter((path) => !isDestructive(path, getField(live, path)));
}

/** What an earlier run asked to create may exist by now, although the state does not show it. */
function checkRecreation(
  { isNew, recollection, expected, changes, mayDelete }: Correction,
  after: AnyObject,
): Hold | undefined {
  const hold = isNew && recollection && checkUpdate({ before: expected, after, changes, route: 'create', mayDelete });
  return hold
    ? { ...hold, message: `${hold.message} If it was never created, run trueup synth once without the policy.` }
    : undefined;
}

/** A manifest that only repeats a Delete can still be synced over a later Retain. */
function checkCarriedDeletion({ fields }: Memory, mayDelete: readonly string[]): Hold | undefined {
  const field = fields.find(({ path, value }) => isDestructive(path, value));
  if (!field || mayDelete.length > 0) return undefined;
  const message = `Its manifest would have to repeat ${formatPath(field.path)}: ${field.value}. Set that to Retain, or add allowDelete: true to the policy.`;
  return { reason: 'delete-not-allowed', message };
}

/** A uid keeps a deleted object from coming back; a resourceVersion refuses a volume that has changed at all. */
function pin(manifest: AnyObject, { live, isBuilt }: Correction, route: Route, isOneOff: boolean): AnyObject | Hold {
  const needsUid = route === 'create' ? !isBuilt : route === 'adopt' || couldCreate(manifest);
  let pinned = manifest;
  for (const key of [...(isOneOff ? (['resourceVersion'] as const) : []), ...(needsUid ? (['uid'] as const) : [])]) {
    const value = live.metadata[key];
    if (!value)
      return {
        reason: 'cannot-pin',
        message: `Its manifest is only safe with metadata.${key}, which the state lacks. Export it again, unedited.`,
      };
    pinned = withField(pinned, ['metadata', key], value);
  }
  return pinned;
}

function leafOf(object: AnyObject, route: Route): Leaf {
  if (route === 'create') return 'created';
  if (isWorkload(object)) return 'workloads';
  return kindOf(object) === 'PersistentVolume' ? 'volumes' : kindOf(object) === 'Pod' ? 'pods' : 'objects';
}
