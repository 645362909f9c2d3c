import { hasLabelsOf } from '../../cluster/operators/components.js';
import type { ComponentDefinition } from '../../cluster/operators/operator.js';
import { standInFor } from '../../cluster/operators/stand-in.js';
import { groupBy, lazy, unique } from '../../core/base/collections.js';
import { fleetingVolumesOf } from '../../core/kube/databases.js';
import { type AnyObject, idOf, isKind } from '../../core/kube/identity.js';
import { claimVolumesOf, podTemplateOf, WORKLOAD_KINDS } from '../../core/kube/workloads.js';
import type { AuditedWorkload } from '../../policy/define/check.js';
import { admit } from '../../rehearsal/admit/admit.js';
import {
  claimLossOf,
  dataDoubtOf,
  dataLossOf,
  diskLossOf,
  fleetingDataOf,
  keepsData,
} from '../../rehearsal/data-loss.js';
import { Foresight } from '../../rehearsal/foresight.js';
import { goesByMajority } from '../../rehearsal/harms.js';
import type { PodSet } from '../../rehearsal/pod-sets.js';
import type { Trouble } from '../../rehearsal/result.js';
import type { Scene } from '../../rehearsal/scene.js';
import { troubleOf } from '../../rehearsal/setback.js';

/** A workload with the objects behind it, such as an operator's pods. An exception for any of them covers it. */
export type Inspected = AuditedWorkload & { readonly standsFor: readonly AnyObject[] };

interface Source {
  readonly object: AnyObject;
  /** What has the pod template: the object itself, or a stand-in. */
  readonly workload: AnyObject;
  /** What owns the pods, or the pods themselves. */
  readonly children: readonly AnyObject[];
  readonly component?: ComponentDefinition;
}

/** A Job's pods end by themselves, and a static pod belongs to its node. */
const UNAUDITED_OWNERS = ['Job', 'Node'];

/** Each workload of a cluster. An operator's resource has one for each component, and what it makes has none. */
export function workloadsIn(scene: Scene): Inspected[] {
  const { store, sets } = scene;
  const setsOf = ({ children }: Source) =>
    unique(
      children
        .flatMap((child) =>
          isKind(child, 'Pod')
            ? (store.sketches.get('Pod', child.metadata.name, child.metadata.namespace) ?? [])
            : sets.podsOf(child),
        )
        .map((pod) => sets.of(pod)),
    );
  const plain = WORKLOAD_KINDS.flatMap((kind) => store.list(kind)).filter((one) => !store.operated.parentOf(one));
  const owned = [...operatedIn(scene), ...plain.map(sourceOf)].map((source) => [source, setsOf(source)] as const);
  const taken = new Set(owned.flatMap(([, own]) => own));
  const loose = [...groupBy(scene.pods, (pod) => sets.of(pod))].flatMap(([set, [{ name, namespace }]]) => {
    const pod = !taken.has(set) && !UNAUDITED_OWNERS.includes(set.ref.kind) && store.get('Pod', name, namespace);
    return pod ? [[{ ...sourceOf(pod), component: set.component }, [set]] as const] : [];
  });
  const foresight = new Foresight(scene);
  return [...owned, ...loose].flatMap(([source, own]) => inspectedOf(source, own, scene, foresight) ?? []);
}

function sourceOf(object: AnyObject): Source {
  return { object, workload: object, children: [object] };
}

function operatedIn({ store }: Scene): Source[] {
  return store.operated.operators.flatMap(({ kind, components }) =>
    store.list(kind).flatMap((object) =>
      (store.operated.of(object)?.parts ?? []).flatMap((part) => {
        const [child] = part.children;
        // A component that runs nothing, as in a hibernated database, has no template to judge.
        if (!child) return [];
        const component = components.find(
          ({ children }) => children.kind === child.kind && hasLabelsOf(children, child.metadata.labels),
        );
        return { object, workload: standInFor(object, part), children: part.children, component };
      }),
    ),
  );
}

function inspectedOf(
  source: Source,
  sets: readonly PodSet[],
  scene: Scene,
  foresight: Foresight,
): Inspected | undefined {
  const { object, workload, children, component } = source;
  const spec = podTemplateOf(workload)?.spec;
  const replicated = isKind(workload, 'StatefulSet') || isKind(workload, 'Deployment') ? workload : undefined;
  const replicas = replicated && (replicated.spec.replicas ?? 1);
  if (!spec || replicas === 0 || object.metadata.deletionTimestamp) return undefined;
  const pods = sets.flatMap((set) => set.pods);
  // The pods have the data, and may differ from their template.
  const volumes = pods.length > 0 ? pods.flatMap((pod) => pod.fleeting ?? []) : fleetingVolumesOf(spec);
  const fleeting = fleetingDataOf(volumes, component);
  const isDatabase = keepsData(claimVolumesOf(workload).length > 0, fleeting, component);
  return {
    object,
    standsFor: idOf(object) === idOf(workload) ? [] : children,
    spec,
    replicated,
    replicas,
    isOperated: object !== workload,
    isDatabase,
    needsMajority: goesByMajority({ kind: workload.kind, isDatabase, replicas: replicas ?? 0, spec }, component),
    pods: pods.map(({ name, node, phase, priority = 0 }) => ({ name, node, isReady: !phase, priority })),
    dataDoubt: dataDoubtOf(volumes, component),
    dataLoss: lazy(
      () =>
        dataLossOf(fleeting, true) ??
        pods.map((pod) => claimLossOf(pod, scene)).find(Boolean) ??
        diskLossOf(pods, 'outage', scene),
    ),
    restartTrouble: lazy(() =>
      pods.length > 0 ? sets.map((set) => foresight.restartTroubleOf(set)).find(Boolean) : refusalOf(workload, scene),
    ),
    outages: (of) => sets.flatMap((set) => foresight.outagesOf(set, of)),
    upgrade: lazy(() => {
      const all = sets.map((set) => foresight.upgradeOf(set));
      return { stuck: all.find(({ stuck }) => stuck)?.stuck, hindrance: all.find((one) => one.hindrance)?.hindrance };
    }),
  };
}

/** Why a workload that has no pod now, such as a CronJob, would get none. */
function refusalOf(workload: AnyObject, scene: Scene): Trouble | undefined {
  const template = podTemplateOf(workload);
  const isDue = isKind(workload, 'CronJob') ? !workload.spec.suspend : !isKind(workload, 'DaemonSet');
  const refusal = template && isDue && admit(template, workload.metadata.namespace ?? '', scene).refusal;
  return refusal ? troubleOf(refusal) : undefined;
}
