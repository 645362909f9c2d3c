import { podsLeftToOperator } from '../../cluster/store/operated-progress.js';
import { reloadedBy } from '../../cluster/store/reloader.js';
import { progressOf } from '../../cluster/store/rollout.js';
import type { Store } from '../../cluster/store/store.js';
import { unique } from '../../core/base/collections.js';
import { type AnyObject, homeNamespaceOf, idOf } from '../../core/kube/identity.js';
import { podTemplateOf } from '../../core/kube/workloads.js';
import { compileSiblings, namesakesIn } from '../../deliver/git/workshop.js';
import { isInGit } from '../../deliver/target.js';
import { restartedWith } from '../gates/waves.js';
import type { Survey } from '../survey.js';

/**
 * The objects that a snapshot has to keep: those that policies have used, and those that the engine reads with them.
 */
export function companionsOf(surveyed: Survey, used: ReadonlySet<string>): AnyObject[] {
  const { store, targets, untouched, policies, stages, evaluation } = surveyed;
  const siblingsOf = compileSiblings(surveyed);
  const restarted = targets.flatMap((target) => restartedWith(target, store));
  const watched = [
    ...targets.map(({ live }) => live),
    ...restarted,
    ...(stages.length > 0 ? evaluation.intents.keys() : []),
  ];
  const operated = watched.flatMap((live) => familyOf(live, store));
  const unfinished = [...watched, ...operated].filter((live) => podTemplateOf(live) && progressOf(live, store));
  const direct = [
    // Without policies, nothing tells what will be needed, so everything is kept.
    ...store.kinds.flatMap((kind) => store.filter(kind, (object) => policies.length === 0 || used.has(idOf(object)))),
    ...targets.flatMap(({ live }) => [live, ...reloadedBy(live, store)]),
    ...restarted,
    ...untouched.flatMap(({ object }) => store.find(object) ?? []),
    ...unique(targets.filter(isInGit).map(({ owner }) => siblingsOf(owner))).flat(),
    ...namesakesIn(surveyed).map(({ live }) => live),
    ...unfinished.flatMap((live) => store.podsOf(live)),
    ...operated.flatMap((child) => podsLeftToOperator(child, store)),
    // Waves wait for claims, and `trueup pvcs` compares them all.
    ...store.list('PersistentVolumeClaim'),
  ];
  // A match may look at a pod's workload, and at the labels of any object's Namespace.
  const withFamily = direct.flatMap((object) => [object, ...familyOf(object, store)]);
  return unique(withFamily).flatMap((object) => [
    object,
    ...[store.workloadOf(object), store.get('Namespace', homeNamespaceOf(object) ?? '')].filter(
      (one) => one !== undefined,
    ),
  ]);
}

/** An operator's resource and its children are selected and judged together. */
function familyOf(object: AnyObject, store: Store): AnyObject[] {
  const operated = store.operated.of(object) ?? store.operated.parentOf(object);
  return operated ? [operated.resource, ...operated.parts.flatMap(({ children }) => children)] : [];
}
