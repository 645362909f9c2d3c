import { isDeepStrictEqual } from 'node:util';
import { tryPolicies } from '../../../../src/engine/testing/try-policies.js';
import { definePolicy } from '../../../../src/index.js';
import { pick } from './recipes.ts';
import { templateOf, workloadNamesOf } from './templates.ts';

const ROLLING = ['StatefulSet', 'Deployment', 'DaemonSet'];

/** Whether all pods that a workload wants are of its template, and ready. A DaemonSet may be left with none. */
export function isRolledOut({ kind, metadata, spec, status }) {
  const counts =
    kind === 'DaemonSet'
      ? [status.desiredNumberScheduled, status.updatedNumberScheduled, status.numberReady]
      : [spec.replicas, status.replicas, status.updatedReplicas, status.readyReplicas];
  const [wanted] = counts;
  return status.observedGeneration === metadata.generation && wanted > 0 && counts.every((count) => count === wanted);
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

/** What trueup's plan makes of a policy that wants the change. */
export function verdictOn(changed, { objects, listed }) {
  const policy = definePolicy({
    name: 'change',
    match: { kinds: [changed.kind], names: [changed.metadata.name] },
    // A kind of which the cluster has no objects is then known to have none.
    reads: listed.map(({ kind }) => kind),
    correct(draft) {
      draft.spec.template.spec = structuredClone(changed.spec.template.spec);
    },
  });
  const { plan } = tryPolicies(policy, objects);
  const [held] = plan.held;
  const says = held?.message ?? plan.changes[0].risks.join(' ');
  return { reason: held?.reason ?? 'delivered', says, isCertain: !/may go wrong|is likely, but/.test(says) };
}

/** Rolls the change out, and tells whether all pods have come back. */
export async function comesBack(cluster, changed) {
  await cluster.api.patch(changed, patchTo(changed.spec.template.spec));
  await cluster.settle();
  return isRolledOut(await cluster.api.get(changed));
}

const patchTo = (value) => [{ op: 'replace', path: '/spec/template/spec', value }];
