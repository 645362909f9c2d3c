import { addToGroup, compareText, getOrCreate, groupBy, unique } from '../../core/base/collections.js';
import { deepFreeze } from '../../core/base/json.js';
import { listOf } from '../../core/base/words.js';
import { KEY_CONFIG_MAP } from '../../core/kube/digests.js';
import { TextCipher } from '../../core/kube/encryption.js';
import { type AnyObject, controllerOf, homeNamespaceOf, idOf, type ObjectRef } from '../../core/kube/identity.js';
import { BUILT_IN_KINDS, kindOf, namesKind, normalizeKind } from '../../core/kube/kinds.js';
import { forPolicies } from '../../core/kube/redact.js';
import { type Requirement, satisfies } from '../../core/kube/selector.js';
import { workloadIdOf, workloadRefOf } from '../../core/kube/workloads.js';
import { withKnownOperators } from '../operators/catalog.js';
import type { Operator } from '../operators/operator.js';
import { Sketches, sketchListingsOf } from '../sketches/sketches.js';
import type { Listing, State } from '../state/state.js';
import type { Lookup } from './omissions.js';
import { type Omissions, omissionsOf } from './omissions.js';
import { OperatedObjects } from './operated.js';

interface Entry {
  object: AnyObject;
  isSafe: boolean;
}

type Index = Map<string | undefined, Entry[]>;

export interface StoreOptions {
  readonly hashKey?: string;
  /** The operators that the project describes itself, with `defineOperator`. */
  readonly operators?: readonly Operator[];
  /** The texts about an object that are in Git already. A value that they spell out is not redacted. */
  publicTextsOf?(object: AnyObject): readonly string[];
  /** These two are set while a snapshot is taken: one records what policies ask, and the other prunes each object. */
  readonly omissions?: Omissions;
  present?(object: AnyObject): AnyObject;
}

/**
 * The objects of one cluster, indexed as they are asked for. Whatever leaves the store is redacted and frozen, and
 * comes in the order of namespace and name.
 */
export class Store {
  /** Checks what policies ask of a snapshot. Undefined if the state has left nothing out. */
  readonly omissions?: Omissions;
  readonly operated: OperatedObjects;
  readonly sketches: Sketches;
  readonly isFromOlderSnapshot: boolean;
  private readonly cipher?: TextCipher;
  private namespaceKeys?: Map<string | undefined, string | undefined>;
  private readonly unsorted: Map<string, AnyObject[]>;
  private readonly sorted = new Map<string, Entry[]>();
  private readonly indexes = new Map<string, Map<string, Index>>();
  private readonly listings: Map<string, Listing[]>;

  constructor(
    readonly name: string,
    state: State,
    readonly options: StoreOptions = {},
  ) {
    this.isFromOlderSnapshot = state.isFromOlderSnapshot ?? false;
    this.operated = new OperatedObjects(this, withKnownOperators(options.operators));
    this.omissions = options.omissions ?? omissionsOf(state.listed, state.hasMarks ?? false, Boolean(options.hashKey));
    if (state.hasMarks && options.hashKey) this.cipher = new TextCipher(options.hashKey);
    this.unsorted = groupBy<AnyObject, string>(state.objects, kindOf);
    this.listings = groupBy(state.listed, ({ kind }) => kind);
    this.sketches = new Sketches(
      state.sketches ??
        sketchListingsOf(state.listed).map((list) => ({
          ...list,
          sketches: [],
          objects: this.unsorted.get(list.kind),
        })),
    );
  }

  get kinds(): string[] {
    return [...this.listings.keys()];
  }

  /** Whether a snapshot has only those objects of a kind that were needed. */
  hasOnlyPartOf(kind: string): boolean {
    return (this.listings.get(kind) ?? []).some(({ only }) => only);
  }

  /** The kinds in the state that a name can mean. `Cluster`, without its group, may mean several. */
  resolve(written: string): string[] {
    const kind = normalizeKind(written);
    if (BUILT_IN_KINDS.has(kind) || kind.includes('.')) return [kind];
    const found = this.kinds.filter((listed) => namesKind(written, listed)).sort();
    return found.length > 0 ? found : [kind];
  }

  /** As `resolve`, for a policy, which has to mean exactly one kind. */
  resolveOne(written: string): string {
    const [kind = written, ...others] = this.resolve(written);
    if (others.length > 0) throw new Error(`${written} is ambiguous; write ${listOf([kind, ...others], 'or')}`);
    return kind;
  }

  /** The namespaces in which a kind was listed: none if the kind is unknown, undefined for all. */
  listedNamespaces(kind: string): string[] | undefined {
    const listings = this.listings.get(kind) ?? [];
    if (listings.some(({ namespaces }) => !namespaces)) return undefined;
    return unique(listings.flatMap(({ namespaces }) => namespaces ?? [])).sort();
  }

  /** Whether a kind was listed, so that an object of it that is not in the state does not exist. */
  knows(kind: string, namespace?: string): boolean {
    const listings = this.listings.get(kind) ?? [];
    return listings.some(({ namespaces }) => !namespaces || !namespace || namespaces.includes(namespace));
  }

  get(kind: string, name: string, namespace?: string): AnyObject | undefined {
    // Joining two texts to a key takes longer than the look-up, and a volume is looked up for every claim.
    if (!namespace)
      return this.where(kind, 'name', ({ metadata }) => (metadata.namespace ? [] : metadata.name), name)[0];
    return this.where(
      kind,
      'id',
      ({ metadata }) => `${metadata.namespace ?? ''}/${metadata.name}`,
      `${namespace}/${name}`,
    )[0];
  }

  find(ref: ObjectRef): AnyObject | undefined {
    return this.get(kindOf(ref), ref.name, ref.namespace);
  }

  /**
   * As `find`, but it tells an object that is gone from one that a snapshot leaves out.
   * @throws NotInSnapshot
   */
  lookUp(ref: ObjectRef): AnyObject | undefined {
    const object = this.find(ref);
    this.omissions?.onLookup({
      kind: kindOf(ref),
      query: `${ref.namespace ?? '*'}: get ${ref.name}`,
      found: object ? [object] : [],
      isSingle: true,
    });
    return object;
  }

  /**
   * Makes a snapshot keep what a look-up of trueup's own has found. An older snapshot never had the chance, and passes.
   * @throws NotInSnapshot
   */
  vouchFor(lookup: Lookup): void {
    if (!this.isFromOlderSnapshot) this.omissions?.onLookup(lookup);
  }

  workloadOf(pod: AnyObject): AnyObject | undefined {
    const workload = workloadRefOf(pod);
    return workload && this.find(workload);
  }

  podsOf(workload: AnyObject): AnyObject[] {
    return this.where('Pod', 'workload', workloadIdOf, idOf(workload));
  }

  /** The objects of a kind that pass a test. The test sees them unredacted, so that only those need to be redacted. */
  filter(kind: string, test: (object: AnyObject) => boolean): AnyObject[] {
    return this.release(this.entries(kind).filter(({ object }) => test(object)));
  }

  list(kind: string, namespace?: string, labels: readonly Requirement[] = []): AnyObject[] {
    const buckets = labels
      .filter(({ operator, values }) => operator === 'In' && values.length === 1)
      .map(({ key, values }) =>
        this.index(kind, `label ${key}`, (object) => object.metadata.labels?.[key]).get(values[0]),
      );
    if (namespace) buckets.push(this.index(kind, 'namespace', homeNamespaceOf).get(namespace));
    const fewest = buckets.reduce<Entry[]>((a, b = []) => (b.length < a.length ? b : a), this.entries(kind));
    return this.release(
      fewest.filter(
        ({ object }) =>
          (!namespace || homeNamespaceOf(object) === namespace) && satisfies(object.metadata.labels, labels),
      ),
    );
  }

  controlledBy(owner: AnyObject, kind: string): AnyObject[] {
    const ownerKey = (object: AnyObject) => {
      const controller = controllerOf(object);
      return controller && `${kindOf(controller)}/${controller.name}/${controller.uid}`;
    };
    return this.where(kind, 'owner', ownerKey, `${kindOf(owner)}/${owner.metadata.name}/${owner.metadata.uid}`);
  }

  /** The objects of a kind for which `keyOf` gives `value`. This builds an index, which is cached under `name`. */
  where(kind: string, name: string, keyOf: (object: AnyObject) => string | string[] | undefined, value: string) {
    return this.release(this.index(kind, name, keyOf).get(value) ?? []);
  }

  private entries(kind: string): Entry[] {
    return getOrCreate(this.sorted, kind, () =>
      (this.unsorted.get(kind) ?? [])
        .sort(
          ({ metadata: a }, { metadata: b }) =>
            compareText(a.namespace ?? '', b.namespace ?? '') || compareText(a.name, b.name),
        )
        .map((object) => ({ object, isSafe: false })),
    );
  }

  private index(kind: string, name: string, keyOf: (object: AnyObject) => string | string[] | undefined) {
    const ofKind = getOrCreate(this.indexes, kind, () => new Map<string, Index>());
    return getOrCreate(ofKind, name, () => {
      const index: Index = new Map();
      for (const entry of this.entries(kind)) {
        const keys = keyOf(entry.object);
        for (const key of Array.isArray(keys) ? unique(keys) : [keys]) addToGroup(index, key, entry);
      }
      return index;
    });
  }

  private safe(stored: AnyObject): AnyObject {
    const object = this.cipher?.decrypted(stored) ?? stored;
    const { hashKey, publicTextsOf, present } = this.options;
    const keysOf = () => ({ hashKey, namespaceKey: this.keyOf(object.metadata.namespace) });
    const safe = forPolicies(object, keysOf, publicTextsOf && (() => publicTextsOf(object)));
    return present?.(safe) ?? safe;
  }

  private keyOf(namespace: string | undefined): string | undefined {
    this.namespaceKeys ??= new Map(
      (this.unsorted.get('ConfigMap') ?? [])
        .filter(({ metadata }) => metadata.name === KEY_CONFIG_MAP)
        .map(({ metadata }) => [metadata.namespace, metadata.uid]),
    );
    return this.namespaceKeys.get(namespace);
  }

  private release(entries: readonly Entry[]): AnyObject[] {
    return entries.map((entry) => {
      if (!entry.isSafe) entry.object = deepFreeze(this.safe(entry.object));
      entry.isSafe = true;
      return entry.object;
    });
  }
}
