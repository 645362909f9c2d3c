import { REGION_LABELS, ZONE_LABELS } from '../../cluster/sketches/kinds.js';
import type { PodSketch } from '../../cluster/sketches/pod.js';
import { unique } from '../../core/base/collections.js';
import { addAmounts } from '../../core/kube/amounts.js';
import type { Scene, VolumeSketch } from '../scene.js';
import type { SimulatedNode, SimulatedPod, Simulation } from '../simulation.js';
import type { Filter } from './filter.js';
import { fitsTerms } from './node-affinity.js';

export const STOP_SHARING = 'Give the workload the strategy Recreate, or each replica a claim of its own.';

const TOPOLOGY_LABELS = [...ZONE_LABELS, ...REGION_LABELS];

/** The value of the label that ties a volume to one node's own disk. Undefined for any other volume. */
export function hostOf({ terms }: VolumeSketch): string | undefined {
  const hosts = terms?.flatMap(({ matchExpressions = [], matchFields = [] }) =>
    [...matchExpressions, ...matchFields]
      .filter(({ key, operator }) => operator === 'In' && /(hostname|node(name)?|^metadata\.name)$/i.test(key))
      .flatMap(({ values = [] }) => values),
  );
  return hosts?.length === 1 ? hosts[0] : undefined;
}

export const volumeReach: Filter = {
  reason: 'volume-out-of-reach',
  endsWith: 'room',
  fix: 'Have a node that it may run on where its volume is.',
  prepare(pod, { scene }) {
    const volumes = scene.volumesOf(pod).filter(({ terms, zones }) => terms || zones);
    if (volumes.length === 0) return undefined;
    return (node) => {
      const volume = volumes.find((one) => !isWithinReach(one, node));
      if (!volume) return undefined;
      const host = volume.terms?.[0] && hostOf(volume);
      return host
        ? `cannot reach its volume ${volume.name}, which is on the disk of node ${host}`
        : `is not in the zone of its volume ${volume.name}`;
    };
  },
};

export function isWithinReach({ terms, zones }: VolumeSketch, node: SimulatedNode): boolean {
  if (terms && !fitsTerms(terms, node)) return false;
  const { labels = {} } = node;
  // Older volumes name their zones in labels. kube-scheduler skips that check for a node that has no zone label.
  if (!zones || !TOPOLOGY_LABELS.some((key) => labels[key] !== undefined)) return true;
  return [ZONE_LABELS, REGION_LABELS].every((keys) =>
    keys.every((key) => zones[key]?.split('__').includes(labels[key] ?? labels[keys[0]] ?? '') ?? true),
  );
}

export const volumeLimits: Filter = {
  reason: 'no-room',
  endsWith: 'room',
  fix: 'Add a node, or use nodes that can attach more volumes.',
  prepare(pod, { scene }) {
    const volumes = scene.volumesOf(pod).filter(({ driver }) => driver);
    if (volumes.length === 0 || !scene.knows('CSINode.storage.k8s.io')) return undefined;
    return ({ name, like, pods, mounts }) => {
      const limits = scene.sketches.get('CSINode.storage.k8s.io', like?.name ?? name)?.volumeLimits;
      const exceeded = limits?.find(({ driver, count }) => {
        if (mounts + volumes.length <= count || !volumes.some((volume) => volume.driver === driver)) return false;
        const others = pods.map(({ sketch }) => sketch);
        const [had, has] = [others, [...others, pod]].map((all) => attachedTo(all, scene)[driver] ?? 0);
        return has !== had && (has ?? 0) > count;
      });
      return exceeded && `cannot attach more than ${exceeded.count} volumes of ${exceeded.driver}`;
    };
  },
};

/** How many volumes of each CSI driver some pods have between them. */
export function attachedTo(pods: readonly PodSketch[], scene: Scene): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { attached } of pods) addAmounts(counts, attached);
  for (const { driver } of unique(pods.flatMap((pod) => scene.volumesOf(pod))))
    if (driver) addAmounts(counts, { [driver]: 1 });
  return counts;
}

export const exclusiveVolumes: Filter = {
  reason: 'volume-in-use',
  endsWith: 'neighbours',
  fix: STOP_SHARING,
  prepare(pod, simulation) {
    const { volume, holder } = heldVolumeOf(pod, simulation, 'one-pod') ?? {};
    return holder && (() => `cannot mount its volume ${volume?.name} while pod ${holder.sketch.name} has it`);
  },
};

/** One of a pod's volumes that serves only one pod or node, and that a pod on another node than `besides` has. */
export function heldVolumeOf(
  pod: PodSketch,
  simulation: Simulation,
  serves: VolumeSketch['serves'],
  besides?: SimulatedNode,
): { volume: VolumeSketch; holder: SimulatedPod } | undefined {
  const { sketches } = simulation.scene;
  if (!simulation.scene.volumesOf(pod).some((volume) => volume.serves === serves)) return undefined;
  for (const claim of pod.claims ?? []) {
    const holder = simulation.usersOf(claim, pod.namespace).find(({ node }) => node !== besides);
    const name = holder && sketches.get('PersistentVolumeClaim', claim, pod.namespace)?.volume;
    const volume = name ? sketches.get('PersistentVolume', name) : undefined;
    if (holder && volume && volume.serves === serves) return { volume, holder };
  }
  return undefined;
}
