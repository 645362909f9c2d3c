import { progressOf, workloadIdOf } from '../../cluster/rollout.js';
import { type AnyObject, homeNamespaceOf, idOf } from '../../kube/identity.js';
import { isWorkload } from '../../kube/workloads.js';
import { taintedNodesIn } from '../../plan/impact.js';
import { compileSiblings, namesakesIn } from '../git/workshop.js';
import type { Survey } from '../survey.js';

/** The objects that the engine looks at, besides those that the policies have used. */
export function companionsOf(surveyed: Survey, used: ReadonlySet<string>): AnyObject[] {
  const { store, targets, untouched, policies, maxWorkloads } = surveyed;
  const siblingsOf = compileSiblings(surveyed);
  const unfinished = targets.filter(
    ({ live }) => maxWorkloads !== undefined && isWorkload(live) && progressOf(live, store),
  );
  const direct = [
    // Without policies there is nothing to go by yet.
    ...store.kinds.flatMap((kind) => store.filter(kind, (object) => policies.length === 0 || used.has(idOf(object)))),
    ...targets.map(({ live }) => live),
    ...untouched.flatMap(({ object }) => store.find(object) ?? []),
    ...[...new Set(targets.filter(({ owner }) => owner.type === 'git').map(({ owner }) => siblingsOf(owner)))].flat(),
    ...namesakesIn(surveyed).map(({ live }) => live),
    ...unfinished.flatMap(({ live }) => store.where('Pod', 'workload', workloadIdOf, idOf(live))),
    ...taintedNodesIn(store),
    // Waves wait for claims, and `trueup pvcs` compares them all.
    ...store.list('PersistentVolumeClaim'),
  ];
  // A pod is selected by its workload too, and anything by the labels of its namespace.
  return direct.flatMap((object) => [
    object,
    ...[store.workloadOf(object), store.get('Namespace', homeNamespaceOf(object) ?? '')].filter(
      (one) => one !== undefined,
    ),
  ]);
}
