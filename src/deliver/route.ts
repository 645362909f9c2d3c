import type { Store } from '../cluster/store/store.js';
import type { AnyObject } from '../core/kube/identity.js';
import type { Finding } from '../core/plan/plan.js';
import type { History, Memory, Recorded } from '../memory/memory.js';
import type { Evaluation } from '../policy/evaluate/evaluate.js';
import type { Intent } from '../policy/evaluate/intent.js';
import type { Attempts, Refusal } from './delivery.js';
import type { Tree } from './git/repository/tree.js';
import type { Owner } from './owners/owner.js';
import type { Site } from './owners/site.js';
import type { Stops } from './stops.js';
import type { Target } from './target.js';

/**
 * A way to deliver corrections: by a manifest of ours, or by edits to an app's files in Git. A route is opened for some
 * clusters, and takes those of their targets whose owner it can reach.
 */
export interface Route<Answer = Routed | Promise<Routed>> {
  /** What the route would deliver of the intents that are not stopped. It writes nothing, so it can be asked again. */
  attempt(stops: Stops): Answer;
}

export interface Routed {
  readonly attempts: Attempts;
  /** The repository with the route's edits. */
  readonly tree?: Tree;
  /** Why the live object lacks something that an intent wants, although the route has nothing to write for it. */
  driftOf?(target: Target, intent: Intent): Refusal | undefined;
  remarksOn?(cluster: ClusterTargets): Remarks;
}

/** What a route needs to know of one cluster. */
export interface ClusterTargets {
  readonly store: Store;
  readonly site: Site;
  readonly history: History;
  readonly targets: readonly Target[];
  readonly evaluation: Pick<Evaluation, 'blind'>;
  /** The deleted policies that this run is told to undo. */
  readonly undo?: readonly string[];
  /** Records that this run cannot judge, as when the state does not cover the object. They and their files stay. */
  readonly untouched: readonly Recorded[];
  /** Records of objects that are gone. */
  readonly gone: readonly Recorded[];
  ownerOf(live: AnyObject): Owner;
}

/** What a route has to say in a cluster's plan, apart from its deliveries. */
export interface Remarks {
  readonly findings: readonly Finding[];
  /** Findings that fail `synth --check`: an app's files take a database back a version without consent. */
  readonly downgrades: readonly Finding[];
  readonly steps: readonly string[];
  /** An object's memory, with what the route has seen of it in the files. */
  noted(memory: Memory): Memory;
  /** The kinds of workload that an edited app builds, and that the state does not cover. */
  readonly unknownKinds?: ReadonlySet<string>;
  /** Whether a patch or an edit may still be there for an object that is gone from the state. */
  isInFiles(record: Recorded): boolean;
}
