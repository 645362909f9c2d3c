import { groupBy } from '../../../core/base/collections.js';
import { isInside, portableRelative } from '../../../core/base/paths.js';
import type { Checkout } from '../repository/checkout.js';
import type { Repository } from '../repository/repository.js';
import type { Definition } from './definitions.js';

/**
 * The branches of one repository mostly have the same files. A definition that another branch's checkout repeats at the
 * same path counts once, and has the files of the others as its `copies`.
 */
export function withoutBranchCopies(all: readonly Definition[], { checkouts }: Repository): readonly Definition[] {
  const firstOf = ({ urls }: Checkout) => checkouts.findIndex((other) => other.urls.some((url) => urls.includes(url)));
  if (checkouts.every((checkout, i) => [i, -1].includes(firstOf(checkout)))) return all;
  // One checkout may lie inside another, so the innermost is tried first.
  const byDepth = checkouts.toSorted((a, b) => b.top.length - a.top.length);
  const keyOf = ({ value, place: { file, document, at } }: Definition) => {
    const home = byDepth.find(({ top }) => isInside(file, top));
    const isShared = home && firstOf(home) >= 0;
    return JSON.stringify([isShared ? [firstOf(home), portableRelative(home.top, file)] : file, document, at, value]);
  };
  return [...groupBy(all, keyOf).values()].map(([first, ...others]) => ({
    ...first,
    copies: others.map(({ place }) => place.file),
  }));
}
