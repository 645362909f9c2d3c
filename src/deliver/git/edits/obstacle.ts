import { groupBy } from '../../../core/base/collections.js';
import { equal } from '../../../core/base/json.js';
import { touches } from '../../../core/plan/change.js';
import type { NotEditable } from '../../../core/yaml/editor.js';
import { Automated } from '../../../core/yaml/rewrite.js';
import type { Fault } from '../proof/proof.js';
import type { Request } from '../proof/wish.js';
import type { Edit, Tree } from '../repository/tree.js';
import { definitionsOf } from '../tools/directory/definition-writes.js';

/** Why an offer has failed. */
export type Obstacle = Omit<Fault, 'type'> & { readonly type: Fault['type'] | 'automated' | 'not-editable' };

/** A request that meets several obstacles reports the one that comes first here, since it tells a person most. */
const TELLING: Obstacle['type'][] = [
  'automated',
  'refused',
  'shared',
  'not-editable',
  'side-effect',
  'unbuilt',
  'miss',
];

export function mostTelling(obstacles: readonly Obstacle[]): Obstacle | undefined {
  return obstacles.toSorted((a, b) => TELLING.indexOf(a.type) - TELLING.indexOf(b.type))[0];
}

export function obstacleOf(error: NotEditable, file: string): Obstacle {
  return error instanceof Automated
    ? {
        type: 'automated',
        hold: { reason: 'automated', message: `In ${file}, ${error.message}. Change the automation's own policy.` },
      }
    : {
        type: 'not-editable',
        hold: {
          reason: 'other-app',
          message: `trueup cannot edit ${file}: ${error.message}. Change it there by hand.`,
        },
      };
}

/**
 * Finds the offers at fault: each edits the very lines from which another app builds an object that must not change.
 */
export function blame(
  offers: ReadonlyMap<Request, { edit?: Edit }>,
  faults: readonly Obstacle[],
  tree: Tree,
): Map<Request, Obstacle[]> {
  const shared = faults.flatMap((fault) => {
    const [definition] = fault.type === 'shared' && fault.shift?.after ? definitionsOf(fault.shift.after, tree) : [];
    return definition ? [{ fault, ...definition.place }] : [];
  });
  const byDocument = groupBy(shared, ({ file, document }) => `${document} ${file}`);
  return new Map(
    [...offers].flatMap(([request, { edit }]) => {
      const found = byDocument
        .get(`${edit?.document} ${edit?.file}`)
        ?.find(
          ({ fault, at }) =>
            equal(edit?.at, [...at, ...request.path]) && touches(fault.shift?.differences ?? [], request.path),
        );
      return found ? [[request, [found.fault]]] : [];
    }),
  );
}
