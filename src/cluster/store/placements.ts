import { equal } from '../../core/base/json.js';
import { type AnyObject, isKind } from '../../core/kube/identity.js';
import { type Placement, requestsOf } from '../../core/kube/scheduling.js';
import { asTolerations, withoutTolerations } from '../../core/kube/tolerations.js';
import type { PersistentVolume, PersistentVolumeClaim, PodSpec } from '../../core/kube/types.js';
import { mountedClaimsOf, ordinalsOf, podTemplateOf } from '../../core/kube/workloads.js';
import { standInFor } from '../operators/stand-in.js';
import type { Store } from './store.js';

/** A pod as one version of its workload would make it. */
export interface PlannedPod {
  readonly name: string;
  readonly spec: PodSpec;
  readonly claims: readonly string[];
}

/** The pods whose scheduling needs get stricter, so that they may find no node. Each is given before and after. */
export function movedPods(before: AnyObject, after: AnyObject, store: Store): [PlannedPod, PlannedPod][] {
  const [old, now] = [before, after].map((version) => plannedPodsOf(version, before, store));
  return (now ?? []).flatMap((pod): [PlannedPod, PlannedPod][] => {
    const earlier = old?.find(({ name }) => name === pod.name);
    return earlier && isStricter(earlier.spec, pod.spec) ? [[earlier, pod]] : [];
  });
}

/** A pod with its volumes, ready for the scheduling check. `isComplete` is false if the state lacks any of them. */
export function placementOf(
  { spec, claims }: PlannedPod,
  namespace: string | undefined,
  store: Store,
): Placement & { isComplete: boolean } {
  const names = claims.flatMap(
    (name) =>
      (store.get('PersistentVolumeClaim', name, namespace) as PersistentVolumeClaim | undefined)?.spec.volumeName ?? [],
  );
  const volumes = names.flatMap((name) => (store.get('PersistentVolume', name) as PersistentVolume | undefined) ?? []);
  const isComplete =
    claims.length === 0 || (store.knows('PersistentVolumeClaim', namespace) && volumes.length === names.length);
  return { spec, volumes, isComplete };
}

function isStricter(old: PodSpec, now: PodSpec): boolean {
  const constraintsOf = ({ nodeSelector, nodeName, affinity }: PodSpec) => [
    nodeSelector ?? {},
    nodeName,
    affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
  ];
  const had = new Map(requestsOf(old));
  return (
    !equal(constraintsOf(old), constraintsOf(now)) ||
    withoutTolerations(asTolerations(old.tolerations), asTolerations(now.tolerations)).length > 0 ||
    requestsOf(now).some(([name, amount]) => amount > (had.get(name) ?? 0))
  );
}

function plannedPodsOf(version: AnyObject, live: AnyObject, store: Store): PlannedPod[] {
  const operated = store.operated.of(live);
  if (!operated) return isKind(version, 'Pod') ? [] : podsOfWorkload(version, podTemplateOf(version)?.spec);
  return operated.parts.flatMap((part) => {
    const standIn = standInFor(version, part);
    return (part.children.length > 0 ? part.children : [standIn]).flatMap((child) =>
      podsOfWorkload(child, standIn.spec.template.spec),
    );
  });
}

function podsOfWorkload(workload: AnyObject, spec: PodSpec | undefined): PlannedPod[] {
  if (!spec) return [];
  const [{ name }, shared] = [workload.metadata, mountedClaimsOf(workload)];
  if (!isKind(workload, 'StatefulSet')) return [{ name, spec, claims: shared }];
  const templates = workload.spec.volumeClaimTemplates ?? [];
  return ordinalsOf(workload).map((ordinal) => ({
    name: `${name}-${ordinal}`,
    spec,
    claims: [...shared, ...templates.map(({ metadata }) => `${metadata?.name}-${name}-${ordinal}`)],
  }));
}
