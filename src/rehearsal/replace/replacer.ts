import type { PodSketch } from '../../cluster/sketches/pod.js';
import type { Admitted } from '../admit/admit.js';
import { quotaRefusal } from '../admit/quota.js';
import { Budgets } from '../evict/budgets.js';
import { addNode, modelFor, type NodeModel, scalableNodesOf } from '../place/new-nodes.js';
import { pickNode } from '../place/pick.js';
import type { Unplaced } from '../place/place.js';
import { mayHelp, nodesFor, rankOf, setbackOf } from '../place/place.js';
import { preemptionFor } from '../place/preempt.js';
import { passesBars } from '../place/taints.js';
import { isOfNode } from '../pod-sets.js';
import type { Trouble } from '../result.js';
import { isSetback, type Setback } from '../setback.js';
import type { SimulatedPod, Simulation } from '../simulation.js';
import { lostNodeSetback } from '../start/lost-node.js';
import { attachSetback } from '../start/volumes.js';
import { lastTryOf, NO_OWNER, podsBehind, turnSetback } from './owners.js';
import { likeSuccessorOf, successorOf, type Templates, unchanged } from './successor.js';

/** A pod that an owner wants, on its way through admission, scheduling and its start. */
export interface Replacement extends Admitted {
  /** Today's pod whose place it takes. */
  readonly today: PodSketch;
  /** It is part of a rollout, which keeps its own order. */
  readonly isUpdate?: boolean;
  /** Undefined until it is admitted. */
  pod?: SimulatedPod;
  /** Undefined once it runs. */
  setback?: Unplaced;
  /** The simulation's counts of changes at its last try. Until one grows, another try is useless. */
  tried?: { readonly room: number; readonly barredRoom: number; readonly neighbours: number };
}

/** The workloads' controllers and kube-scheduler: they make a pod for each that goes, and get it running if they can. */
export class Replacer {
  readonly budgets: Budgets;
  /** For each of today's pods that has gone, its latest replacement, or why it has none. */
  readonly fates = new Map<PodSketch, Replacement | Trouble>();
  /** Today's pods that were deleted to make room, each with the pod that needed it. */
  readonly preempted = new Map<PodSketch, PodSketch>();
  /** The templates of the pods that have been rolled out anew. */
  readonly rolled = new Map<PodSketch, Templates>();
  private readonly waiting = new Set<Replacement>();
  private readonly deletions = new Map<SimulatedPod['set'], number>();
  private starting: SimulatedPod[] = [];

  /** `newNodes` are those that can be added for a pod that fits none. */
  constructor(
    readonly simulation: Simulation,
    private readonly newNodes: () => readonly NodeModel[] = () => scalableNodesOf(simulation.scene),
  ) {
    this.budgets = new Budgets(simulation);
    this.queuePending();
  }

  /** Forgets what has happened so far, so that the result tells only of what comes next. */
  startAfresh(): void {
    this.fates.clear();
    this.preempted.clear();
    this.simulation.resetFewestReady();
  }

  /** Lets today's pending pods compete for room, if it is room that they lack. */
  private queuePending(): void {
    if (this.simulation.scene.nodes.length === 0) return;
    for (const pod of this.simulation.podFor.values()) {
      const { sketch } = pod;
      if (sketch.node !== undefined) continue;
      const found = nodesFor(sketch, this.simulation);
      if (!isSetback(found)) continue;
      this.waiting.add({ sketch, today: sketch, pod, setback: found, tried: this.countsFor(sketch) });
      for (const next of podsBehind(pod, this.simulation.scene)) this.request({ sketch: next }, next);
    }
  }

  /** Deletes a pod, and has its owner ask for another. */
  replace(pod: SimulatedPod): void {
    const { scene } = this.simulation;
    const { today, set, sketch, node } = pod;
    this.simulation.removePod(pod);
    if (today.sumOf) return;
    const earlier = this.deletions.get(set) ?? 0;
    this.deletions.set(set, earlier + 1);
    const loss = today.owner ? lastTryOf(pod, earlier, this.simulation) : NO_OWNER;
    if (loss) return void this.fates.set(today, loss);
    const rolled = this.rolled.get(today)?.after;
    const successor = rolled ? successorOf(sketch, unchanged(rolled), scene) : likeSuccessorOf(sketch, set, scene);
    const onItsNode = isOfNode(today) ? { ...successor, sketch: { ...sketch, node: node?.name } } : successor;
    this.fates.set(today, this.request(onItsNode, today));
  }

  request({ sketch, refusal }: Admitted, today: PodSketch, isUpdate = false): Replacement {
    const replacement = { sketch, refusal, today, isUpdate };
    this.waiting.add(replacement);
    return replacement;
  }

  /** Takes back a request, and deletes its pod. */
  cancel(replacement: Replacement): void {
    this.waiting.delete(replacement);
    if (replacement.pod && !replacement.pod.isGone) this.simulation.removePod(replacement.pod);
  }

  /** Gets each waiting pod as far as it can. Gives whether any got a step further. */
  advance(): boolean {
    const due = this.simulation.chooser.order([...this.waiting].filter((one) => this.isDue(one)));
    let hasAdvanced = false;
    for (const replacement of inTurn(due)) hasAdvanced = this.advanceOne(replacement) || hasAdvanced;
    return hasAdvanced;
  }

  advanceOne(replacement: Replacement): boolean {
    const { pod } = replacement;
    const node = pod?.node;
    replacement.setback = pod?.isGone ? replacement.setback : this.attempt(replacement);
    replacement.tried = this.countsFor(replacement.sketch);
    if (pod?.isGone || (replacement.setback?.endsWith ?? 'nothing') === 'nothing') this.waiting.delete(replacement);
    return !replacement.setback || replacement.pod !== pod || replacement.pod?.node !== node;
  }

  /** Has the owner make the pod, and gives it, or why it is not made. */
  make(replacement: Replacement): SimulatedPod | Setback {
    const { simulation } = this;
    const { sketch, today, refusal, isUpdate } = replacement;
    const setback =
      refusal ?? (isUpdate ? undefined : turnSetback(today, simulation)) ?? quotaSetback(sketch, simulation);
    if (setback) return setback;
    replacement.pod = simulation.addPod(sketch, today);
    return replacement.pod;
  }

  /** Room that has just been freed mostly goes to the pods that wait already, before any that is made next. */
  serveWaiting(): void {
    if (this.waiting.size > 0 && this.simulation.chooser.pick([true, true, true, false])) this.advance();
  }

  /** Lets time pass, until every pod that can become ready is. Gives whether anything has changed. */
  settle(): boolean {
    for (let hasChanged = false; ; hasChanged = true) {
      const hasAdvanced = this.advance();
      const started = this.starting.filter(({ isGone }) => !isGone);
      this.starting = [];
      // A pod that is not ready today most likely has a fault that its replacement will have too.
      for (const pod of started) this.simulation.setReady(pod, pod.today.phase !== 'unready');
      if (!hasAdvanced && started.length === 0) return hasChanged;
    }
  }

  private countsFor(pod: PodSketch): NonNullable<Replacement['tried']> {
    const { simulation } = this;
    return {
      room: simulation.roomChanges.length,
      barredRoom: passesBars(pod) ? simulation.barredRoomChanges : 0,
      neighbours: simulation.neighbourhood(pod.namespace).changes,
    };
  }

  /** Whether something has happened since its last try that may end its setback. */
  private isDue(replacement: Replacement): boolean {
    const { simulation } = this;
    const { setback, tried, sketch } = replacement;
    if (!setback || !tried) return true;
    const now = this.countsFor(sketch);
    if (now.neighbours !== tried.neighbours && setback.endsWith !== 'room') return true;
    if (setback.endsWith === 'neighbours') return false;
    if (now.barredRoom !== tried.barredRoom) return true;
    if (now.room === tried.room) return false;
    if (mayHelp(simulation.roomChanges.slice(tried.room), sketch, setback, simulation)) return true;
    replacement.tried = now;
    return false;
  }

  private attempt(replacement: Replacement): Setback | undefined {
    const { simulation } = this;
    const pod = replacement.pod ?? this.make(replacement);
    if (isSetback(pod)) return pod;
    const setback = (pod.node ? undefined : this.place(pod)) ?? lostNodeSetback(pod) ?? attachSetback(pod, simulation);
    if (!setback) this.starting.push(pod);
    return setback;
  }

  private place(pod: SimulatedPod): Setback | undefined {
    const { simulation } = this;
    // Without Nodes in the state, only admission can be checked.
    if (simulation.scene.nodes.length === 0 || isOnFargate(pod.today, simulation)) return undefined;
    const found = nodesFor(pod.sketch, simulation);
    if (!isSetback(found)) return void simulation.bind(pod, pickNode(pod, found, simulation));
    const preemption = preemptionFor(pod.sketch, simulation, this.budgets);
    for (const victim of preemption?.victims ?? []) {
      this.preempted.set(victim.today, pod.sketch);
      this.replace(victim);
    }
    const { model, closest } = modelFor(pod.sketch, preemption ? [] : this.newNodes(), simulation);
    const node = model ? addNode(model, simulation) : preemption?.node;
    if (node) return void simulation.bind(pod, node);
    return closest && rankOf(closest) > rankOf(found.misfit)
      ? { ...setbackOf(closest), endsWith: found.endsWith }
      : found;
  }
}

/** kube-scheduler takes the pods that wait by their priority. Those that are yet to be made come when they come. */
function inTurn(due: readonly Replacement[]): Replacement[] {
  const queued = due.filter(({ pod }) => pod).sort((a, b) => (b.sketch.priority ?? 0) - (a.sketch.priority ?? 0));
  let next = 0;
  return due.map((one) => (one.pod ? (queued[next++] as Replacement) : one));
}

/** Fargate makes a node for each new pod. */
function isOnFargate({ node = '' }: PodSketch, { nodeNamed }: Simulation): boolean {
  return nodeNamed.get(node)?.labels?.['eks.amazonaws.com/compute-type'] === 'fargate';
}

function quotaSetback(pod: PodSketch, simulation: Simulation): Setback | undefined {
  const { quotas, turnover } = simulation.neighbourhood(pod.namespace);
  return quotas.map((quota) => quotaRefusal(pod, quota, turnover.get(quota))).find(Boolean);
}
