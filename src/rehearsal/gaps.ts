import { SKETCHED_KINDS, type SketchedKind } from '../cluster/sketches/kinds.js';
import type { PodSketch } from '../cluster/sketches/pod.js';
import { readyOf } from '../cluster/store/rollout.js';
import { sumOf, unique } from '../core/base/collections.js';
import { count, listOf, plural } from '../core/base/words.js';
import type { AnyObject } from '../core/kube/identity.js';
import { idOf } from '../core/kube/identity.js';
import { isOfNode } from './pod-sets.js';
import { templateOf } from './replace/successor.js';
import type { Scenario } from './result.js';
import type { NodeSketch, Scene } from './scene.js';

/** The kinds as messages name them, such as "Nodes and LimitRanges". */
export function namesOfKinds(kinds: ReadonlySet<SketchedKind>, conjunction: 'and' | 'or' = 'and'): string {
  const names = SKETCHED_KINDS.filter((kind) => kinds.has(kind)).map((kind) => plural(kind.split('.')[0] as string));
  return listOf(names, conjunction);
}

export const HOW_TO_GET = 'Let trueup list those, or export them too.';

/** What the state lacks. With a grave gap, pods may be blocked or stranded that the rehearsal has not seen. */
export function gapsOf({ type }: Scenario, chosen: readonly NodeSketch[], leaving: readonly PodSketch[], scene: Scene) {
  const { sketches } = scene;
  const names = new Set(chosen.map(({ name }) => name));
  const unseen = sumOf(scene.pods, (pod) => (names.has(pod.node ?? '') && !isOfNode(pod) && pod.sumOf) || 0);
  const hasAllPods = sketches.knows('Pod') || sketches.listOf('Pod')?.hasSums;
  const lacksPods = (workload: AnyObject) => readyOf(workload) > 0 && scene.sets.podsOf(workload).length === 0;
  const [podless] = ['StatefulSet', 'Deployment'].flatMap((kind) => scene.store.filter(kind, lacksPods));
  const namespaces = leaving.length > 0 ? unique(leaving.map(({ namespace }) => namespace)) : [undefined];
  const hasBudgets =
    type === 'outage' || namespaces.every((namespace) => sketches.knows('PodDisruptionBudget', namespace));
  const lacks = new Set([...scene.lacks].filter((kind) => !kind.startsWith('PersistentVolume')));
  const lacksVolumes = lacks.size < scene.lacks.size;
  const untemplated = leaving.filter((pod) => pod.owner && !templateOf(pod, scene.sets.of(pod), scene)).length;
  const grave = [
    !hasBudgets &&
      `The state has no PodDisruptionBudgets, so no eviction could be checked. ${HOW_TO_GET} To export an empty list, use kubectl get --raw.`,
    (!hasAllPods || podless !== undefined) &&
      `The state has only some of the pods${podless ? `: none of ${idOf(podless)}` : ''}. Let trueup list those of all namespaces, or export them all.`,
    unseen > 0 && `The snapshot has only sums for ${count(unseen, 'pod')} on these nodes. Use --live, or an export.`,
    lacksVolumes && "The state lacks some pods' claims or volumes, so their zones were not checked.",
  ];
  const lesser = [
    untemplated > 0 &&
      `The state lacks the workloads, such as Deployments, of ${count(untemplated, 'pod')}, so their admission was not checked.`,
    lacks.size > 0 && `The state has no ${namesOfKinds(lacks, 'or')}, so those were not checked.`,
  ];
  return { grave: grave.filter((gap) => gap !== false), lesser: lesser.filter((gap) => gap !== false) };
}
