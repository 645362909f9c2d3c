import { unique } from '../core/base/collections.js';
import type { Waiting } from '../core/plan/plan.js';
import type { Intent } from '../policy/evaluate/intent.js';
import type { Exception } from '../policy/settings/settings.js';
import type { Refusal } from './delivery.js';
import type { Target } from './target.js';

/** Why an intent is not delivered by this run. */
export type Stop =
  | { readonly type: 'held'; readonly hold: Refusal; readonly isBlamed?: boolean }
  | { readonly type: 'excepted'; readonly exception: Exception }
  | {
      readonly type: 'waiting';
      readonly waitsFor: Waiting['waitsFor'];
      readonly message: string;
      /** Whether the edit that waits would have changed `other` too, as a shared Helm value does. */
      sharesEditWith?(other: Target): boolean;
    }
  /** The intent is for a pod, and the rollout of the pod's workload replaces it anyway. */
  | { readonly type: 'replaced' };

/**
 * A stop on a whole target stops all its intents, and also the changes that no policy asks for, such as a manifest
 * that is renewed. A target that waits keeps its files as they are.
 */
export type Stoppable = Intent | Target;

export type Stopped = readonly [Stoppable, Stop];

/** The stops of one run. Adding some gives a new set, and leaves this one as it is. */
export class Stops {
  constructor(
    /** Holds and exceptions, which stand for the whole run. */
    private readonly firm: ReadonlyMap<Stoppable, Stop>,
    /** Waits, which depend on what else this run delivers. */
    private readonly passing: ReadonlyMap<Stoppable, Stop> = new Map(),
    /** For each target, its bundle: the targets that one edit changes together, and that no edit can change apart. */
    private readonly bundles: ReadonlyMap<Target, readonly Target[]> = new Map(),
  ) {}

  on(subject: Stoppable): Stop | undefined {
    return this.passing.get(subject) ?? this.firm.get(subject);
  }

  /** The intent's own stop, or else the stop on its whole target. */
  onIntent(intent: Intent, target: Target): Stop | undefined {
    return this.on(intent) ?? this.on(target);
  }

  /** The stops on a target and on its intents. */
  allOn(target: Target): Stop[] {
    return [target, ...target.intents].flatMap((subject) => this.on(subject) ?? []);
  }

  activeOf(target: Target): readonly Intent[] {
    return this.on(target) ? [] : target.intents.filter((intent) => !this.on(intent));
  }

  /** A cache key for a target's stops. While the key stays the same, a route can reuse its last answer. */
  stampOf(target: Target): string {
    return [target, ...target.intents].map((subject) => Number(Boolean(this.on(subject)))).join('');
  }

  /** Adds holds and drops all waits, since a newly held workload may leave room in a wave for another. */
  withFirm(more: readonly Stopped[]): Stops {
    return new Stops(new Map([...more, ...this.firm]), new Map(), this.bundles);
  }

  /** A later stop takes the place of an earlier one: a pod that waits may turn out to be replaced anyway. */
  withPassing(more: readonly Stopped[]): Stops {
    return new Stops(this.firm, new Map([...this.passing, ...more]), this.bundles);
  }

  /** The targets that go, or wait, with this one. */
  bundleOf(target: Target): readonly Target[] {
    return this.bundles.get(target) ?? [target];
  }

  /** Joins targets into bundles and drops all waits, since the waves have to be filled anew. */
  withBundles(more: readonly (readonly Target[])[]): Stops {
    const bundles = new Map(this.bundles);
    for (const targets of more) {
      const joined = unique(targets.flatMap((target) => bundles.get(target) ?? target));
      for (const target of joined) bundles.set(target, joined);
    }
    return new Stops(this.firm, new Map(), bundles);
  }
}
