import type { SketchOf } from '../../cluster/sketches/kinds.js';
import { type Amounts, amountsOf, formatAmount, limitsOf, requestsOf } from '../../core/kube/amounts.js';
import { parseQuantity } from '../../core/kube/quantity.js';
import type { Container, PodSpec } from '../../core/kube/types.js';
import { containersOf } from '../../core/kube/workloads.js';
import type { Setback } from '../setback.js';
import { notAdmitted } from './refusal.js';

type LimitRange = SketchOf<'LimitRange'>;
type Bounds = LimitRange['limits'][number];

/** A pod with the requests and limits that the API server and the namespace's LimitRanges fill in. */
export function withDefaultResources(pod: PodSpec, ranges: readonly LimitRange[]): PodSpec {
  // Of two defaults for a resource, the one that is filled in first stays.
  const bounds = ranges.flatMap(({ limits }) => limits.filter(({ type }) => type === 'Container')).reverse();
  if (bounds.length === 0) return pod;
  const limits = Object.assign({}, ...bounds.map((one) => one.default));
  const requests = Object.assign({}, ...bounds.map((one) => one.defaultRequest));
  const defaulted = ({ resources: own, ...container }: Container): Container => ({
    ...container,
    resources: { limits: { ...limits, ...own?.limits }, requests: { ...requests, ...own?.limits, ...own?.requests } },
  });
  return { ...pod, containers: pod.containers.map(defaulted), initContainers: pod.initContainers?.map(defaulted) };
}

export function limitRangeRefusal(pod: PodSpec, ranges: readonly LimitRange[]): Setback | undefined {
  for (const { name, limits: all } of ranges) {
    for (const bounds of all) {
      const subjects = (bounds.type === 'Container' ? containersOf(pod) : []).map(({ name, resources }) => ({
        subject: `container ${name}`,
        requests: amountsOf({ ...resources?.limits, ...resources?.requests }),
        limits: amountsOf(resources?.limits) as Amounts,
      }));
      if (bounds.type === 'Pod') {
        const bare = { ...pod, overhead: undefined };
        subjects.push({ subject: 'the pod', requests: requestsOf(bare), limits: limitsOf(bare) });
      }
      for (const { subject, requests, limits } of subjects) {
        const fault = faultOf(requests, limits, bounds);
        if (fault)
          return notAdmitted(
            `under the LimitRange ${name}, ${subject} ${fault}`,
            'Give it requests and limits within that range, or change the range.',
          );
      }
    }
  }
  return undefined;
}

function faultOf(requests: Amounts, limits: Amounts, bounds: Bounds): string | undefined {
  for (const [resource, request] of Object.entries(requests)) {
    const limit = limits[resource];
    if (limit !== undefined && request > limit && bounds.default?.[resource] !== undefined)
      return `requests more ${resource} than its default limit of ${formatAmount(resource, limit)}`;
  }
  for (const [resource, least] of Object.entries(amountsOf(bounds.min)))
    if (Math.min(requests[resource] ?? -1, limits[resource] ?? least) < least)
      return `has to request at least ${formatAmount(resource, least)} of ${resource}`;
  for (const [resource, most] of Object.entries(amountsOf(bounds.max)))
    if (Math.max(limits[resource] ?? most + 1, requests[resource] ?? 0) > most)
      return `needs a ${resource} limit of at most ${formatAmount(resource, most)}`;
  for (const [resource, ratio] of Object.entries(bounds.maxLimitRequestRatio ?? {})) {
    const [request, limit] = [requests[resource], limits[resource]];
    if (!request || !limit || limit / request > (parseQuantity(ratio) ?? 0))
      return `needs a ${resource} limit of at most ${ratio} times its request`;
  }
  return undefined;
}
