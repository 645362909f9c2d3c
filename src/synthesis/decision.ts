import { groupBy, unique } from '../base/collections.js';
import { type AnyObject, refOf } from '../kube/identity.js';
import { toFieldChanges } from '../plan/field-changes.js';
import { changesOf } from '../plan/merge.js';
import type { Held, Hold, Undelivered } from '../plan/plan.js';
import type { Proposal } from '../plan/proposal.js';
import type { Delivery } from '../routes/delivery.js';
import type { Situation } from './situations.js';

/** What becomes of one object. */
export interface Decision {
  readonly live: AnyObject;
  readonly situation: Situation;
  readonly delivery?: Delivery;
  readonly notes: readonly string[];
  readonly held: readonly Held[];
  readonly excepted: readonly Undelivered[];
  readonly waiting: readonly Undelivered[];
  /** Why even what was written before can no longer be. */
  readonly withdrawal?: Hold;
  /** Taking a patch away would roll its object back, so one that cannot be written afresh stays as it is. */
  readonly keepsPatch?: boolean;
}

/** The entries of the plan for what is not delivered. What would change nothing is not worth one. */
export class Verdicts {
  private readonly lists = { held: [] as Held[], excepted: [] as Undelivered[], waiting: [] as Undelivered[] };

  constructor(
    readonly live: AnyObject,
    private readonly situation: Situation,
  ) {}

  add(list: 'excepted' | 'waiting', proposals: readonly Proposal[], message: string): boolean {
    const entry = this.entry(proposals, message);
    if (entry.fields.length > 0) this.lists[list].push(entry);
    return entry.fields.length > 0;
  }

  hold({ reason, message, policies }: Hold, proposals: readonly Proposal[], isAboutGit: boolean): void {
    const entry = this.entry(proposals, message, policies);
    if (entry.fields.length > 0 || isAboutGit || reason === 'conflict') this.lists.held.push({ ...entry, reason });
  }

  decision(delivery?: Delivery, notes: readonly string[] = []): Decision {
    const held = [...groupBy(this.lists.held, ({ reason, message }) => `${reason} ${message}`).values()].map(
      joinEntries,
    );
    return { live: this.live, situation: this.situation, delivery, notes, ...this.lists, held };
  }

  private entry(proposals: readonly Proposal[], message: string, blamed: readonly string[] = []): Undelivered {
    const { baseline } = this.situation;
    const changes = proposals.flatMap((proposal) => changesOf(proposal, baseline));
    const involved = proposals.map(({ policy }) => policy.name).filter((name) => blamed.includes(name));
    const policy = unique([...changes.flatMap(({ policies }) => policies), ...involved])
      .sort()
      .join(', ');
    return { object: refOf(this.live), policy, message, fields: toFieldChanges(baseline, changes) };
  }
}

function joinEntries(entries: readonly Held[]): Held {
  const policy = unique(entries.map((entry) => entry.policy)).join(', ');
  return { ...(entries[0] as Held), policy, fields: entries.flatMap(({ fields }) => fields) };
}
