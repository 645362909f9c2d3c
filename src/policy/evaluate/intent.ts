import { equal } from '../../core/base/json.js';
import type { Difference } from '../../core/kube/diff.js';
import { getField } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { Reversal } from '../../memory/memory.js';
import type { Policy } from '../define/policy.js';
import type { Visit } from './visit.js';

/** What one policy wants of one object, from running on one selected object. */
export interface Intent extends Omit<Visit, 'run'> {
  readonly notes: readonly string[];
  /** Set if the policy has held its own change with `context.hold`: the message that it gave. */
  readonly hold?: string;

  /** The changes to an operator's pods, if its resource has no field for some of them. The intent is then held. */
  readonly unplaced?: readonly Difference[];
  /** Run again on another version of the object, the policy has needed something that the snapshot leaves out. */
  readonly isBlind?: boolean;
  /** Set if the intent undoes what a deleted policy wrote: the values to put back. */
  readonly reversals?: readonly Reversal[];
  differencesFrom(version: AnyObject): readonly Difference[];
  /** What the policy has said against correcting a version that `differencesFrom` was given, such as the one in Git. */
  objectionTo?(version: AnyObject): string | undefined;
}

/** Runs a visit again on another version of an object. Undefined if the snapshot lacks something that this needs. */
export type Rerun = (visit: Visit, live: AnyObject, version: AnyObject) => LaterRun | undefined;

interface LaterRun {
  readonly differences: readonly Difference[];
  readonly hold?: string;
  /** What the policy has reported on this version, and not on the first. */
  readonly report?: string;
}

interface FirstRun extends Pick<Intent, 'notes' | 'hold' | 'unplaced'> {
  readonly base: AnyObject;
  readonly differences: readonly Difference[];
}

const NONE: readonly never[] = [];

/** The intent from a visit. There is one for each policy and object, mostly empty, so it has to be small. */
export class VisitIntent implements Intent {
  readonly notes: readonly string[];
  readonly hold?: string;
  declare readonly unplaced?: readonly Difference[];
  declare isBlind?: boolean;
  declare private objections?: WeakMap<AnyObject, string>;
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
    if (version === this.base) return this.differences;
    const run = this.rerun(this.visit, this.live, version);
    if (!run) this.isBlind = true;
    const { differences = NONE, hold, report } = run ?? {};
    // A policy that reports a field instead of setting it is not content with that field.
    const hasGivenUp = () => this.differences.some(({ path, to }) => !equal(getField(version, path), to));
    const objection = differences.length > 0 ? hold : report && hasGivenUp() && report;
    if (objection) this.objections = (this.objections ?? new WeakMap()).set(version, objection);
    return differences;
  }

  objectionTo(version: AnyObject): string | undefined {
    return this.objections?.get(version);
  }
}
