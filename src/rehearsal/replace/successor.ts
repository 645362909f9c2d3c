import type { PodSketch } from '../../cluster/sketches/pod.js';
import { getOrCreate, perObject, unique } from '../../core/base/collections.js';
import type { PodTemplate } from '../../core/kube/types.js';
import { podTemplateOf } from '../../core/kube/workloads.js';
import { type Admitted, admit, missingClaim } from '../admit/admit.js';
import type { PodSet } from '../pod-sets.js';
import type { Scene } from '../scene.js';
import { differsFrom, hardenedOf, isUpToDate, mutationsOf } from './mutations.js';

/** The template that a pod was made from, and the one that its successor is made from. */
export interface Templates {
  readonly before: PodTemplate;
  readonly after: PodTemplate;
}

export function unchanged(template: PodTemplate): Templates {
  return { before: template, after: template };
}

/** Controllers tell the pods of one template from those of the next by these labels. */
const REVISION_LABELS = ['pod-template-hash', 'controller-revision-hash'];

const admissions = perObject<Scene, Map<PodTemplate, Admitted>>(() => new Map());

function admitted(template: PodTemplate, namespace: string, scene: Scene): Admitted {
  return getOrCreate(admissions(scene), template, () => admit(template, namespace, scene));
}

/** The template that a pod's owner makes its pods from today. Where the state lacks that, the pod itself may serve. */
export function templateOf(pod: PodSketch, set: PodSet, scene: Scene): PodTemplate | undefined {
  const isWorkload = set.ref.apiVersion === 'apps/v1';
  const source = isWorkload ? scene.liveWorkloadOf(set) : scene.store.get('Pod', pod.name, pod.namespace);
  return source && podTemplateOf(source);
}

/** The pod that takes the place of `old`, as admission leaves it. Without templates it is taken to be the same. */
export function successorOf(old: PodSketch, templates: Templates | undefined, scene: Scene): Admitted {
  const { name, namespace, owner } = old;
  const made = templates ? madeFrom(old, templates, scene) : { sketch: { ...old, node: undefined } };
  const isMadeAgain = (claim: string) => owner?.kind === 'StatefulSet' && claim.endsWith(`-${name}`);
  return {
    sketch: made.sketch,
    refusal: made.refusal ?? missingClaim({ ...made.sketch, namespace }, isMadeAgain, scene),
  };
}

const likeSuccessors = perObject<Scene, Map<PodSketch, Admitted>>(() => new Map());

/** The successor of a pod whose template stays as it is. That is the same in every play, and is its own successor. */
export function likeSuccessorOf(old: PodSketch, set: PodSet, scene: Scene): Admitted {
  const known = likeSuccessors(scene);
  return getOrCreate(known, old, () => {
    const template = templateOf(old, set, scene);
    const successor = successorOf(old, template && unchanged(template), scene);
    known.set(successor.sketch, successor);
    return successor;
  });
}

function madeFrom(old: PodSketch, { before, after }: Templates, scene: Scene): Admitted {
  const { sketch: was } = admitted(before, old.namespace, scene);
  const isMutated = differsFrom(was, old) && isUpToDate(old, scene);
  const isHardened = isMutated && old.isHardened && !was.isHardened;
  const { sketch: is, refusal } = admitted(isHardened ? hardenedOf(after) : after, old.namespace, scene);
  const sketch: PodSketch = {
    ...is,
    ...(isMutated && mutationsOf(old, before, was, is)),
    name: old.name,
    owner: old.owner,
    // A template that is a running pod names that pod's node, which was the scheduler's choice.
    node: 'kind' in before || 'kind' in after ? undefined : is.node,
    labels: before === after ? old.labels : labelsOf(old, was, is),
    claims: before === after ? old.claims : claimsOf(old, was, is),
    // If the state has no PriorityClasses, only the old pod tells what its class is worth.
    priority: is.priority ?? (is.priorityClassName === old.priorityClassName ? old.priority : undefined),
  };
  return { sketch, refusal };
}

/** A pod has labels of its own besides its template's, such as its ordinal or its role. */
function labelsOf(old: PodSketch, was: PodSketch, is: PodSketch): PodSketch['labels'] {
  const own = Object.entries(old.labels ?? {})
    .filter(([key]) => was.labels?.[key] === undefined)
    .map(([key, value]) => [key, REVISION_LABELS.includes(key) ? 'next' : value]);
  return { ...Object.fromEntries(own), ...is.labels };
}

/** A pod has claims of its own besides its template's, such as those of its ordinal. */
function claimsOf({ claims: own = [] }: PodSketch, { claims: had = [] }: PodSketch, { claims: has = [] }: PodSketch) {
  const kept = own.filter((claim) => has.includes(claim) || !had.includes(claim));
  const claims = unique([...kept, ...has.filter((claim) => !had.includes(claim))]);
  return claims.length > 0 ? claims : undefined;
}
