import type * as core from 'kubernetes-types/core/v1.js';
import type { RuntimeClass } from 'kubernetes-types/node/v1.js';
import type { PriorityClass } from 'kubernetes-types/scheduling/v1.js';
import type { CSINode } from 'kubernetes-types/storage/v1.js';
import { type DeepReadonly, isEmpty, pick } from '../../core/base/json.js';
import { amountsOf } from '../../core/kube/amounts.js';
import { CONTROLLER_TRAITS } from '../../core/kube/controllers.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { Labels } from '../../core/kube/labels.js';
import type { Kinds } from '../../core/kube/types.js';
import { type PodSketch, sketchOfPod } from './pod.js';

// A sketch is the little that a rehearsal needs of an object: names, labels and amounts. It has no free text, so it needs
// no redaction, and a run can keep one for every pod of a large cluster.

type Of<Kind extends keyof Kinds> = DeepReadonly<Kinds[Kind]>;

export const ZONE_LABELS = ['topology.kubernetes.io/zone', 'failure-domain.beta.kubernetes.io/zone'] as const;
export const REGION_LABELS = ['topology.kubernetes.io/region', 'failure-domain.beta.kubernetes.io/region'] as const;

export function zoneOfNode({ labels }: { labels?: Labels }): string | undefined {
  return labels?.[ZONE_LABELS[0]] ?? labels?.[ZONE_LABELS[1]];
}

const SPARING = CONTROLLER_TRAITS.flatMap(({ sparing }) => Object.entries(sparing));

const SKETCHERS = {
  Pod: sketchOfPod,
  Node: ({ metadata, spec, status }: Of<'Node'>) => ({
    labels: metadata.labels as Labels | undefined,
    taints: spec?.taints?.map(({ key, value, effect }) => ({ key, value, effect })),
    isCordoned: (spec?.unschedulable || undefined) as boolean | undefined,
    allocatable: amountsOf(status?.allocatable),
  }),
  'CSINode.storage.k8s.io': ({ spec }: DeepReadonly<CSINode>) => ({
    volumeLimits: (spec?.drivers ?? []).flatMap(({ name, allocatable }) =>
      allocatable?.count == null ? [] : { driver: name, count: allocatable.count },
    ),
  }),
  PersistentVolumeClaim: ({ metadata, spec }: Of<'PersistentVolumeClaim'>) => ({
    volume: spec.volumeName,
    /** Only while it has no volume. */
    storageClass: spec.volumeName ? undefined : spec.storageClassName,
    isBeingDeleted: metadata.deletionTimestamp ? true : undefined,
    /** These two tell what a sync would do to it. */
    size: spec.resources?.requests?.storage,
    sparing: sparingIn({ ...metadata.labels, ...metadata.annotations }),
  }),
  PersistentVolume: ({ metadata, spec }: Of<'PersistentVolume'>) => {
    const zones = pick(metadata.labels, [...ZONE_LABELS, ...REGION_LABELS]) as Labels | undefined;
    return {
      terms: spec.nodeAffinity?.required?.nodeSelectorTerms,
      zones: isEmpty(zones) ? undefined : zones,
      driver: spec.csi?.driver,
      /** What can use it at one time. A folder on a node or an NFS server is mounted, but never attached to one node. */
      serves: spec.accessModes?.includes('ReadWriteOncePod')
        ? ('one-pod' as const)
        : spec.accessModes?.every((mode) => mode === 'ReadWriteOnce') && !(spec.nfs || spec.hostPath || spec.local)
          ? ('one-node' as const)
          : undefined,
    };
  },
  StorageClass: ({ provisioner }: Of<'StorageClass'>) => ({ driver: provisioner }),
  PodDisruptionBudget: ({ spec, status }: Of<'PodDisruptionBudget'>) => ({
    selector: spec?.selector,
    minAvailable: spec?.minAvailable,
    maxUnavailable: spec?.maxUnavailable,
    letsUnreadyGo: spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow' || undefined,
    isUncountable: status?.conditions?.some(({ reason }) => reason === 'SyncFailed') || undefined,
  }),
  Namespace: ({ metadata }: Of<'Namespace'>) => ({ labels: metadata.labels as Labels | undefined }),
  'PriorityClass.scheduling.k8s.io': ({ value, globalDefault, preemptionPolicy }: DeepReadonly<PriorityClass>) => ({
    value,
    isDefault: globalDefault || undefined,
    neverPreempts: preemptionPolicy === 'Never' || undefined,
  }),
  'RuntimeClass.node.k8s.io': ({ overhead, scheduling }: DeepReadonly<RuntimeClass>) => ({
    overhead: overhead?.podFixed,
    scheduling,
  }),
  LimitRange: ({ spec }: DeepReadonly<core.LimitRange>) => ({ limits: spec?.limits ?? [] }),
  ResourceQuota: ({ spec, status }: DeepReadonly<core.ResourceQuota>) => ({
    hard: amountsOf(spec?.hard),
    used: amountsOf(status?.used),
    scopes: [
      ...(spec?.scopes ?? []).map((scopeName) => ({ scopeName, operator: 'Exists' })),
      ...(spec?.scopeSelector?.matchExpressions ?? []),
    ] as DeepReadonly<core.ScopedResourceSelectorRequirement>[],
  }),
  ServiceAccount: () => ({}),
  ConfigMap: () => ({}),
};

export interface Sketch {
  readonly name: string;
  readonly namespace?: string;
}

export type SketchedKind = keyof typeof SKETCHERS;

export type SketchOf<Kind extends SketchedKind> = Kind extends 'Pod'
  ? PodSketch
  : Sketch & Readonly<NonNullable<ReturnType<(typeof SKETCHERS)[Kind]>>>;

export const SKETCHED_KINDS = Object.keys(SKETCHERS) as SketchedKind[];

export function isSketched(kind: string): kind is SketchedKind {
  return Object.hasOwn(SKETCHERS, kind);
}

export function sketchOf<Kind extends SketchedKind>(kind: Kind, object: AnyObject): SketchOf<Kind> | undefined {
  const { name, namespace } = object.metadata;
  const sketch = SKETCHERS[kind](object as never);
  return (sketch && !('name' in sketch) ? { name, namespace, ...sketch } : sketch) as SketchOf<Kind> | undefined;
}

function sparingIn(marks: Readonly<Record<string, string | undefined>>): Labels | undefined {
  const found = SPARING.flatMap(([key, parts]) => {
    const present = parts.filter((part) => marks[key]?.includes(part));
    return present.length > 0 ? [[key, present.join()]] : [];
  });
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}
