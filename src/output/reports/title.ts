import { printable } from '../../core/base/text.js';
import { count, listOf } from '../../core/base/words.js';
import { policiesOf } from '../../core/plan/change.js';
import type { Plan, PlannedChange } from '../../core/plan/plan.js';
import { restartsIn } from './wording.js';

const MAX_POLICIES = 3;
/** GitHub and GitLab allow about 255 characters in a title. */
const MAX_LENGTH = 200;

/**
 * A pull request's title: what merging it does, the gravest first. Pending changes are merged already, and left out.
 */
export function planAsTitle({ clusters }: Plan): string {
  const changes = clusters.flatMap((cluster) => cluster.changes).filter(({ status }) => status !== 'pending');
  const withdrawn = clusters.flatMap((cluster) => cluster.withdrawn);
  const withSync = changes.length > 0 ? clusters.flatMap((cluster) => cluster.syncChanges) : [];
  const amountOf = (test: (change: PlannedChange) => unknown) => changes.filter(test).length;
  const parts: [string, number, string][] = [
    ['unprotect', amountOf(({ volume }) => volume?.becomes === 'unprotected'), 'volume'],
    ['restart', restartsIn([...changes, ...withSync]), 'pod'],
    ['reconfigure', amountOf(({ restarts, mayRestart }) => restarts === 0 && mayRestart), 'object'],
    ['protect', amountOf(({ volume }) => volume?.becomes === 'protected'), 'volume'],
    ['correct', amountOf(({ restarts, mayRestart, volume }) => restarts === 0 && !mayRestart && !volume), 'object'],
    ['withdraw', withdrawn.length, 'manifest'],
  ];
  const deeds = parts
    .filter(([, amount]) => amount > 0)
    .map(([verb, amount, noun]) => `${verb} ${count(amount, noun)}`);
  if (deeds.length === 0) return "Update trueup's own files\n";

  const all = policiesOf([...changes.flatMap(({ fields }) => fields), ...withdrawn]);
  const policies = all.length > MAX_POLICIES ? count(all.length, 'policy') : listOf(all);
  const purpose = changes.length > 0 && changes.every(({ isUndo }) => isUndo) ? 'to undo' : 'for';
  const title = listOf(deeds).replace(/^./, (first) => first.toUpperCase()) + (policies && ` ${purpose} ${policies}`);
  return `${printable(title).slice(0, MAX_LENGTH)}\n`;
}
