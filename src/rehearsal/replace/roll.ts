import type { PodSketch } from '../../cluster/sketches/pod.js';
import { replicasOf } from '../../cluster/store/rollout.js';
import type { DeepReadonly } from '../../core/base/json.js';
import { isKind } from '../../core/kube/identity.js';
import type { Deployment } from '../../core/kube/types.js';
import { podsIn, splitOrdinal } from '../../core/kube/workloads.js';
import { nodeAffinity } from '../place/node-affinity.js';
import { compileFilters } from '../place/place.js';
import { taints } from '../place/taints.js';
import type { SimulatedNode, SimulatedPod } from '../simulation.js';
import type { Replacement, Replacer } from './replacer.js';
import type { Rollout } from './rollouts.js';
import { successorOf } from './successor.js';

/** What a rollout has done so far. */
export interface Rolled {
  /** The old pods that it has deleted, each with the node that it had. */
  readonly deleted: Map<SimulatedPod, SimulatedNode | undefined>;
  readonly made: Replacement[];
  /** The new pod at which it is stuck. */
  stuck?: Replacement;
}

/** The DaemonSet controller lets its pods onto nodes that are cordoned or short of something. */
const DAEMON_TOLERATIONS = [
  'unschedulable',
  'disk-pressure',
  'memory-pressure',
  'pid-pressure',
  'network-unavailable',
].map((key) => ({ key: `node.kubernetes.io/${key}`, operator: 'Exists' }));

/** Replaces the old pods in the order of their controller, until all are new or one of the new does not come up. */
export function roll(rollout: Rollout, old: readonly SimulatedPod[], replacer: Replacer): Rolled {
  const { workload } = rollout;
  const roller = new Roller(rollout, replacer);
  if (isKind(workload, 'Deployment')) roller.surge(old, workload.spec.strategy);
  else if (isKind(workload, 'DaemonSet')) roller.nodeByNode(old);
  else roller.highestFirst(old);
  return roller;
}

class Roller implements Rolled {
  readonly deleted = new Map<SimulatedPod, SimulatedNode | undefined>();
  readonly made: Replacement[] = [];
  stuck?: Replacement;

  constructor(
    private readonly rollout: Rollout,
    private readonly replacer: Replacer,
  ) {}

  /** A StatefulSet's way, and that of operators: delete one pod, and wait for its successor. */
  highestFirst(old: readonly SimulatedPod[]): void {
    const { workload, restarts } = this.rollout;
    const ordinalOf = ({ sketch }: SimulatedPod) => splitOrdinal(sketch.name)?.ordinal ?? 0;
    const pods = old.toSorted((a, b) => ordinalOf(b) - ordinalOf(a));
    for (const pod of pods.splice(0, Math.max(0, this.rollout.replicas - replicasOf(workload)))) this.delete(pod);
    for (const pod of pods.slice(0, restarts)) if (!this.swap(pod)) return;
  }

  nodeByNode(old: readonly SimulatedPod[]): void {
    const { simulation } = this.replacer;
    const { nodeSelector, affinity, tolerations = [] } = this.rollout.after.spec;
    for (const pod of old) {
      const { sketch } = successorOf(pod.sketch, this.rollout, simulation.scene);
      const daemon = {
        ...sketch,
        node: pod.node?.name,
        tolerations: [...(sketch.tolerations ?? []), ...DAEMON_TOLERATIONS],
      };
      // The controller goes by the template, without what admission adds.
      const written = { ...daemon, nodeSelector, affinity, tolerations: [...tolerations, ...DAEMON_TOLERATIONS] };
      // On a node that the new template is not for, the pod is deleted and that is all.
      if (pod.node && compileFilters(written, simulation, [nodeAffinity, taints])(pod.node)) this.delete(pod);
      else if (pod.node && !this.swap(pod, daemon)) return;
    }
  }

  /** A Deployment's way: make as many new pods as the surge allows, and delete as many old as may be unavailable. */
  surge(pods: readonly SimulatedPod[], strategy: DeepReadonly<Deployment>['spec']['strategy']): void {
    const replicas = replicasOf(this.rollout.workload);
    const { maxSurge = '25%', maxUnavailable = '25%' } = strategy?.rollingUpdate ?? {};
    const isRecreate = strategy?.type === 'Recreate';
    const extra = isRecreate ? 0 : podsIn(maxSurge, replicas);
    const leastAvailable = isRecreate
      ? 0
      : replicas - (podsIn(maxUnavailable, replicas, Math.floor) || Number(extra === 0));
    const running = pods.filter((pod) => this.runs(pod)).length;
    // Pods that have no node are deleted first.
    const old = this.replacer.simulation.chooser
      .order(pods)
      .sort((a, b) => Number(this.runs(a)) - Number(this.runs(b)));
    const available = () => this.made.filter(({ setback }) => !setback).length;
    for (let steps = -1; steps !== this.made.length + this.deleted.size; ) {
      steps = this.made.length + this.deleted.size;
      if (isRecreate) for (const pod of old.splice(0)) this.delete(pod);
      while (this.made.length < Math.min(replicas, replicas + extra - old.length))
        this.make(pods[this.made.length % pods.length] as SimulatedPod);
      this.replacer.settle();
      for (const pod of old.splice(0, Math.max(0, old.length + available() - leastAvailable))) this.delete(pod);
    }
    this.replacer.settle();
    if (old.length > 0 || available() < Math.min(running === pods.length ? replicas : running, replicas))
      this.stuck = running > 0 ? this.made.find(({ setback }) => setback) : undefined;
  }

  /** Gives whether the rollout can go on. It is not to blame if a pod that has no node today gets none again. */
  private swap(pod: SimulatedPod, sketch?: PodSketch): boolean {
    const wasRunning = this.runs(pod);
    this.delete(pod);
    const replacement = this.make(pod, sketch);
    this.replacer.settle();
    if (replacement.setback && wasRunning) this.stuck = replacement;
    return !replacement.setback;
  }

  /** Without Nodes in the state, no pod is bound to one. */
  private runs({ node, sketch }: SimulatedPod): boolean {
    return this.replacer.simulation.scene.nodes.length > 0 ? node !== undefined : sketch.phase !== 'pending';
  }

  private delete(pod: SimulatedPod): void {
    this.deleted.set(pod, pod.node);
    if (!pod.isGone) this.replacer.simulation.removePod(pod);
    this.replacer.serveWaiting();
  }

  private make({ sketch: old, today }: SimulatedPod, sketch?: PodSketch): Replacement {
    const successor = successorOf(old, this.rollout, this.replacer.simulation.scene);
    const replacement = this.replacer.request({ ...successor, sketch: sketch ?? successor.sketch }, today, true);
    this.replacer.rolled.set(today, this.rollout);
    this.made.push(replacement);
    return replacement;
  }
}
