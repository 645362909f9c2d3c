import type { Difference } from '../../../core/kube/diff.js';
import { mapTexts, textsIn } from '../../../core/yaml/location.js';
import type { App } from '../apps/app.js';
import type { Renderer } from '../build/renderer.js';
import { shiftsBetween } from '../proof/shifts.js';
import type { Tree } from '../repository/tree.js';

const NEXT_COMMIT = 'c0ffee0a'.repeat(5);
/** The whole of it, or its first eight or seven digits. */
const ANY_FORM = /(c0ffee0a){5}|c0ffee0a?/g;

/** The fields, by the ids of their objects, that hold the commit which an app is built from. Any merge changes those. */
export async function commitFieldsOf(
  app: App,

  tree: Tree,
  renderer: Renderer,
): Promise<Map<string, Difference[]>> {
  const build = await renderer.build(app, tree);
  if (!build.origin.namesCommit) return new Map();
  const next = await renderer.build({ ...app, nextCommit: NEXT_COMMIT }, tree);
  const worded = (difference: Difference) => ({
    ...difference,
    to: mapTexts(difference.to, (text) => text.replace(ANY_FORM, '<the merge commit>')),
  });
  // What a chart makes up differs between the two builds as well, and lacks the commit.
  const hasCommit = ({ to }: Difference) => textsIn(to).some((text) => text.includes(NEXT_COMMIT.slice(0, 7)));
  return new Map(
    shiftsBetween(build, next).map(({ id, differences }) => [id, differences.filter(hasCommit).map(worded)]),
  );
}
