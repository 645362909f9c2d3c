import { podsLeftToOperator } from '../../cluster/store/operated-progress.js';
import { movedPods, placementOf } from '../../cluster/store/placements.js';
import { reloadedBy } from '../../cluster/store/reloader.js';
import { progressOf, workloadIdOf } from '../../cluster/store/rollout.js';
import type { Store } from '../../cluster/store/store.js';
import { applyDifferences } from '../../core/kube/diff.js';
import { type AnyObject, homeNamespaceOf, idOf } from '../../core/kube/identity.js';
import { podTemplateOf } from '../../core/kube/workloads.js';
import { compileSiblings, namesakesIn } from '../../deliver/git/workshop.js';
import { taintedNodesIn } from '../plan/impact.js';
import type { Survey } from '../survey.js';

/** The objects that the engine looks at, besides those that the policies have used. */
export function companionsOf(surveyed: Survey, used: ReadonlySet<string>): AnyObject[] {
  const { store, targets, untouched, policies, stages, evaluation } = surveyed;
  const siblingsOf = compileSiblings(surveyed);
  const watched = [...targets.map(({ live }) => live), ...(stages.length > 0 ? evaluation.intents.keys() : [])];
  const operated = watched.flatMap((live) => familyOf(live, store));
  const unfinished = [...watched, ...operated].filter((live) => podTemplateOf(live) && progressOf(live, store));
  // The pods and volumes of each version that a policy wants, whether that is delivered or not.
  const moved = targets.flatMap(({ live, intents, standing: { baseline } }) =>
    intents
      .flatMap((intent) => movedPods(baseline, applyDifferences(baseline, intent.differencesFrom(baseline)), store))
      .map(([, pod]) => placementOf(pod, live.metadata.namespace, store)),
  );
  const direct = [
    // Without policies there is nothing to go by yet.
    ...store.kinds.flatMap((kind) => store.filter(kind, (object) => policies.length === 0 || used.has(idOf(object)))),
    ...targets.flatMap(({ live }) => [live, ...reloadedBy(live, store)]),
    ...untouched.flatMap(({ object }) => store.find(object) ?? []),
    ...[...new Set(targets.filter(({ owner }) => owner.type === 'git').map(({ owner }) => siblingsOf(owner)))].flat(),
    ...namesakesIn(surveyed).map(({ live }) => live),
    ...unfinished.flatMap((live) => store.where('Pod', 'workload', workloadIdOf, idOf(live))),
    ...operated.flatMap((child) => podsLeftToOperator(child, store)),
    ...(moved.length > 0 ? store.list('Node') : taintedNodesIn(store)),
    ...moved.flatMap(({ volumes }) => volumes),
    // Waves wait for claims, and `trueup pvcs` compares them all.
    ...store.list('PersistentVolumeClaim'),
  ];
  // A pod is selected by its workload too, and anything by the labels of its namespace.
  const withFamily = direct.flatMap((object) => [object, ...familyOf(object, store)]);
  return [...new Set(withFamily)].flatMap((object) => [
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
