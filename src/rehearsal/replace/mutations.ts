import type { PodSketch } from '../../cluster/sketches/pod.js';
import { isMidRollout, outdatedPodsOf } from '../../cluster/store/rollout.js';
import { perObject } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import type { Amounts } from '../../core/kube/amounts.js';
import { addAmounts, limitsOf, requestsOf } from '../../core/kube/amounts.js';
import { hardened } from '../../core/kube/hardening.js';
import { withoutTolerations } from '../../core/kube/tolerations.js';
import type { PodTemplate } from '../../core/kube/types.js';
import { ownerOf } from '../pod-sets.js';
import type { Scene } from '../scene.js';

// Webhooks and admission plugins change a pod after it is made from its template. The state does not say how, but a
// running pod shows it, and the next pod will get the same.

/** Whether a pod has other demands than the pod that its template gives. */
export function differsFrom(plain: PodSketch, pod: PodSketch): boolean {
  return (
    pod.containers !== plain.containers ||
    pod.isHardened !== plain.isHardened ||
    !equal(pod.requests, plain.requests) ||
    !equal(pod.limits, plain.limits) ||
    !equal(pod.tolerations, plain.tolerations) ||
    !equal(pod.nodeSelector, plain.nodeSelector)
  );
}

/** A pod of an earlier template differs for that reason, and says nothing of webhooks. */
export function isUpToDate(pod: PodSketch, { store }: Scene): boolean {
  const workload = pod.owner?.apiVersion === 'apps/v1' ? store.find(ownerOf(pod)) : undefined;
  return !workload || !(isMidRollout(workload) || outdatedPodsOf(workload) > 0);
}

/**
 * Does to a new pod what webhooks have done to the running pod `old`. `was` is the pod that the old `template` gives
 * without webhooks, and `is` the same for the new template.
 */
export function mutationsOf(old: PodSketch, template: PodTemplate, was: PodSketch, is: PodSketch): Partial<PodSketch> {
  const sidecars = Math.max(0, (old.containers ?? 0) - (was.containers ?? 0));
  const amountsOf = (key: 'requests' | 'limits', written: Amounts) => {
    const shifts = Object.entries(addAmounts({ ...old[key] }, was[key], -1)).filter(([resource, shift]) => {
      // A VerticalPodAutoscaler replaces what the template asks for. An amount that the template leaves open came from
      // a LimitRange, which may have changed since.
      const isReplaced = written[resource] === was[key]?.[resource] && written[resource] === is[key]?.[resource];
      return sidecars > 0 ? shift > 0 : isReplaced && written[resource] !== undefined;
    });
    return addAmounts({ ...is[key] }, Object.fromEntries(shifts));
  };
  const selected = Object.entries(old.nodeSelector ?? {}).filter(([key]) => was.nodeSelector?.[key] === undefined);
  return {
    containers: (is.containers ?? 0) + sidecars,
    requests: amountsOf('requests', requestsOf(template.spec)),
    limits: amountsOf('limits', limitsOf(template.spec)),
    tolerations: [...(is.tolerations ?? []), ...withoutTolerations(old.tolerations ?? [], was.tolerations ?? [])],
    nodeSelector: { ...Object.fromEntries(selected), ...is.nodeSelector },
  };
}

export const hardenedOf = perObject(
  (template: PodTemplate): PodTemplate => ({ ...template, spec: hardened(template.spec) }),
);
