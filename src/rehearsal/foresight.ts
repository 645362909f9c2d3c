import { ZONE_LABELS, zoneOfNode } from '../cluster/sketches/kinds.js';
import type { PodSketch } from '../cluster/sketches/pod.js';
import { addToGroup, groupBy, lazy, memoized } from '../core/base/collections.js';
import { Chooser } from './chooser.js';
import { type Fate, fatesOf } from './fates.js';
import { harmsOf } from './harms.js';
import { candidatesFor, compileFilters, setbackOf } from './place/place.js';
import { spread } from './place/spread.js';
import { volumeReach } from './place/volumes.js';
import { isOfNode, type PodSet } from './pod-sets.js';
import { Replacer } from './replace/replacer.js';
import type { Trouble } from './result.js';
import { playScenario } from './scenarios.js';
import type { Scene } from './scene.js';
import { troubleOf } from './setback.js';
import { type SimulatedNode, type SimulatedPod, Simulation } from './simulation.js';
import { hindrancesAmong } from './upgrade-needs.js';

/** What the loss of one node or zone does to one workload. */
export interface Outage {
  /** The name of the node or zone. */
  readonly lost: string;
  /** How many nodes or zones the cluster has. */
  readonly outOf: number;
  readonly harm?: 'loses-data' | 'down' | 'loses-majority';
  /** The harm stays until someone acts. */
  readonly isLasting: boolean;
  /** Why its pods do not come back, for each that does not. */
  readonly stranded: readonly Trouble[];
}

export interface UpgradeTroubles {
  /** Why a pod cannot be evicted, or does not come back. */
  readonly stuck?: Trouble;
  /** Why an autoscaler or a cloud's own upgrade does worse than kubectl. */
  readonly hindrance?: Trouble;
}

const OUTAGE = { type: 'outage' } as const;
const NO_EVICTIONS = { refused: new Map(), doubtful: new Map(), blockedNodes: new Set<string>() };

const troublesAmong = (fates: readonly (Fate | undefined)[], ...outcomes: Fate['outcome'][]) =>
  fates.flatMap((fate) => (fate && outcomes.includes(fate.outcome) ? troubleOf(fate as Trouble) : []));

/** The rehearsals that an audit asks about. Each is played when it is first asked for, once, with the likely choices. */
export class Foresight {
  /** All losses are played on this one, and taken back. A new simulation for each node would take quadratic time. */
  private readonly shared = lazy(() => this.newReplacer());

  constructor(private readonly scene: Scene) {}

  upgradeOf(set: PodSet): UpgradeTroubles {
    const fates = set.pods.map((pod) => this.upgrade().get(pod));
    const leaving = set.pods.filter((pod) => !isOfNode(pod));
    return {
      stuck: troublesAmong(fates, 'blocked', 'stranded')[0],
      hindrance: hindrancesAmong(leaving, this.scene)[0],
    };
  }

  outagesOf(set: PodSet, of: 'node' | 'zone'): readonly Outage[] {
    return this.outages(of).get(set) ?? [];
  }

  /** Why a running pod could not be made again. One that comes back after the loss of its node can. */
  restartTroubleOf(set: PodSet): Trouble | undefined {
    const running = set.pods.filter(({ node, phase, owner }) => node && owner && phase !== 'pending');
    const [first] = running;
    const isDoubtful =
      this.scene.nodes.length < 2 || this.outagesOf(set, 'node').some((one) => one.stranded.length > 0);
    const tried = first && isOfNode(first) ? [first] : isDoubtful ? running : [];
    const replacer = this.shared();
    const { simulation } = replacer;
    for (const today of tried) {
      const pods = [...simulation.membersOf(set).pods].filter((pod) => pod.today === today);
      for (const pod of pods) replacer.replace(pod);
      replacer.settle();
      const [trouble] = troublesAmong([fatesOf(NO_EVICTIONS, replacer).get(today)], 'stranded');
      this.takeBack([]);
      if (trouble && trouble.reason !== 'waits-for-pod') return trouble;
    }
    return undefined;
  }

  private readonly upgrade = lazy((): Map<PodSketch, Fate> => {
    const replacer = this.newReplacer();
    return fatesOf(playScenario({ type: 'upgrade' }, [...replacer.simulation.nodes.all], replacer), replacer);
  });

  private readonly outages = memoized((of: 'node' | 'zone') => {
    const { simulation } = this.shared();
    const nodes = this.scene.nodes.map(({ name }) => simulation.nodeNamed.get(name) as SimulatedNode);
    const places = groupBy(nodes, of === 'node' ? ({ name }) => name : zoneOfNode);
    places.delete(undefined);
    const outages = new Map<PodSet, Outage[]>();
    // The loss of the only one takes everything, and tells nothing about a workload.
    for (const [lost = '', going] of places.size > 1 ? places : []) {
      simulation.isRetired = (labels) => of === 'zone' && zoneOfNode({ labels }) === lost;
      const others = of === 'zone' ? [...places.values()].flatMap((own) => (own === going ? [] : own[0])) : [];
      for (const [set, outage] of this.lose(going, others))
        addToGroup(outages, set, { lost, outOf: places.size, ...outage });
    }
    simulation.isRetired = () => false;
    return outages;
  });

  /** For the loss of a zone, `others` has one node of each other zone. */
  private lose(
    nodes: readonly SimulatedNode[],
    others: readonly SimulatedNode[],
  ): [PodSet, Omit<Outage, 'lost' | 'outOf'>][] {
    const replacer = this.shared();
    const pods = nodes.flatMap((node) => node.pods);
    if (others.length > 0) this.strandZonalPods(nodes, others);
    const fates = fatesOf(playScenario(OUTAGE, nodes, replacer), replacer);
    const harms = harmsOf(fates, OUTAGE, replacer.simulation);
    for (const node of nodes) node.isDown = false;
    this.takeBack(pods);
    return [...groupBy(fates, ([pod]) => this.scene.sets.of(pod))].flatMap(([set, own]) => {
      const { harm, isLasting = false } = harms.get(set) ?? {};
      const stranded = troublesAmong(
        own.map(([, fate]) => fate),
        'stranded',
      );
      return harm || stranded.length > 0 ? [[set, { harm, isLasting, stranded }]] : [];
    });
  }

  /** Many pods cannot leave a lost zone, for their volumes or their spread. Trying each on every node would take quadratic time. */
  private strandZonalPods(lost: readonly SimulatedNode[], others: readonly SimulatedNode[]): void {
    const replacer = this.shared();
    const { simulation } = replacer;
    for (const node of lost) node.isDown = true;
    for (const pod of lost.flatMap((node) => node.pods)) if (!isOfNode(pod.sketch)) replacer.replace(pod);
    for (const fate of replacer.fates.values()) {
      if (!('today' in fate) || fate.refusal) continue;
      const { sketch } = fate;
      const isTied = sketch.claims && candidatesFor(sketch, simulation).every(({ isDown }) => isDown);
      const zonal = sketch.topologySpreadConstraints?.filter(({ topologyKey }) => topologyKey === ZONE_LABELS[0]);
      if (!isTied && !zonal?.length) continue;
      const filters = isTied ? [volumeReach] : [spread];
      const misfits = others.map(compileFilters({ ...sketch, topologySpreadConstraints: zonal }, simulation, filters));
      if (!misfits[0] || misfits.includes(undefined)) continue;
      replacer.cancel(fate);
      fate.setback = setbackOf(misfits[0]);
    }
  }

  /** Puts today's pods back: those that were removed, and any that were replaced or preempted. */
  private takeBack(removed: readonly SimulatedPod[]): void {
    const replacer = this.shared();
    const { simulation } = replacer;
    const replacements = [...replacer.fates.values()].filter((fate) => 'today' in fate);
    const added = new Set(replacements.flatMap(({ pod }) => (pod?.node?.isScaledUp ? pod.node : [])));
    for (const replacement of replacements) replacer.cancel(replacement);
    for (const node of added) simulation.removeNode(node);
    for (const today of new Set([...removed.map((pod) => pod.today), ...replacer.fates.keys()])) {
      const members = simulation.membersOf(simulation.addAsToday(today).set);
      members.fewestReady = members.ready;
    }
    replacer.fates.clear();
    replacer.preempted.clear();
  }

  private newReplacer(): Replacer {
    return new Replacer(new Simulation(this.scene, new Chooser(0)));
  }
}
