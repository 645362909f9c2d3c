import { unique } from '../core/base/collections.js';
import type { Waiting } from '../core/plan/plan.js';
import type { Intent } from '../policy/evaluate/intent.js';
import type { Exception } from '../policy/settings/settings.js';
import type { Attempt, Refusal } from './delivery.js';
import type { Target } from './target.js';

/** Why an intent is not delivered by this run. */
export type Stop =
  | { readonly type: 'held'; readonly hold: Refusal; readonly isBlamed?: boolean }
  | { readonly type: 'excepted'; readonly exception: Exception }
  | {
      readonly type: 'waiting';
      readonly waitsFor: Waiting['waitsFor'];
      readonly message: string;
      /** Whether its edit would have changed that target too. */
      sharesEditWith?(other: Target): boolean;
    }
  /** It is for a pod that a rollout replaces anyway. */
  | { readonly type: 'replaced' };

/** A stop on a whole target stops all its intents, and also what it would get without any. If it waits, its files stay. */
export type Stopped = readonly [Intent | Target, Stop];

/** A target is missing if its app has not been built. */
export type Attempts = ReadonlyMap<Target, Attempt>;

/** The stops of one run. Adding some gives a new set, and leaves this one as it is. */
export class Stops {
  constructor(
    /** Holds and exceptions, which stand for the whole run. */
    private readonly firm: ReadonlyMap<Intent | Target, Stop>,
    /** Waits, which depend on what else this run delivers. */
    private readonly passing: ReadonlyMap<Intent | Target, Stop> = new Map(),
    /** The targets that no edit tells apart, each with its whole bundle. */
    private readonly bundles: ReadonlyMap<Target, readonly Target[]> = new Map(),
  ) {}

  on(subject: Intent | Target): Stop | undefined {
    return this.passing.get(subject) ?? this.firm.get(subject);
  }

  activeOf(target: Target): readonly Intent[] {
    return this.on(target) ? [] : target.intents.filter((intent) => !this.on(intent));
  }

  /** Changes when the stops of a target do. Until then, a route can give the answer that it gave before. */
  stampOf(target: Target): string {
    return [target, ...target.intents].map((subject) => Number(Boolean(this.on(subject)))).join('');
  }

  /** A new hold may leave room in a wave, so the passing stops are worked out again. */
  withFirm(more: readonly Stopped[]): Stops {
    return new Stops(new Map([...more, ...this.firm]), new Map(), this.bundles);
  }

  withPassing(more: readonly Stopped[]): Stops {
    return new Stops(this.firm, new Map([...more, ...this.passing]), this.bundles);
  }

  /** The targets that go, or wait, with this one. */
  bundleOf(target: Target): readonly Target[] {
    return this.bundles.get(target) ?? [target];
  }

  /** The waves are then worked out again. */
  withBundles(more: readonly (readonly Target[])[]): Stops {
    const bundles = new Map(this.bundles);
    for (const targets of more) {
      const joined = unique(targets.flatMap((target) => bundles.get(target) ?? target));
      for (const target of joined) bundles.set(target, joined);
    }
    return new Stops(this.firm, new Map(), bundles);
  }
}
