import type { PodSketch } from '../../cluster/sketches/pod.js';
import { equal } from '../../core/base/json.js';
import { withoutTolerations } from '../../core/kube/tolerations.js';
import type { Hold } from '../../core/plan/plan.js';
import { nodeTermsOf } from '../../rehearsal/place/node-affinity.js';
import { podsBy } from '../../rehearsal/replace/old-pods.js';
import { rolloutsAfter } from '../../rehearsal/replace/rollouts.js';
import type { ObjectUpdate, Scene } from '../../rehearsal/scene.js';

export const NOT_IN_SNAPSHOT: Hold = {
  reason: 'not-in-snapshot',
  message:
    'The snapshot leaves out the nodes and volumes that tell whether its pods will still fit. Run trueup snapshot again.',
};

/** A snapshot of an earlier format has nodes and volumes only for the moves that its policies made when it was taken. */
export function isTooNewFor(update: ObjectUpdate, scene: Scene): boolean {
  const { sketches } = scene;
  if (!scene.store.isFromOlderSnapshot) return false;
  return rolloutsAfter(update, scene).some((rollout) => {
    const [old, now] = [rollout.before, rollout.after].map((before) => podsBy({ ...rollout, before }));
    const lacksVolume = ({ claims = [], namespace }: PodSketch) =>
      claims.some((claim) => {
        const volume = sketches.get('PersistentVolumeClaim', claim, namespace)?.volume;
        return volume && !sketches.get('PersistentVolume', volume) && sketches.listOf('PersistentVolume')?.isPartial;
      });
    const isStricter = old?.[0] && now?.[0] && asksMore(old[0], now[0]);
    return isStricter && (sketches.listOf('Node')?.isPartial || now?.some(lacksVolume));
  });
}

function asksMore(old: PodSketch, now: PodSketch): boolean {
  return (
    !equal([old.nodeSelector ?? {}, nodeTermsOf(old)], [now.nodeSelector ?? {}, nodeTermsOf(now)]) ||
    withoutTolerations(old.tolerations ?? [], now.tolerations ?? []).length > 0 ||
    Object.entries(now.requests).some(([resource, amount]) => amount > (old.requests[resource] ?? 0))
  );
}
