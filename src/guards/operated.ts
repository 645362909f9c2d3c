import { equal } from '../base/json.js';
import type { Operated } from '../cluster/operated.js';
import { applyDifferences, diffObjects } from '../kube/diff.js';
import { standInFor } from '../operators/stand-in.js';
import { type Change, policiesOf, touches } from '../plan/change.js';
import type { Hold } from '../plan/plan.js';
import { checkUpdate } from './guards.js';
import type { Update } from './update.js';

/** The API server would take the resource, and only its operator would fail on the pods. So those meet the guards too. */
export function checkPodsOf({ parts }: Operated, update: Update): Hold | undefined {
  const { written = [], isUnderway, mayDowngrade = [] } = update;
  const wasOurs = ({ path, from }: Change) =>
    written.some(
      (field) =>
        field.policies.length > 0 && equal(field.path, path) && (equal(field.value, from) || isUnderway?.(path)),
    );
  for (const part of parts) {
    const before = standInFor(update.before, part);
    const after = standInFor(update.after, part);
    const effects = update.changes.map((change) => ({
      change,
      differences: diffObjects(before, standInFor(applyDifferences(update.before, [change]), part)),
    }));
    const changes = diffObjects(before, after)
      .filter(({ path }) => path[1] === 'template' && part.children.length > 0)
      .map((difference) => ({
        ...difference,
        policies: policiesOf(
          effects.filter(({ differences }) => touches(differences, difference.path)).map(({ change }) => change),
        ),
      }));
    const hold = checkUpdate({
      before,
      after,
      changes,
      abilities: { removes: true, scales: true, pins: false },
      mayDelete: [],
      mayDowngrade: [...mayDowngrade, ...policiesOf(update.changes.filter(wasOurs))],
      publicTexts: update.publicTexts,
    });
    if (hold) return hold;
  }
  return undefined;
}
