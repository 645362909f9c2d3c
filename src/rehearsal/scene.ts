import type { SketchedKind, SketchOf } from '../cluster/sketches/kinds.js';
import type { PodSketch } from '../cluster/sketches/pod.js';
import type { Sketches } from '../cluster/sketches/sketches.js';
import type { Store } from '../cluster/store/store.js';
import { getOrCreate, memoized, perObject, unique } from '../core/base/collections.js';
import type { DeepReadonly } from '../core/base/json.js';
import { type AnyObject, idOf, nameOf } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';
import type { Labels } from '../core/kube/labels.js';
import { requirementsOf, satisfies } from '../core/kube/selector.js';
import type { LabelSelector, Taint } from '../core/kube/types.js';
import { type PodSet, PodSets } from './pod-sets.js';

export type NodeSketch = SketchOf<'Node'>;
export type VolumeSketch = SketchOf<'PersistentVolume'>;

/** A pool that scales from zero, as the settings describe it. */
export interface Pool {
  readonly name: string;
  readonly labels: Labels;
  readonly taints?: readonly Taint[];
  readonly allocatable?: Readonly<Record<string, string>>;
}

/** An object as it is, and as it is going to be. A new object has no `before`. */
export interface ObjectUpdate {
  readonly before?: AnyObject;
  readonly after: AnyObject;
  /** Its pods are restarted even if its template stays the same. */
  readonly isRestarted?: boolean;
}

export interface SceneOptions {
  readonly pools?: readonly Pool[];
  /** What changes in the cluster first. */
  readonly updates?: readonly ObjectUpdate[];
  /** Only the updates are rehearsed. In a state without Nodes, other workloads' pods then play no part. */
  readonly isAboutUpdates?: boolean;
}

const podSetsOf = perObject((store: Store) => new PodSets(store));

/** The cluster that a rehearsal starts from. All plays of the rehearsal share it, and change nothing in it but `lacks`. */
export class Scene {
  readonly sketches: Sketches;
  readonly nodes: readonly NodeSketch[];
  readonly pods: readonly PodSketch[];
  readonly sets: PodSets;
  readonly pools: readonly Pool[];
  /** What a pod gets that names no class. Of several defaults, that is the lowest. */
  readonly defaultPriorityClass?: SketchOf<'PriorityClass.scheduling.k8s.io'>;
  /** The kinds that a check has needed, and that the state lacks. */
  readonly lacks = new Set<SketchedKind>();
  private readonly updated: Map<string, AnyObject>;
  private readonly workloads = new Map<PodSet, AnyObject | undefined>();
  private readonly volumes = new WeakMap<readonly string[], VolumeSketch[]>();
  private readonly namespaces = new WeakMap<object, string[]>();

  constructor(
    readonly store: Store,
    { pools = [], updates = [], isAboutUpdates }: SceneOptions = {},
  ) {
    // A running pod keeps its node and its resources whatever is done to it.
    const changed = updates.flatMap(({ after }) => (kindOf(after) === 'Pod' ? [] : after));
    this.nodes = store.sketches.listOf('Node')?.isPartial ? [] : store.sketches.all('Node');
    const own = isAboutUpdates && this.nodes.length === 0 ? podsOwnedBy(changed, store) : undefined;
    this.sets = own ? new PodSets(store, own) : podSetsOf(store);
    this.pods = this.sets.pods;
    this.sketches = store.sketches.with(changed);
    this.pools = pools;
    const defaults = this.sketches.all('PriorityClass.scheduling.k8s.io').filter(({ isDefault }) => isDefault);
    [this.defaultPriorityClass] = defaults.sort((a, b) => a.value - b.value);
    this.updated = new Map(changed.map((object) => [idOf(object), object]));
  }

  /** Whether the state has all of a kind. If not, that is noted, so that the result can say what was not checked. */
  knows(kind: SketchedKind, namespace?: string): boolean {
    const isKnown = this.sketches.knows(kind, namespace);
    if (!isKnown) this.lacks.add(kind);
    return isKnown;
  }

  /** Whether the state shows that an object does not exist. */
  isMissing(kind: SketchedKind, name: string, namespace?: string): boolean {
    return !this.sketches.get(kind, name, namespace) && this.knows(kind, namespace);
  }

  /** The set's owner as it is today, if the state has it. */
  readonly liveWorkloadOf = memoized((set: PodSet) => this.store.find(set.ref));

  /** The set's owner as it is going to be, if the state has it. */
  workloadOf(set: PodSet): AnyObject | undefined {
    return getOrCreate(this.workloads, set, () => this.updated.get(idOf(set.ref)) ?? this.liveWorkloadOf(set));
  }

  /** The volumes of a pod's claims. Of one that is yet to be made, only the driver is known. */
  volumesOf({ claims, namespace }: PodSketch): readonly VolumeSketch[] {
    if (!claims) return [];
    return getOrCreate(this.volumes, claims, () =>
      claims.flatMap((name) => {
        const claim = this.sketches.get('PersistentVolumeClaim', name, namespace);
        if (!claim) this.knows('PersistentVolumeClaim', namespace);
        const driver = claim?.storageClass && this.sketches.get('StorageClass', claim.storageClass)?.driver;
        if (driver) return { name, driver, terms: undefined, zones: undefined, serves: undefined };
        const volume = claim?.volume && this.sketches.get('PersistentVolume', claim.volume);
        if (claim?.volume && !volume) this.lacks.add('PersistentVolume');
        // Its StatefulSet makes the claim again, and that gets a volume wherever the pod is put.
        return volume && claim?.isBeingDeleted ? { ...volume, terms: undefined, zones: undefined } : volume || [];
      }),
    );
  }

  namespacesFitting(selector: DeepReadonly<LabelSelector>): readonly string[] {
    return getOrCreate(this.namespaces, selector, () => {
      this.knows('Namespace');
      const requirements = requirementsOf(selector);
      const fitting = this.sketches.all('Namespace').filter(({ labels }) => satisfies(labels, requirements));
      return unique(fitting.map(({ name }) => name));
    });
  }

  /** Whether a pod with this in its name is ready. */
  readonly runs = memoized((program: string) => this.pods.some(({ name, phase }) => !phase && name.includes(program)));
}

/** Undefined if one of the objects is an operator's resource, whose pods have other owners. */
function podsOwnedBy(objects: readonly AnyObject[], store: Store): PodSketch[] | undefined {
  if (objects.some((object) => store.operated.of(object))) return undefined;
  const names = new Set(objects.map(nameOf));
  return store.sketches.filter('Pod', ({ owner }) => owner !== undefined && names.has(owner.name));
}
