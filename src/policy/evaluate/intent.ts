import type { Difference } from '../../core/kube/diff.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { Reversal } from '../../memory/memory.js';
import type { Policy } from '../define/policy.js';
import type { Visit } from './visit.js';

/** What one visit of a policy wants of one object. */
export interface Intent {
  readonly policy: Policy;
  /** The object that the policy selected, which may be another. Intents with one policy and subject are a group. */
  readonly subject: AnyObject;
  readonly notes: readonly string[];
  /** Set if the policy itself holds its change. */
  readonly hold?: string;
  /** An exception for one of these covers it too. */
  readonly standsFor?: readonly AnyObject[];
  /** It builds the whole object. */
  readonly isCreation?: boolean;
  /** What it wants of an operator's pods, if their resource has no field for that. It is then held. */
  readonly unplaced?: readonly Difference[];
  /** On another version of the object than the state's, it has read something that the snapshot leaves out. */
  readonly isBlind?: boolean;
  /** Set if it undoes a deleted policy. */
  readonly reversals?: readonly Reversal[];
  differencesFrom(version: AnyObject): readonly Difference[];
}

/** Undefined if the snapshot lacks what it takes. */
export type Rerun = (visit: Visit, live: AnyObject, version: AnyObject) => readonly Difference[] | undefined;

interface FirstRun extends Pick<Intent, 'notes' | 'hold' | 'unplaced'> {
  readonly base: AnyObject;
  readonly differences: readonly Difference[];
}

const NONE: readonly never[] = [];

/** There is one for every policy and object, and most want nothing, so it keeps as little as it can. */
export class VisitIntent implements Intent {
  readonly notes: readonly string[];
  readonly hold?: string;
  declare readonly unplaced?: readonly Difference[];
  declare isBlind?: boolean;
  private readonly base: AnyObject;
  private readonly differences: readonly Difference[];

  constructor(
    private readonly visit: Visit,
    private readonly live: AnyObject,
    { base, differences, notes, hold, unplaced }: FirstRun,
    private readonly rerun: Rerun,
  ) {
    this.base = base;
    this.differences = differences.length > 0 ? differences : NONE;
    this.notes = notes.length > 0 ? notes : NONE;
    this.hold = hold;
    if (unplaced) this.unplaced = unplaced;
  }

  get policy(): Policy {
    return this.visit.policy;
  }

  get subject(): AnyObject {
    return this.visit.subject;
  }

  get isCreation(): boolean | undefined {
    return this.visit.isCreation;
  }

  get standsFor(): readonly AnyObject[] | undefined {
    return this.visit.standsFor;
  }

  differencesFrom(version: AnyObject): readonly Difference[] {
    const differences = version === this.base ? this.differences : this.rerun(this.visit, this.live, version);
    if (!differences) this.isBlind = true;
    return differences ?? NONE;
  }
}
