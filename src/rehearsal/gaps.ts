import { SKETCHED_KINDS, type SketchedKind } from '../cluster/sketches/kinds.js';
import { listOf, plural } from '../core/base/words.js';

/** The kinds as messages name them, such as "Nodes and LimitRanges". */
export function namesOfKinds(kinds: ReadonlySet<SketchedKind>, conjunction: 'and' | 'or' = 'and'): string {
  const names = SKETCHED_KINDS.filter((kind) => kinds.has(kind)).map((kind) => plural(kind.split('.')[0] as string));
  return listOf(names, conjunction);
}
