import { reactionTo } from '../../cluster/operators/reaction.js';
import { standInFor } from '../../cluster/operators/stand-in.js';
import type { PodSketch } from '../../cluster/sketches/pod.js';
import { replicasOf, restartsOf, rollingPodsOf } from '../../cluster/store/rollout.js';
import { equal } from '../../core/base/json.js';
import { type AnyObject, isKind } from '../../core/kube/identity.js';
import { isCustomResource } from '../../core/kube/kinds.js';
import type { PodTemplate } from '../../core/kube/types.js';
import { isWorkload, podTemplateOf } from '../../core/kube/workloads.js';
import type { ObjectUpdate, Scene } from '../scene.js';
import type { Templates } from './successor.js';

/** A change of one template, and the pods that are replaced for it. */
export interface Rollout extends Templates {
  /** The changed workload, or the stand-in for an operator's pods. It has the strategy and the number of replicas. */
  readonly workload: AnyObject;
  /** How many pods the live workload has. */
  readonly replicas: number;
  /** How many are replaced at once, and not only when something else deletes them. */
  readonly restarts: number;
  /** Those of its pods that the state has. */
  readonly pods: readonly PodSketch[];
}

export function rolloutsByUpdate(updates: readonly ObjectUpdate[], scene: Scene): Map<ObjectUpdate, Rollout[]> {
  return new Map(updates.map((update) => [update, rolloutsAfter(update, scene)]));
}

/** The rollouts that an update brings about, in a workload or in the workloads of a known operator. */
export function rolloutsAfter({ before, after, isRestarted }: ObjectUpdate, scene: Scene): Rollout[] {
  if (!before) return [];
  const operated = scene.store.operated.of(before);
  if (!operated) {
    const [old, template] = [podTemplateOf(before), podTemplateOf(after)];
    const restarts = isRestarted ? rollingPodsOf(after) : restartsOf(before, after);
    if (!old || !template || isKind(before, 'Pod') || (restarts === 0 && equal(old, template))) return [];
    // The operator of a custom resource may make anything of its template, so only the demands on nodes are judged.
    if (isCustomResource(before))
      return [
        { workload: after, before: demandsIn(old), after: demandsIn(template), replicas: 1, restarts: 0, pods: [] },
      ];
    const pods = scene.sets.podsOf(before);
    return [{ workload: after, before: old, after: template, replicas: replicasOf(before), restarts, pods }];
  }
  return operated.parts.flatMap((part) => {
    const { isRolling, standIn } = reactionTo(part, before, after);
    const old = standInFor(before, part);
    const templates = { before: old.spec.template, after: standIn.spec.template };
    if (!isRolling && equal(templates.before, templates.after)) return [];
    const rolloutOf = (workload: AnyObject, pods: readonly PodSketch[]): Rollout => {
      const replicas = replicasOf(workload);
      return { ...templates, workload, replicas, restarts: isRolling && part.children.length > 0 ? replicas : 0, pods };
    };
    const workloads = part.children.filter(isWorkload);
    if (workloads.length > 0) return workloads.map((child) => rolloutOf(child, scene.sets.podsOf(child)));
    const pods = part.children.flatMap(
      ({ metadata }) => scene.store.sketches.get('Pod', metadata.name, metadata.namespace) ?? [],
    );
    return rolloutOf(old, pods);
  });
}

function demandsIn({ spec: { nodeSelector, affinity, tolerations, containers } }: PodTemplate): PodTemplate {
  return {
    spec: {
      nodeSelector,
      affinity,
      tolerations,
      containers: containers.map(({ name, resources }) => ({ name, resources })),
    },
  };
}
