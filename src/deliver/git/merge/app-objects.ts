import { NotInSnapshot } from '../../../cluster/store/omissions.js';
import { fieldOwnersOf } from '../../../core/kube/field-owners.js';
import { withField } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { refOf } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { redact } from '../../../core/kube/redact.js';
import { AUTOSCALER } from '../../../core/kube/workloads.js';
import { mapAt } from '../../../core/yaml/location.js';
import { ORIGIN_KINDS } from '../../owners/facts.js';
import type { Owner } from '../../owners/owner.js';
import type { ClusterTargets } from '../../route.js';
import type { App } from '../apps/app.js';
import type { Build } from '../build/renderer.js';
import { compileSiblings } from '../workshop.js';

/** Finds the live objects of apps in one cluster. What it looks up, a snapshot keeps. */
export class AppObjects {
  /** The kinds of the built objects that could not be compared. */
  readonly unknownKinds = new Set<string>();
  private readonly siblingsOf: (owner: Owner) => AnyObject[];

  constructor(readonly cluster: ClusterTargets) {
    this.siblingsOf = compileSiblings(cluster);
  }

  /** `absent` only if the state shows that there is no such object. `synced` is the build of its last sync. */
  find(built: AnyObject, synced = built): AnyObject | 'absent' | undefined {
    const { store } = this.cluster;
    const [ref, kind] = [refOf(built), kindOf(built)];
    if (!isComparable(kind)) return undefined;
    try {
      // Only the cluster knows which custom kinds have no namespace.
      const found = store.find(ref) ?? store.find({ ...ref, namespace: undefined });
      if (found) return store.lookUp(refOf(found));
      if (store.knows(kind, ref.namespace)) return store.lookUp(ref) ?? 'absent';
    } catch (error) {
      if (!(error instanceof NotInSnapshot)) throw error;
    }
    return kind === 'PersistentVolumeClaim' ? this.sketchedClaim(redact(synced)) : undefined;
  }

  /** A claim's manifest with what its sketch shows. Little else of a claim can be changed in the cluster. */
  private sketchedClaim(claim: AnyObject): AnyObject | 'absent' | undefined {
    const { sketches } = this.cluster.store;
    const { name, namespace, annotations } = claim.metadata;
    const sketch = sketches.get('PersistentVolumeClaim', name, namespace);
    if (!sketch) return sketches.knows('PersistentVolumeClaim', namespace) ? 'absent' : undefined;
    const marked = withField(claim, ['metadata', 'annotations'], { ...sketch.sparing, ...annotations });
    return sketch.size ? withField(marked, ['spec', 'resources', 'requests', 'storage'], sketch.size) : marked;
  }

  /** The workloads in the state that an app deploys. */
  workloadsOf({ ref }: Pick<App, 'ref'>): AnyObject[] {
    return ref ? this.siblingsOf({ type: 'git', app: ref }) : [];
  }

  /** Whether an autoscaler sets a workload's replica count: one in the cluster, or one that its app builds. */
  isAutoscaled(live: AnyObject, { objects }: Build): boolean {
    const { name, namespace } = live.metadata;
    const scales = (scaler: AnyObject) => {
      const target = mapAt(scaler, 'spec', 'scaleTargetRef');
      const isTarget = target.name === name && (target.kind ?? 'Deployment') === live.kind;
      return isTarget && scaler.metadata.namespace === namespace;
    };
    return (
      Boolean(fieldOwnersOf(live)?.isAutoscaled) ||
      [...objects.values()].some(({ object }) => scales(object)) ||
      this.cluster.store.filter(AUTOSCALER, scales).length > 0
    );
  }
}

/** A snapshot has only a few facts of an app or an autoscaler, and nothing of a Secret that could be compared. */
export function isComparable(kind: string): boolean {
  return !ORIGIN_KINDS.includes(kind) && kind !== 'Secret' && kind !== AUTOSCALER;
}
