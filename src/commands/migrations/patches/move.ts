import { groupBy } from '../../../core/base/collections.js';
import { MEMORY, PATCH_MARK } from '../../../core/kube/annotations.js';
import type { Difference } from '../../../core/kube/diff.js';
import { diffObjects } from '../../../core/kube/diff.js';
import type { FieldPath } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { attributed, touches } from '../../../core/plan/change.js';
import type { App } from '../../../deliver/git/apps/app.js';
import { builtFor } from '../../../deliver/git/build/renderer.js';
import { wishFor } from '../../../deliver/git/correction/requests.js';
import type { Found } from '../../../deliver/git/edits/search.js';
import { findEdits } from '../../../deliver/git/edits/search.js';
import type { Snag, Stripped } from '../../../deliver/git/patches/snags.js';
import { prove } from '../../../deliver/git/proof/proof.js';
import type { Wish } from '../../../deliver/git/proof/wish.js';
import { keyOf } from '../../../deliver/git/proof/wish.js';
import type { Workshop } from '../../../deliver/git/workshop.js';
import type { Target } from '../../../deliver/target.js';
import { sourceEntryOf } from '../../../deliver/target.js';

/** The ordinary edits that take the place of generated transformers. */
export interface Move extends Pick<Found, 'tree' | 'grants'> {
  readonly objects: readonly MovedObject[];
}

/** An object of the state in which generated transformers have set something. */
export interface MovedObject {
  readonly target: Target;
  /** As its app builds it without them. */
  readonly source: AnyObject;
  readonly wish: Wish;
}

/** Generated transformers leave these on what they patch. They are the only thing that a build may lose. */
const MARKS: readonly unknown[] = [...Object.values(MEMORY), PATCH_MARK];

/** Finds the edits with which every app builds, without the listings, what it builds now. */
export async function moveOutOf({ vacated, unpatched, patched }: Stripped, workshop: Workshop): Promise<Move | Snag[]> {
  const { renderer, readers } = workshop;
  const disk = renderer.repository.tree;

  const wishes = new Map<string, Wish>();
  const objects: MovedObject[] = [];
  for (const [app, ofApp] of patched) {
    const [without, asItIs] = await Promise.all([renderer.build(app, unpatched), renderer.build(app, disk)]);
    if (!ofApp) return asItIs.failures.map(({ hold }) => ({ app, hold }));
    const targets = groupBy(workshop.targetsOf(app), ({ live }) => builtFor(live, without));
    for (const [id, { built, differences }] of ofApp) {
      const wish = wishToKeep(app, built.object, differences, targets.get(built)?.[0], asItIs.objects.get(id)?.object);
      wishes.set(keyOf(app, id), wish);
      for (const target of wish.requests.length > 0 ? (targets.get(built) ?? []) : [])
        objects.push({ target, source: built.object, wish });
    }
  }

  const prover = { renderer, readers, wishes };
  const requests = [...wishes.values()].flatMap((wish) => wish.requests);
  const { tree, grants, refusals } = await findEdits(requests, unpatched, { ...prover, vacated });
  if (refusals.size > 0) return [...refusals].map(([{ place }, hold]) => ({ app: place.app, hold }));
  // Each edit is proved against the files before it. What is written has to be proved against those on disk.
  const faults = await prove({ from: disk, to: tree, requests }, prover);
  return faults.length > 0 ? faults : { tree, grants, objects };
}

function wishToKeep(
  app: App,
  source: AnyObject,
  patched: readonly Difference[],
  target: Target | undefined,
  committed: AnyObject | undefined,
): Wish {
  const fields = target?.standing.recollection?.memory.fields ?? [];
  const isMark = (path: FieldPath) => path[0] === 'metadata' && path[1] === 'annotations' && MARKS.includes(path[2]);
  // `patched` leaves out the spec of an Application or a HelmRelease, which a policy may have corrected too.
  const differences = diffObjects(source, committed).filter(
    ({ path }) => !isMark(path) && (touches(patched, path) || touches(fields, path)),
  );
  return wishFor(app, source, attributed(differences, fields), {
    // No patch of today has these fields, so they go wherever a new correction would.
    patched: [],
    fresh: [],
    policies: target?.intents.map(({ policy }) => policy),
    entry: target && sourceEntryOf(target),
  });
}
