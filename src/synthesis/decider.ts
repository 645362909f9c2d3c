import { unique } from '../base/collections.js';
import type { AnyObject } from '../kube/identity.js';
import { kindOf } from '../kube/kinds.js';
import { mergeProposals } from '../plan/merge.js';
import { type Hold, isHold } from '../plan/plan.js';
import type { Proposal } from '../plan/proposal.js';
import { allowsOwner } from '../plan/selection.js';
import { describeOwner, type Owner } from '../routes/owner.js';
import type { Router } from '../routes/router.js';
import type { Exception } from '../settings/settings.js';
import { type Decision, Verdicts } from './decision.js';
import type { Situation, Situations } from './situations.js';

export interface Wait {
  readonly policies: readonly string[];
  readonly message: string;
}

export interface Objections {
  exceptionFor(proposal: Proposal, target: AnyObject): Exception | undefined;
  /** Holds that come from outside this object: another cluster, or the object that the policy selected. */
  holdFor(proposal: Proposal, target: AnyObject): Hold | undefined;
}

/** Delivers as much of what the policies want of an object as the promises allow, and says why not the rest. */
export class Decider {
  readonly usedExceptions = new Set<Exception>();

  constructor(
    private readonly situations: Situations,
    private readonly router: Router,
    private readonly objections: Objections,
  ) {}

  /** Without proposals, it only keeps up what was written before. Undefined if there is nothing to say or write. */
  decide(live: AnyObject, proposals: readonly Proposal[], wait?: Wait): Decision | undefined {
    const situation = this.situations.of(live);
    const isQuiet =
      !situation.recollection && proposals.every((proposal) => proposal.differencesFrom(live).length === 0);
    if (isQuiet && !this.router.mayDifferInGit(live)) return undefined;

    const owner = this.router.ownerOf(live);
    const verdicts = new Verdicts(live, situation);
    let accepted = proposals.filter((proposal) => this.admit(proposal, owner, verdicts, wait));
    // Only a policy's consent lets a manifest stay on an operator's object.
    const isContested =
      owner.type === 'operator' && proposals.length > 0 && proposals.every((proposal) => operatorHold(proposal, owner));

    while (accepted.length > 0 || (situation.hasFile && !isContested)) {
      const result = this.deliver(situation, owner, accepted, proposals);
      if (!isHold(result)) return verdicts.decision(result, unique(accepted.flatMap(({ notes }) => notes)));
      if (accepted.length === 0)
        return {
          ...verdicts.decision(),
          withdrawal: result,
          keepsPatch: owner.type === 'git' && situation.record?.route === 'patch',
        };

      const blamed = accepted.filter(({ policy }) => result.policies?.includes(policy.name));
      const dropped = blamed.length === 0 || result.reason === 'conflict' ? accepted : blamed;
      verdicts.hold(result, dropped, owner.type === 'git' && blamed.length > 0);
      accepted = accepted.filter((proposal) => !dropped.includes(proposal));
    }
    return verdicts.decision();
  }

  private admit(proposal: Proposal, owner: Owner, verdicts: Verdicts, wait: Wait | undefined): boolean {
    const { live } = verdicts;
    const exception = this.objections.exceptionFor(proposal, live);
    if (exception) {
      const until = exception.until ? `until ${exception.until}` : 'for good';
      const isUsed = verdicts.add(
        'excepted',
        [proposal],
        `Excepted ${until}: ${exception.reason}. Remove the exception to correct it.`,
      );
      if (isUsed || this.router.mayDifferInGit(live)) this.usedExceptions.add(exception);
      return false;
    }
    const hold = operatorHold(proposal, owner) ?? ownHold(proposal) ?? this.objections.holdFor(proposal, live);
    if (hold) verdicts.hold(hold, [proposal], hold.reason === 'shared-source');
    else if (wait?.policies.includes(proposal.policy.name)) verdicts.add('waiting', [proposal], wait.message);
    else return true;
    return false;
  }

  private deliver(situation: Situation, owner: Owner, accepted: readonly Proposal[], all: readonly Proposal[]) {
    const { baseline, expected, recollection, predecessor, isNew } = situation;
    const changesTo = (version: AnyObject) => mergeProposals(accepted, version);
    const changes = changesTo(expected);
    if (isHold(changes)) return changes;
    if (changes.length === 0 && !recollection && owner.type !== 'git') return undefined;
    const mayDelete = all.filter(({ policy }) => policy.allowDelete).map(({ policy }) => policy.name);
    const isBuilt = all.length === 0 || all.some(({ policy }) => policy.create);
    return this.router.deliver(
      { live: baseline, isNew, isBuilt, expected, recollection, predecessor, changes, changesTo, mayDelete },
      owner,
    );
  }
}

function operatorHold({ policy }: Proposal, owner: Owner): Hold | undefined {
  if (owner.type !== 'operator' || allowsOwner(policy, owner.reference)) return undefined;
  const kind = kindOf(owner.reference);
  const message = `It is controlled by ${describeOwner(owner)}, whose operator may undo the change. Set it there or, if the operator leaves this field alone, add to the policy:\nallowOwners: [${kind}]`;
  return { reason: 'operator-owned', message };
}

function ownHold({ hold }: Proposal): Hold | undefined {
  return hold === undefined ? undefined : { reason: 'policy', message: hold };
}
