import { unique } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import { formatPath } from '../../core/kube/field-path.js';
import type { Amendment } from '../../core/plan/overview.js';
import type { Plan } from '../../core/plan/plan.js';
import type { Piece } from './pieces.js';
import { keyOf, piecesAmong } from './pieces.js';

/** What a reviewer who has approved a parcel has to know of its new content. */
export function amendmentOf(
  approved: readonly Piece[],
  now: readonly Piece[],
  plan: Plan,
): Pick<Amendment, 'dropped' | 'changed'> {
  const successors = new Map(now.map((piece) => [keyOf(piece), piece]));
  const stopped = piecesAmong(plan, ({ held, waiting, excepted }) => [...held, ...waiting, ...excepted]);
  const reasons = new Map(stopped.map((one) => [keyOf(one), one.message]));
  const nameOf = ({ cluster, object, policy }: Piece) => ({ cluster, object, policy });

  const valuesOf = ({ fields }: Piece) => new Map(fields.map(({ path, value }) => [formatPath(path), value]));
  const changed = approved.flatMap((piece) => {
    const [before, after] = [valuesOf(piece), valuesOf(successors.get(keyOf(piece)) ?? piece)];
    const fields = unique([...before.keys(), ...after.keys()])
      .map((path) => ({ path, from: before.get(path), to: after.get(path) }))
      .filter(({ from, to }) => !equal(from, to));
    return fields.length > 0 ? { ...nameOf(piece), fields } : [];
  });
  const dropped = approved
    .filter((piece) => !successors.has(keyOf(piece)))
    .map((piece) => ({ ...nameOf(piece), reason: reasons.get(keyOf(piece)) }));
  return { dropped, changed };
}
