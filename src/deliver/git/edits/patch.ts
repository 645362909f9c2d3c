import { diffObjects } from '../../../core/kube/diff.js';
import { isHold } from '../../../core/plan/plan.js';
import { along } from '../../../core/yaml/location.js';
import type { Workbench } from '../tools/tool.js';
import type { Editor, Offer } from './editor.js';
import { sourceEditor } from './source.js';
import type { Write } from './write.js';
import { isForObject } from './write.js';

/** Adds a short patch to the app's own kustomization, or a post-renderer to its HelmRelease. */
export const patchEditor: Editor = { route: 'patch', offers };

async function* offers(write: Write, bench: Workbench): AsyncGenerator<Offer> {
  const built = isForObject(write) && (await bench.builtAt(write.place, bench.tree));
  if (!built) return;
  // An edit for another object has given this one the value too. To Kubernetes, an empty list is none.
  if (diffObjects(built.object, along(write.place.at, write.update)(built.object)).length === 0) return yield {};
  const tried = new Set<string>();
  for await (const next of built.part.tool.patchWrites(write, built, bench)) {
    if (isHold(next)) yield next;
    else {
      // Each place is offered with several targets, at every level of an app of apps. None helps if others share the place.
      const place = JSON.stringify({ ...next.place, app: undefined });
      if (tried.has(place) && bench.isCornered?.()) continue;
      tried.add(place);
      const overridesTemplate = next.isPatch && !write.isIndirect && built.part.tool.templating !== undefined;
      for await (const offer of offersFor(next, bench))
        yield overridesTemplate && !isHold(offer) ? { ...offer, overridesTemplate } : offer;
    }
  }
}

/** A patch goes into a line of the source or, if that is shared, into a patch of the app's declaration. */
async function* offersFor(write: Write, bench: Workbench): AsyncGenerator<Offer> {
  if (write.isPatch) yield* sourceEditor.offers(write, bench);
  yield* offers({ ...write, isIndirect: true }, bench);
}
