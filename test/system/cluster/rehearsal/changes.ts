import { isDeepStrictEqual } from 'node:util';
import { pick } from './recipes.ts';
import { templateOf, workloadNamesOf } from './templates.ts';

const ROLLING = ['StatefulSet', 'Deployment', 'DaemonSet'];

/** Whether all pods that a workload wants are of its template, and ready. */
export function isRolledOut({ kind, metadata, spec, status }) {
  const counts =
    kind === 'DaemonSet'
      ? [status.desiredNumberScheduled, status.updatedNumberScheduled, status.numberReady]
      : [spec.replicas, status.replicas, status.updatedReplicas, status.readyReplicas];
  return status.observedGeneration === metadata.generation && counts.every((count = 0) => count === counts[0]);
}

/**
 * A healthy workload of the cluster with the recipe's change, as the API server would store it. Undefined if none is
 * healthy, or if it is like that already.
 */
export async function changedWorkloadOf(cluster) {
  const { api, name, recipe } = cluster;
  const healthy = ROLLING.flatMap((kind) => cluster.list(kind)).filter(isRolledOut);
  const live = pick(healthy, recipe.target);
  if (!live) return undefined;
  const i = workloadNamesOf(recipe).indexOf(live.metadata.name);
  const { spec } = templateOf(name, recipe, i, { ...recipe.workloads[i].wishes, ...recipe.change });
  const changed = await api.patch(live, patchTo(spec), '?dryRun=All');
  return isDeepStrictEqual(changed.spec, live.spec) ? undefined : changed;
}

/** Rolls the change out, and tells whether all pods have come back. */
export async function comesBack(cluster, changed) {
  await cluster.api.patch(changed, patchTo(changed.spec.template.spec));
  await cluster.settle();
  return isRolledOut(await cluster.api.get(changed));
}

const patchTo = (value) => [{ op: 'replace', path: '/spec/template/spec', value }];
