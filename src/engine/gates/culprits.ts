import { addToGroup } from '../../core/base/collections.js';
import { withoutDifferences } from '../../core/kube/diff.js';
import { idOf } from '../../core/kube/identity.js';
import type { Change } from '../../core/plan/change.js';
import { policiesOf } from '../../core/plan/change.js';
import type { PodTrouble, RestartResult } from '../../rehearsal/play-rollouts.js';
import type { ObjectUpdate } from '../../rehearsal/scene.js';
import type { PlannedUpdate } from './restart-updates.js';

interface Failing {
  readonly update: PlannedUpdate;
  readonly failure: PodTrouble;
}

/** Rehearses the run again, with some of its updates in another form. */
type Rerun = (changed: ReadonlyMap<string, ObjectUpdate>) => ReadonlyMap<string, RestartResult>;

/**
 * For a failing update that several policies make together, those that are at fault: each one without which it would
 * succeed or, if there is none, each one that fails in the same way by itself. By the id of the object, and with no entry if neither tells.
 */
export function culpritsAmong(failing: readonly Failing[], rerun: Rerun): Map<string, string[]> {
  const culprits = new Map<string, string[]>();
  const authorsOf = ({ update }: Failing) => policiesOf(update.own?.delivery.fresh ?? []);
  const tests = [
    {
      drops: (policy: string, { policies }: Change) => policies.includes(policy),
      isFault: (found?: PodTrouble) => !found,
    },
    {
      drops: (policy: string, { policies }: Change) => !policies.includes(policy),
      isFault: (found: PodTrouble | undefined, { cause }: PodTrouble) => found?.cause === cause,
    },
  ];
  for (const { drops, isFault } of tests) {
    const open = failing.filter((one) => authorsOf(one).length > 1 && !culprits.has(idOf(one.update.after)));
    // One rehearsal tries one policy of every failing update, so their number does not grow with the cluster.
    for (let i = 0; open.some((one) => authorsOf(one)[i]); i++) {
      const tried = open.flatMap((one) => {
        const policy = authorsOf(one)[i];
        if (policy === undefined) return [];
        const dropped = one.update.own?.delivery.fresh.filter((change) => drops(policy, change)) ?? [];
        const after = withoutDifferences(one.update.after, dropped);
        return { ...one, policy, variant: { ...one.update, after } };
      });
      const results = rerun(new Map(tried.map(({ variant }) => [idOf(variant.after), variant])));
      for (const { update, failure, policy } of tried)
        if (isFault(results.get(idOf(update.after))?.failure, failure))
          addToGroup(culprits, idOf(update.after), policy);
    }
  }
  return culprits;
}
