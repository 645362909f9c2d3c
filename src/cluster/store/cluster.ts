import { groupBy, lazy, memoized, unique } from '../../core/base/collections.js';
import type { DeepReadonly } from '../../core/base/json.js';
import { annotationOf, CLAIMS } from '../../core/kube/annotations.js';
import { configReferencesOf } from '../../core/kube/config-references.js';
import { type AnyObject, controllerOf, idOf, isKind, refOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { formatPlace } from '../../core/kube/path-pattern.js';
import { parseSelector, type Selector } from '../../core/kube/selector.js';
import type * as kube from '../../core/kube/types.js';
import { claimNamesOf, mountedClaimsOf, ordinalsOf, splitOrdinal, WORKLOAD_KINDS } from '../../core/kube/workloads.js';
import type { BufferField } from '../operators/components.js';
import type { DrainBehaviour } from '../operators/operator.js';
import type { Covered, DisruptionBudget } from './budget-coverage.js';
import { BudgetCoverage, BudgetIndex, COVERAGE_KINDS } from './budget-coverage.js';
import type { Lookup } from './omissions.js';
import type { Store } from './store.js';

type Claim = DeepReadonly<kube.PersistentVolumeClaim>;
type Volume = DeepReadonly<kube.PersistentVolume>;

export interface Query {
  /** A PersistentVolume counts as in the namespace of its claim. */
  readonly namespace?: string;
  readonly labels?: Selector;
}

export interface ConfigUser {
  readonly workload: DeepReadonly<kube.Workload>;
  readonly containers: readonly string[];
}

export interface SizeField {
  readonly operator: string;
  readonly resource: DeepReadonly<kube.CustomResource>;
  readonly path: string;
}

/** The operator's resource that a workload stands for. */
export interface OperatorSource {
  readonly resource: DeepReadonly<kube.CustomResource>;
  /** The workload is the resource's first component, whose pods an autoscaler of the resource watches. */
  readonly isMain: boolean;
  readonly drain?: DrainBehaviour;
  /** By container, the setting that reserves memory, if the operator has one. */
  readonly buffers: Readonly<Record<string, BufferField | undefined>>;
}

/** What one policy may read of the cluster. */
export interface Access {
  /** The namespaces in which the policy may read a kind: undefined for none, and without `namespaces` for all. */
  scopeOf(kind: string): { readonly namespaces?: readonly string[] } | undefined;
  /** Called for each look-up. Gives the objects found, in the form in which the policy may see them. */
  present?(lookup: Lookup): AnyObject[];
  isInGit?(live: AnyObject): boolean;
}

const EVERYTHING: Access = { scopeOf: () => ({}) };

/** Indexed, read-only look-ups in the state of one cluster. Credential-like values are redacted. */
export class Cluster {
  readonly name: string;
  readonly #store: Store;
  readonly #access: Access;
  readonly #coverage = lazy(
    () =>
      new BudgetCoverage(this.#store, (lookup) => {
        if (!this.#store.isFromOlderSnapshot) this.#access.present?.(lookup);
      }),
  );
  readonly #budgetsIn = memoized(
    (namespace: string | undefined) =>
      new BudgetIndex(this.list('PodDisruptionBudget', { namespace }), this.#coverage()),
  );

  constructor(store: Store, access = EVERYTHING) {
    this.name = store.name;
    this.#store = store;
    this.#access = access;
  }

  /** Whether a kind was read from the cluster. For a running policy, only an `optional` kind can be missing. */
  knows(kind: string): boolean {
    return this.#store.knows(this.#store.resolveOne(kind));
  }

  list<Kind extends keyof kube.Kinds>(kind: Kind, query?: Query): DeepReadonly<kube.Kinds[Kind]>[];
  list<T extends kube.KubeObject = kube.CustomResource>(kind: string, query?: Query): DeepReadonly<T>[];
  list(kind: string, { namespace, labels = {} }: Query = {}): AnyObject[] {
    const requirements = parseSelector(labels);
    const terms = requirements.map(({ key, operator, values }) => `${key} ${operator} (${values})`);
    const question = ['list', ...terms].join(' ');
    return this.#read(kind, namespace, question, (resolved) => this.#store.list(resolved, namespace, requirements));
  }

  get<Kind extends keyof kube.Kinds>(
    kind: Kind,
    name: string,
    namespace?: string,
  ): DeepReadonly<kube.Kinds[Kind]> | undefined;
  get<T extends kube.KubeObject = kube.CustomResource>(
    kind: string,
    name: string,
    namespace?: string,
  ): DeepReadonly<T> | undefined;
  get(kind: string, name: string, namespace?: string): AnyObject | undefined {
    return this.#read(kind, namespace, `get ${name}`, (resolved) => {
      const object = this.#store.get(resolved, name, namespace);
      return object ? [object] : [];
    })[0];
  }

  /** The object's controller, unless it has been deleted or replaced. */
  ownerOf(object: AnyObject): DeepReadonly<kube.CustomResource> | undefined {
    const reference = controllerOf(object);
    if (!reference) return undefined;
    const kind = kindOf(reference);
    const owner = this.get(kind, reference.name, object.metadata.namespace) ?? this.get(kind, reference.name);
    return owner?.metadata.uid === reference.uid ? (owner as kube.CustomResource) : undefined;
  }

  /** Whether an app deploys the object. Only then can a policy remove a field that someone else has set. */
  isInGit(object: AnyObject): boolean {
    const live = this.#store.find(refOf(object));
    return live !== undefined && (this.#access.isInGit?.(live) ?? false);
  }

  /** The objects of a kind whose controller is `owner`. */
  ownedBy<Kind extends string>(owner: AnyObject, kind: Kind): DeepReadonly<kube.ObjectOf<Kind>>[] {
    return this.#read(kind, owner.metadata.namespace, `owned by ${idOf(owner)}`, (resolved) =>
      this.#store.controlledBy(owner, resolved),
    ) as never;
  }

  /** The volume that a claim names, unless that volume belongs to another claim. */
  volumeOf(claim: Claim): Volume | undefined {
    const volume = this.get('PersistentVolume', claim.spec.volumeName ?? '');
    return volume && isClaimedBy(volume, claim) ? volume : undefined;
  }

  claimOf(volume: Volume): Claim | undefined {
    const { name, namespace } = volume.spec.claimRef ?? {};
    const claim = name ? this.get('PersistentVolumeClaim', name, namespace) : undefined;
    return claim && isClaimedBy(volume, claim) ? claim : undefined;
  }

  /** The existing claims of a StatefulSet's current replicas, or those that a pod mounts. */
  claimsOf(user: DeepReadonly<kube.StatefulSet | kube.Pod>): Claim[] {
    const ofStandIn = annotationOf(user, CLAIMS)?.split(',').filter(Boolean);
    const names = ofStandIn ?? (isKind(user, 'StatefulSet') ? claimNamesOf(user) : mountedClaimsOf(user));
    return names.flatMap((name) => this.get('PersistentVolumeClaim', name, user.metadata.namespace) ?? []);
  }

  /** The pods and workloads that name a claim among their volumes, of the kinds that the policy matches or reads. */
  mountersOf({ metadata: { name, namespace } }: Claim): AnyObject[] {
    const mounted = (user: AnyObject) => mountedClaimsOf(user).map((claim) => `${user.metadata.namespace}/${claim}`);
    return COVERAGE_KINDS.filter((kind) => this.#access.scopeOf(kind)).flatMap((kind) =>
      this.#read(kind, namespace, `mounters of ${name}`, () =>
        this.#store.where(kind, 'claim', mounted, `${namespace}/${name}`),
      ),
    );
  }

  /** For each replica, the volumes that are bound to its claims. Undefined if the state lacks some. */
  volumesByReplica(workload: DeepReadonly<kube.StatefulSet | kube.Deployment>): Volume[][] | undefined {
    const { namespace } = workload.metadata;
    const children = isStandIn(workload) ? this.#store.operated.partBehind(workload)?.children : undefined;
    const names = (children?.length ? children : [workload]).flatMap(claimsByReplicaOf);
    const added = Math.max(0, (workload.spec.replicas ?? 1) - names.length);
    if (names.flat().length > 0 && !this.#store.knows('PersistentVolumeClaim', namespace)) return undefined;
    const volumes = names.map((own) =>
      own
        .flatMap((name) => this.get('PersistentVolumeClaim', name, namespace) ?? [])
        .filter(({ spec }) => spec.volumeName)
        .map((claim) => this.volumeOf(claim)),
    );
    return volumes.flat().includes(undefined) ? undefined : [...(volumes as Volume[][]), ...Array(added).fill([])];
  }

  /** If a known operator resizes this claim: the resource and the field from which it takes the size. */
  sizeFieldOf(claim: Claim): SizeField | undefined {
    const { operated, volume } = this.#store.operated.volumeOf(claim) ?? {};
    const [place] = volume?.size ?? [];
    const found = operated && place ? [operated.resource] : [];
    const query = `${claim.metadata.namespace}: size of ${claim.metadata.name}`;
    // "No operator has this claim" is safe only if a snapshot has recorded that answer for every operator's kind.
    const kinds = operated
      ? [operated.operator.kind]
      : this.#store.operated.operators.map(({ kind }) => kind).filter((kind) => this.#store.knows(kind));
    const [resource] = kinds.flatMap((kind) => this.#access.present?.({ kind, query, found, isSingle: true }) ?? found);
    if (!resource || !operated || !place) return undefined;
    return { operator: operated.operator.name, resource: resource as kube.CustomResource, path: formatPlace(place) };
  }

  /** If a draft stands for the pods of a known operator's resource: that resource. */
  operatorOf(workload: AnyObject): OperatorSource | undefined {
    const part = isStandIn(workload) ? this.#store.operated.partBehind(workload) : undefined;
    if (!part) return undefined;
    const { resource, component } = part;
    const query = `${resource.metadata.namespace}: get ${resource.metadata.name}`;
    const [view = resource] =
      this.#access.present?.({ kind: kindOf(resource), query, found: [resource], isSingle: true }) ?? [];
    return {
      resource: view as kube.CustomResource,
      isMain: this.#store.operated.of(resource)?.parts[0] === part,
      drain: component.drain,
      buffers: Object.fromEntries(component.containers.map(({ name, buffer }) => [name, buffer])),
    };
  }

  /** The budgets that cover any of a workload's pods, also through a role label that moves from pod to pod. */
  budgetsOf(workload: DeepReadonly<kube.StatefulSet | kube.Deployment>): DisruptionBudget[] {
    const [{ namespace }, { selector, template }] = [workload.metadata, workload.spec];
    const pods = isStandIn(workload) ? this.#store.list('Pod', namespace, parseSelector(selector)) : [];
    return this.#budgetsIn(namespace).of([workload, ...pods], template.metadata?.labels ?? {});
  }

  /** Each workload with pods under a budget, and how many those are. */
  coveredBy(budget: DisruptionBudget): Covered[] {
    return this.#coverage()
      .of(budget)
      .map(({ witnesses: _, ...covered }) => covered);
  }

  /** Each workload that uses a ConfigMap or Secret, among the kinds of workload that the policy matches or reads. */
  usersOf(config: DeepReadonly<kube.ConfigMap | kube.Secret>): ConfigUser[] {
    const { name, namespace } = config.metadata;
    const declared = WORKLOAD_KINDS.filter((kind) => this.#access.scopeOf(kind));
    const used = (workload: AnyObject) =>
      configReferencesOf(workload).map((use) => `${use.kind}/${workload.metadata.namespace}/${use.name}`);

    return (declared.length > 0 ? declared : WORKLOAD_KINDS)
      .flatMap((kind) =>
        this.#read(kind, namespace, `users of ${config.kind} ${name}`, () =>
          this.#store.where(kind, 'config', used, `${config.kind}/${namespace}/${name}`),
        ),
      )
      .map((workload) => {
        const uses = configReferencesOf(workload).filter((use) => use.kind === config.kind && use.name === name);
        return { workload: workload as kube.Workload, containers: unique(uses.map(({ container }) => container)) };
      });
  }

  /** Refuses a kind that the policy has not declared: a live run would not have fetched it, so it would look empty. */
  #read(
    written: string,
    namespace: string | undefined,
    question: string,
    find: (kind: string) => AnyObject[],
  ): AnyObject[] {
    const kind = this.#store.resolveOne(written);
    const scope = this.#access.scopeOf(kind);
    const isInScope = (name?: string) => !name || !scope?.namespaces || scope.namespaces.includes(name);
    if (!scope || (kind !== 'PersistentVolume' && !isInScope(namespace))) {
      throw new Error(`it reads ${kind}${scope ? ` in ${namespace}` : ''} without saying so; add reads: ['${kind}']`);
    }
    const found = find(kind).filter(({ metadata }) => isInScope(metadata.namespace));
    const query = `${namespace ?? scope.namespaces ?? '*'}: ${question}`;
    return this.#access.present?.({ kind, query, found, isSingle: question.startsWith('get ') }) ?? found;
  }
}

function claimsByReplicaOf(object: AnyObject): string[][] {
  const shared = mountedClaimsOf(object);
  if (isKind(object, 'Deployment')) return Array(object.spec.replicas ?? 1).fill(shared);
  if (!isKind(object, 'StatefulSet')) return [shared];
  const claims = groupBy(claimNamesOf(object), (name) => splitOrdinal(name)?.ordinal);
  return ordinalsOf(object).map((ordinal) => [...shared, ...(claims.get(ordinal) ?? [])]);
}

function isStandIn(workload: AnyObject): boolean {
  return annotationOf(workload, CLAIMS) !== undefined;
}

function isClaimedBy({ spec: { claimRef } }: Volume, { metadata }: Claim): boolean {
  const sameUid = !claimRef?.uid || !metadata.uid || claimRef.uid === metadata.uid;
  return claimRef?.name === metadata.name && claimRef.namespace === metadata.namespace && sameUid;
}
