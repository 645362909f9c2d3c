import { getOrCreate, groupBy } from '../../core/base/collections.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import type { Requirement } from '../../core/kube/selector.js';
import { type Component, componentsOf, looksLikeChild } from '../operators/components.js';
import type { Operator } from '../operators/operator.js';
import type { OperatedPart } from '../operators/stand-in.js';
import { standInFor } from '../operators/stand-in.js';

type ComponentVolume = Component['volumes'][number];

/** A custom resource whose operator trueup has a description of, with the workloads and pods that it has made. */
export interface Operated {
  readonly resource: AnyObject;
  readonly operator: Operator;
  readonly parts: readonly OperatedPart[];
  /** The existing claims of one of the resource's volumes. */
  claimsOf(volume: ComponentVolume): AnyObject[];
}

interface Lister {
  list(kind: string, namespace?: string, labels?: readonly Requirement[]): AnyObject[];
  knows(kind: string): boolean;
}

/** Finds, for each resource of a known operator, the workloads, pods and claims that the operator has made for it. */
export class OperatedObjects {
  private readonly known = new Map<string, Operated>();
  private byChild?: Map<string, Operated>;
  private byNamespace?: Map<string | undefined, Operated[]>;

  constructor(
    private readonly store: Lister,
    readonly operators: readonly Operator[],
  ) {}

  of(resource: AnyObject): Operated | undefined {
    const operator = this.operators.find(({ kind }) => kind === kindOf(resource));
    return (
      operator &&
      getOrCreate(this.known, idOf(resource), () => {
        const parts = componentsOf(resource, operator).map((component) => ({
          resource,
          component,
          children: this.childrenOf(resource, component),
        }));
        const claimsOf = (volume: ComponentVolume) =>
          this.store
            .list('PersistentVolumeClaim', resource.metadata.namespace)
            .filter((claim) => this.volumeOf(claim)?.volume === volume);
        return { resource, operator, parts, claimsOf };
      })
    );
  }

  /** The operator's resource for which a workload was made, or a pod if the operator makes its pods directly. */
  parentOf(child: AnyObject): Operated | undefined {
    this.byChild ??= new Map(
      this.all().flatMap((operated) =>
        operated.parts.flatMap(({ children }) => children.map((one) => [idOf(one), operated] as const)),
      ),
    );
    return this.byChild.size > 0 ? this.byChild.get(idOf(child)) : undefined;
  }

  /** The operator that seems by its labels to have made an object, if that operator's kind was not read. */
  unseenOperatorOf(child: AnyObject): Operator | undefined {
    return this.operators.find((operator) => looksLikeChild(child, operator) && !this.store.knows(operator.kind));
  }

  volumeOf({ metadata }: AnyObject): { operated: Operated; volume: ComponentVolume } | undefined {
    for (const operated of this.in(metadata.namespace)) {
      const volume = operated.parts
        .flatMap(({ component }) => component.volumes)
        .find(({ claims }) => claims.test(metadata.name));
      if (volume) return { operated, volume };
    }
    return undefined;
  }

  /** The component for which a stand-in was made. */
  partBehind({ metadata }: AnyObject): OperatedPart | undefined {
    return this.in(metadata.namespace)
      .filter(({ resource }) => resource.metadata.uid === metadata.uid)
      .flatMap(({ parts }) => parts)
      .find((part) => standInFor(part.resource, part).metadata.name === metadata.name);
  }

  private in(namespace: string | undefined): Operated[] {
    this.byNamespace ??= groupBy(this.all(), ({ resource }) => resource.metadata.namespace);
    return this.byNamespace.get(namespace) ?? [];
  }

  private all(): Operated[] {
    return this.operators.flatMap(({ kind }) => this.store.list(kind)).flatMap((resource) => this.of(resource) ?? []);
  }

  private childrenOf({ metadata }: AnyObject, { kind, labels, isChild }: Component): AnyObject[] {
    const requirements = Object.entries(labels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
    return this.store.list(kind, metadata.namespace, requirements).filter(isChild);
  }
}
