import type { Difference } from '../kube/diff.js';
import type { AnyObject } from '../kube/identity.js';
import type { Policy } from '../policy/policy.js';
import type { Visit } from './visit.js';

/** What one visit of a policy wants of one object. */
export interface Intent {
  readonly policy: Policy;
  /** The object that the policy selected, which may be another. Intents with one policy and subject are a group. */
  readonly subject: AnyObject;
  readonly notes: readonly string[];
  /** Set if the policy itself holds its change. */
  readonly hold?: string;
  /** On another version of the object than the state's, it has read something that the snapshot leaves out. */
  readonly isBlind?: boolean;
  differencesFrom(version: AnyObject): readonly Difference[];
}

/** Undefined if the snapshot lacks what it takes. */
export type Rerun = (visit: Visit, live: AnyObject, version: AnyObject) => readonly Difference[] | undefined;

interface FirstRun extends Pick<Intent, 'notes' | 'hold'> {
  readonly base: AnyObject;
  readonly differences: readonly Difference[];
}

const NONE: readonly never[] = [];

/** There is one for every policy and object, and most want nothing, so it keeps as little as it can. */
export class VisitIntent implements Intent {
  readonly notes: readonly string[];
  readonly hold?: string;
  declare isBlind?: boolean;
  private readonly base: AnyObject;
  private readonly differences: readonly Difference[];

  constructor(
    private readonly visit: Visit,
    private readonly live: AnyObject,
    { base, differences, notes, hold }: FirstRun,
    private readonly rerun: Rerun,
  ) {
    this.base = base;
    this.differences = differences.length > 0 ? differences : NONE;
    this.notes = notes.length > 0 ? notes : NONE;
    this.hold = hold;
  }

  get policy(): Policy {
    return this.visit.policy;
  }

  get subject(): AnyObject {
    return this.visit.subject;
  }

  differencesFrom(version: AnyObject): readonly Difference[] {
    const differences = version === this.base ? this.differences : this.rerun(this.visit, this.live, version);
    if (!differences) this.isBlind = true;
    return differences ?? NONE;
  }
}
