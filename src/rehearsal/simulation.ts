import type { PodSketch } from '../cluster/sketches/pod.js';
import { addToGroup, getOrCreate, perObject, sumOf } from '../core/base/collections.js';
import { addAmounts } from '../core/kube/amounts.js';
import type { Labels } from '../core/kube/labels.js';
import { satisfies } from '../core/kube/selector.js';
import { type Quota, usageOf } from './admit/quota.js';
import type { Chooser } from './chooser.js';
import { Crowd } from './crowd.js';
import { LabelIndex, type PodSelector, SelectorIndex } from './indexes.js';
import { type AffinityTerm, termsOf } from './place/terms.js';
import type { PodSet } from './pod-sets.js';
import type { NodeSketch, Scene } from './scene.js';

export interface SimulatedNode extends NodeSketch {
  isCordoned: boolean | undefined;
  isGone: boolean;
  /** It is lost, but its Node object is still there. */
  isDown: boolean;
  /** For a node that is added during the rehearsal: the node or the pool that it is like. */
  readonly like?: NodeSketch;
  /** An autoscaler has to add it. */
  readonly isScaledUp?: boolean;
  /** Its autoscaler chooses its size and zone, so what is not given counts as fitting. */
  readonly isTailored?: boolean;
  readonly pods: SimulatedPod[];
  readonly used: Record<string, number>;
  /** How many volumes its pods mount. One that several of them share counts for each. */
  mounts: number;
}

type NodeOrigin = Pick<SimulatedNode, 'like' | 'isScaledUp' | 'isTailored'>;

export function emptyNodeOf(
  { name, labels, taints, isCordoned, allocatable }: NodeSketch,
  { like, isScaledUp, isTailored }: NodeOrigin = {},
): SimulatedNode {
  return {
    name,
    labels,
    taints,
    isCordoned,
    allocatable,
    like,
    isScaledUp,
    isTailored,
    isGone: false,
    isDown: false,
    pods: [],
    used: {},
    mounts: 0,
  };
}

export interface SimulatedPod {
  readonly sketch: PodSketch;
  readonly set: PodSet;
  /** Today's pod whose place it has taken, or that it is. */
  readonly today: PodSketch;
  readonly neighbourhood: Neighbourhood;
  /** The crowds that it belongs to. */
  readonly crowds: PodCrowd[];
  node?: SimulatedNode;
  isReady: boolean;
  isGone: boolean;
}

type PodCrowd = Crowd<SimulatedPod, SimulatedNode>;

/** The nodes and pods during one play of a rehearsal. */
export class Simulation {
  readonly nodes = new LabelIndex<SimulatedNode>(({ labels }) => labels);
  readonly nodeNamed = new Map<string, SimulatedNode>();
  /** Today's pods, as they were at the start. */
  readonly podFor = new Map<PodSketch, SimulatedPod>();
  /** The required anti-affinity terms, each once, with the pods that have it. */
  readonly aversions = new SelectorIndex<Aversion>();
  /** A log of the nodes that have come, gone or gained room. A pod that waits has to look only at the new entries. */
  readonly roomChanges: SimulatedNode[] = [];
  /** Room on a cordoned or lost node is only counted, and not logged, since few pods can use it. */
  barredRoomChanges = 0;
  lowestPriority = 0;
  /** Where an autoscaler may add no node, since that zone or pool is what goes. */
  isRetired: (labels: Labels | undefined) => boolean = () => false;
  private readonly byNamespace = new Map<string, Neighbourhood>();
  private readonly bySet = new Map<PodSet, PodCrowd>();
  private readonly aversionsByKey = new Map<string, Aversion>();
  private readonly crowdsByKey = new Map<string, PodCrowd>();
  private readonly crowds = new SelectorIndex<PodSelector & { readonly crowd: PodCrowd }>();
  private readonly everywhere = new LabelIndex<SimulatedPod>(({ sketch }) => sketch.labels);

  constructor(
    readonly scene: Scene,
    readonly chooser: Chooser,
  ) {
    for (const node of scene.nodes) this.addNode(node);
    for (const today of scene.pods) this.podFor.set(today, this.addAsToday(today));
    // What today's pods use is in each quota's status already.
    for (const neighbourhood of this.byNamespace.values()) neighbourhood.turnover.clear();
    this.resetFewestReady();
  }

  resetFewestReady(): void {
    for (const members of this.bySet.values()) members.fewestReady = members.ready;
  }

  addNode(sketch: NodeSketch, origin?: NodeOrigin): SimulatedNode {
    const node = emptyNodeOf(sketch, origin);
    this.nodes.add(node);
    this.nodeNamed.set(node.name, node);
    this.roomChanges.push(node);
    return node;
  }

  removeNode(node: SimulatedNode): void {
    for (const pod of [...node.pods]) this.removePod(pod);
    node.isGone = true;
    this.roomChanges.push(node);
  }

  addPod(sketch: PodSketch, today: PodSketch): SimulatedPod {
    const set = this.scene.sets.of(today);
    const neighbourhood = this.neighbourhood(sketch.namespace);
    const pod: SimulatedPod = {
      sketch,
      set,
      today,
      neighbourhood,
      crowds: [],
      node: undefined,
      isReady: false,
      isGone: false,
    };
    neighbourhood.pods.add(pod);
    neighbourhood.byClaim = neighbourhood.byClaim && withClaimsOf(pod, neighbourhood.byClaim);
    neighbourhood.count(sketch, 1);
    this.everywhere.add(pod);
    join(pod, this.membersOf(set));
    for (const { crowd } of this.crowds.fitting(sketch)) join(pod, crowd);
    for (const term of termsOf(sketch, 'podAntiAffinity', this.scene)) this.aversionOf(term).pods.add(pod);
    this.lowestPriority = Math.min(this.lowestPriority, sketch.priority ?? 0);
    return pod;
  }

  /** Adds a pod that is past admission and scheduling. */
  addSettled(sketch: PodSketch, today: PodSketch, node: SimulatedNode | undefined, isReady: boolean): SimulatedPod {
    const pod = this.addPod(sketch, today);
    if (node) this.bind(pod, node);
    this.setReady(pod, isReady);
    return pod;
  }

  addAsToday(today: PodSketch): SimulatedPod {
    return this.addSettled(today, today, this.nodeNamed.get(today.node ?? ''), !today.phase);
  }

  removePod(pod: SimulatedPod): void {
    if (pod.node?.isCordoned || pod.node?.isDown) this.barredRoomChanges++;
    else if (pod.node) this.roomChanges.push(pod.node);
    this.setReady(pod, false);
    this.unbind(pod);
    pod.isGone = true;
    pod.neighbourhood.count(pod.sketch, -1);
    for (const crowd of pod.crowds) crowd.remove(pod);
    for (const term of termsOf(pod.sketch, 'podAntiAffinity', this.scene)) this.aversionOf(term).pods.delete(pod);
  }

  bind(pod: SimulatedPod, node: SimulatedNode): void {
    pod.node = node;
    node.pods.push(pod);
    this.use(node, pod, 1);
  }

  unbind(pod: SimulatedPod): void {
    if (!pod.node) return;
    pod.node.pods.splice(pod.node.pods.indexOf(pod), 1);
    this.use(pod.node, pod, -1);
    pod.node = undefined;
  }

  setReady(pod: SimulatedPod, isReady: boolean): void {
    for (const crowd of pod.crowds) crowd.countReady(Number(isReady) - Number(pod.isReady));
    pod.isReady = isReady;
    pod.neighbourhood.changes++;
  }

  crowdOf(selector: PodSelector): PodCrowd {
    return getOrCreate(this.crowdsByKey, selectorKeyOf(selector), () => {
      const { namespaces, requirements } = selector;
      const { crowd } = this.crowds.add({ namespaces, requirements, crowd: new Crowd() });
      for (const index of namespaces?.map((namespace) => this.neighbourhood(namespace).pods) ?? [this.everywhere])
        for (const pod of index.candidates(requirements))
          if (!pod.isGone && satisfies(pod.sketch.labels, requirements)) join(pod, crowd);
      return crowd;
    });
  }

  /** The pods that have a node and mount a claim. */
  usersOf(claim: string, namespace: string): SimulatedPod[] {
    const neighbourhood = this.neighbourhood(namespace);
    neighbourhood.byClaim ??= neighbourhood.pods.all.reduce((byClaim, pod) => withClaimsOf(pod, byClaim), new Map());
    return (neighbourhood.byClaim.get(claim) ?? []).filter(({ node }) => node);
  }

  membersOf(set: PodSet): PodCrowd {
    return getOrCreate(this.bySet, set, () => new Crowd());
  }

  neighbourhood(namespace: string): Neighbourhood {
    return getOrCreate(this.byNamespace, namespace, () => new Neighbourhood(this.scene, namespace));
  }

  private aversionOf(term: AffinityTerm): Aversion {
    return getOrCreate(this.aversionsByKey, termKeyOf(term), () => {
      const { namespaces, requirements, topologyKey } = term;
      return this.aversions.add({ namespaces, requirements, topologyKey, pods: new Set() });
    });
  }

  private use(node: SimulatedNode, { sketch, crowds }: SimulatedPod, times: number): void {
    const { requests, claims, attached, sumOf: pods = 1 } = sketch;
    addAmounts(node.used, requests, times);
    node.used.pods = (node.used.pods ?? 0) + times * pods;
    node.mounts += times * (claims?.length ?? (attached ? sumOf(Object.values(attached), Number) : 0));
    for (const crowd of crowds) crowd.countOn(node, times);
  }
}

interface Aversion extends AffinityTerm {
  readonly pods: Set<SimulatedPod>;
}

/** Selectors that say the same have the same key. */
const selectorKeyOf = perObject(({ namespaces, requirements }: PodSelector) =>
  JSON.stringify([namespaces, requirements]),
);
const termKeyOf = perObject((term: AffinityTerm) => selectorKeyOf(term) + term.topologyKey);

/** The pods of one namespace. */
class Neighbourhood {
  readonly pods = new LabelIndex<SimulatedPod>(({ sketch }) => sketch.labels);
  byClaim?: Map<string, SimulatedPod[]>;
  /** Grows whenever a pod comes, goes or starts. */
  changes = 0;
  /** For each quota, how much more is used than today. */
  readonly turnover = new Map<Quota, Record<string, number>>();
  readonly quotas: readonly Quota[];

  constructor({ sketches }: Scene, namespace: string) {
    this.quotas = sketches.in('ResourceQuota', namespace);
  }

  count(pod: PodSketch, times: number): void {
    this.changes++;
    for (const quota of this.quotas)
      addAmounts(
        getOrCreate(this.turnover, quota, () => ({})),
        usageOf(pod, quota),
        times,
      );
  }
}

function join(pod: SimulatedPod, crowd: PodCrowd): void {
  pod.crowds.push(crowd);
  crowd.add(pod);
}

function withClaimsOf(pod: SimulatedPod, byClaim: Map<string, SimulatedPod[]>): Map<string, SimulatedPod[]> {
  for (const claim of pod.sketch.claims ?? []) addToGroup(byClaim, claim, pod);
  return byClaim;
}
