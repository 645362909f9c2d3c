import { diffObjects } from '../../../core/kube/diff.js';
import { isHold } from '../../../core/plan/plan.js';
import { along, locate } from '../../../core/yaml/location.js';
import { isHook } from '../tools/helm/build.js';
import { valueWrites } from '../tools/helm/value-writes.js';
import { kustomizeSlots, postRendererSlots } from '../tools/kustomize/patch-slots.js';
import { isForObject, type Offer, type Route, type Workbench, type Write } from './offer.js';
import { operationsBetween } from './operations.js';
import { sourceRoute } from './source.js';

/** Adds a short patch to the app's own kustomization, or a post-renderer to its HelmRelease. */
export const patchRoute: Route = { name: 'patch', isRenewed: true, offers };

async function* offers(write: Write, bench: Workbench): AsyncGenerator<Offer> {
  if (!isForObject(write)) return;
  const { app, id, at } = write.place;
  const { object, unfilled, part, file } = (await bench.renderer.build(app, bench.tree)).objects.get(id) ?? {};
  if (!object || !part || part.tool === 'none') return;
  const linesFor = (version: unknown) => operationsBetween(version, along(at, write.update)(version));
  // An edit for another object has given it the value too. To Kubernetes, an empty list is none.
  if (diffObjects(object, along(at, write.update)(object)).length === 0) return yield {};
  // A patch runs before Flux fills in variables, and a variable may stand for a whole list.
  const lines = linesFor(locate(unfilled, at) ? unfilled : object);

  if (part.tool === 'helm' && !write.isPatch) {
    // Where environments share the declaration of a release, this one's values are a patch of that.
    for await (const next of valueWrites(write, object, part, bench))
      if (!isHold(next)) yield* offers({ ...next, isIndirect: true }, bench);
  }
  if (part.tool === 'helm' && part.postRenderers && isHook(object)) {
    return yield {
      reason: 'unmapped-value',
      message:
        'It is a Helm hook, which neither a post-renderer nor an upgrade touches, and the chart has no value for this. Change the chart.',
    };
  }
  const slots =
    part.tool === 'helm'
      ? postRendererSlots(object, part, lines)
      : kustomizeSlots({ object, file }, part, lines, bench.tree);
  for (const slot of slots) {
    yield* sourceRoute.offers(slot, bench);
    yield* offers(slot, bench);
  }
}
