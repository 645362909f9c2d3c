import { valueIn } from '../../cluster/operators/components.js';
import { standInFor } from '../../cluster/operators/stand-in.js';
import type { Operated } from '../../cluster/store/operated.js';
import { equal } from '../../core/base/json.js';
import { applyDifferences, diffObjects } from '../../core/kube/diff.js';
import { getField } from '../../core/kube/field-path.js';
import { formatPlace } from '../../core/kube/path-pattern.js';
import { parseQuantity } from '../../core/kube/quantity.js';
import { type Change, policiesOf, touches } from '../../core/plan/change.js';
import type { Hold } from '../../core/plan/plan.js';
import { checkProposal } from './guards.js';
import type { Proposal } from './proposal.js';
import { earlierWritesTo } from './proposal.js';

/**
 * Runs the guards on the pods that an operator would make of its changed resource. The API server would accept the
 * resource, and the fault would show only when the operator applies the pods.
 */
export function checkPodsOf(operated: Operated, proposal: Proposal): Hold | undefined {
  const { isUnderway, mayDowngrade = [] } = proposal;
  const wasOurs = ({ path, from }: Change) =>
    earlierWritesTo(path, proposal).some(({ value }) => equal(value, from) || isUnderway?.(path));
  for (const part of operated.parts) {
    const before = standInFor(proposal.before, part);
    const after = standInFor(proposal.after, part);
    const effects = proposal.changes.map((change) => ({
      change,
      differences: diffObjects(before, standInFor(applyDifferences(proposal.before, [change]), part)),
    }));
    const changes = diffObjects(before, after)
      .filter(({ path }) => path[1] === 'template' && part.children.length > 0)
      .map((difference) => ({
        ...difference,
        policies: policiesOf(
          effects.filter(({ differences }) => touches(differences, difference.path)).map(({ change }) => change),
        ),
      }));
    const hold = checkProposal({
      before,
      after,
      changes,
      abilities: { removes: true, scales: true, pins: false },
      mayDelete: [],
      mayDowngrade: [...mayDowngrade, ...policiesOf(proposal.changes.filter(wasOurs))],
      publicTexts: proposal.publicTexts,
    });
    if (hold) return hold;
  }
  return checkSizes(operated, proposal);
}

/**
 * A claim cannot shrink. An operator that is asked to shrink one refuses the resource, warns for ever, or gets stuck.
 */
function checkSizes({ operator, parts, claimsOf }: Operated, { before, after, changes }: Proposal): Hold | undefined {
  const bytesOf = (size: unknown) => parseQuantity(size) ?? 0;
  for (const volume of parts.flatMap(({ component }) => component.volumes)) {
    const [old, size] = [before, after].map((version) => valueIn(version, volume.size));
    if (bytesOf(old) === bytesOf(size)) continue;
    const sizes = [
      ...claimsOf(volume).map((claim) => ({
        of: `Claim ${claim.metadata.name}`,
        size: getField(claim, ['spec', 'resources', 'requests', 'storage']),
      })),
      { of: 'The resource', size: old },
    ];
    const largest = sizes.reduce((one, other) => (bytesOf(other.size) > bytesOf(one.size) ? other : one));
    if (bytesOf(largest.size) <= bytesOf(size)) continue;
    const resizes = (change: Change) => !equal(valueIn(applyDifferences(before, [change]), volume.size), old);
    return {
      reason: 'immutable',
      message: `${largest.of} has ${largest.size} already, and ${operator.name} cannot shrink a claim. Give ${formatPlace(volume.size[0] ?? [])} at least that, which all its claims then grow to.`,
      policies: policiesOf(changes.filter(resizes)),
    };
  }
  return undefined;
}
