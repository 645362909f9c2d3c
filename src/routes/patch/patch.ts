import { canonical, digest, equal } from '../../base/json.js';
import { applyDifferences } from '../../kube/diff.js';
import { formatPath, getField, itemsOn, withField } from '../../kube/field-path.js';
import { type AnyObject, idOf, type ObjectRef, refOf } from '../../kube/identity.js';
import { asTolerations, isTolerationsPath, sameToleration, withoutTolerations } from '../../kube/tolerations.js';
import { isApplied, type Memory } from '../../memory/memory.js';
import { remember } from '../../memory/remember.js';
import { checkUpdate, checkWritable } from '../../plan/guards.js';
import type { Change } from '../../plan/merge.js';
import { type Hold, isHold } from '../../plan/plan.js';
import type { App } from '../apps.js';
import { type Correction, type Delivery, visibleChanges } from '../delivery.js';
import { kustomizeTransformers } from './kustomize.js';
import { MERGED_LISTS } from './list-order.js';
import { targetOf } from './merge-patch.js';
import { postRendererTransformers, RELEASE_TYPE } from './post-renderer.js';

export interface PatchPlace {
  /** The owner's folder under `patches/`. */
  readonly folder: string;
  readonly app?: App;
  hasNamesake(object: ObjectRef): boolean;
}

/** Corrects the object while its owner builds it. */
export function deliverByPatch(correction: Correction, { folder, app, hasNamesake }: PatchPlace): Delivery | Hold {
  const { live, expected, changes: fresh, mayDelete } = correction;
  const last = correction.recollection?.memory;
  const earlier = last && (last.route === 'patch' ? withoutDuplicates(last, live) : takenOver(last, correction));
  const final = applyDifferences(expected, fresh);
  const changes = visibleChanges(correction, final);
  const memory = remember({ route: 'patch', final, changes: fresh, earlier, after: last });
  const hold =
    checkUpdate({ before: live, after: final, changes, route: 'patch', mayDelete }) ??
    checkWritable(final, memory.fields) ??
    fresh.map((change) => checkLists(change) ?? checkTolerations(change, earlier)).find(Boolean);
  if (hold) return hold;

  const release = app?.kind === 'HelmRelease' && { ...RELEASE_TYPE, name: app.name, namespace: app.namespace };
  const built = release || refOf(live);
  const isAlone = !hasNamesake(built);
  if (!isAlone && built.namespace === 'default') {
    return {
      reason: 'other-app',
      message: `Kustomize cannot tell ${idOf(built)} from its namesakes in other namespaces. Change it in its source by hand.`,
    };
  }
  const steps = release
    ? postRendererTransformers(targetOf(release, isAlone), targetOf(refOf(live), true), final, memory)
    : kustomizeTransformers(targetOf(built, isAlone), live, final, memory);
  const prefix = `trueup-${digest(idOf(live), 8)}`;
  const transformers = steps.map((step, i) => ({
    apiVersion: 'builtin',
    metadata: { name: `${prefix}-${i + 1}` },
    ...step,
  }));
  return {
    route: 'patch',
    final,
    committed: expected,
    changes,
    fresh,
    memory,
    document: { type: 'patch', folder, transformers },
  };
}

/** What an overlay wrote is lost with the new owner's first sync, unless the patch has it by then. */
function takenOver(memory: Memory, { live, changesTo }: Correction): Memory | undefined {
  if (!isApplied(memory.route)) return undefined;
  const fields = memory.fields
    .filter(({ policies }) => policies.length > 0)
    .map((field) => {
      if (!isTolerationsPath(field.path)) return field;
      const wanted = changesTo(withField(live, field.path, undefined));
      const added = isHold(wanted) ? [] : asTolerations(wanted.find(({ path }) => equal(path, field.path))?.to);
      return { ...field, added: canonical(added), removed: undefined };
    });
  return { ...memory, fields };
}

/** A toleration that the object has twice has come to its source as well, and is no longer ours to add. */
function withoutDuplicates(memory: Memory, live: AnyObject): Memory {
  const fields = memory.fields.map((field) => {
    const present = asTolerations(getField(live, field.path));
    const added = field.added?.filter((ours) => present.filter((other) => sameToleration(ours, other)).length < 2);
    return { ...field, added: added?.length ? added : undefined };
  });
  return { ...memory, fields };
}

function checkLists({ path, policies }: Change): Hold | undefined {
  const list = itemsOn(path)
    .find((item) => !MERGED_LISTS.includes(String(item.at(-2))))
    ?.slice(0, -1);
  return (
    list && {
      reason: 'other-app',
      policies,
      message: `A patch would replace all of ${formatPath(list)}. Change it in its source by hand.`,
    }
  );
}

function checkTolerations({ path, from, to, policies }: Change, earlier: Memory | undefined): Hold | undefined {
  if (!isTolerationsPath(path)) return undefined;
  const ours = earlier?.fields.find((field) => equal(field.path, path))?.added ?? [];
  const ofSource = withoutTolerations(asTolerations(from), ours);
  if (ofSource.every((toleration) => asTolerations(to).some((other) => equal(toleration, other)))) return undefined;
  const message = `A patch can only add to ${formatPath(path)}; to change or remove an entry it would have to hide the source's list. Change that entry in the source.`;
  return { reason: 'cannot-remove', policies, message };
}
