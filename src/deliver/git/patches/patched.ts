import { equal } from '../../../core/base/json.js';
import type { Difference } from '../../../core/kube/diff.js';
import { idOf } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { attributed, touches } from '../../../core/plan/change.js';
import { DECLARING_KINDS } from '../../controllers/catalog.js';
import type { Target } from '../../target.js';
import type { App } from '../apps/app.js';
import { wishFor } from '../correction/requests.js';
import { noiseOf } from '../proof/proof.js';
import type { Shift } from '../proof/shifts.js';
import { isDerivedIn, isHookRun, shiftsBetween, withoutNoise } from '../proof/shifts.js';
import type { Wish } from '../proof/wish.js';
import type { Tree } from '../repository/tree.js';
import type { Built, Part } from '../tools/tool.js';
import type { Workshop } from '../workshop.js';

/** What our patches do to the objects of one app, by their ids. */
export type Patched = ReadonlyMap<string, { readonly built: Built; readonly differences: readonly Difference[] }>;

/** What our patches change in an app, from its builds with and without them. Undefined if they break the build. */
export async function patchedIn(app: App, unpatched: Tree, workshop: Workshop): Promise<Patched | undefined> {
  const [{ renderer }, targets] = [workshop, workshop.targetsOf(app)];
  const [without, asItIs] = await Promise.all([renderer.build(app, unpatched), renderer.build(app)]);
  if (asItIs.failures.length > 0) return undefined;
  const valuesOf = (part: Part) => part.tool.templating?.valuesOf(part);
  const all = shiftsBetween(without, asItIs);
  // As a rule the record accounts for every difference, and then none needs another build to tell it from chance.
  const shifts = all.every((shift) => isRecorded(shift, targets))
    ? all
    : withoutNoise(all, await noiseOf(app, unpatched, renderer));
  return new Map(
    shifts.flatMap(({ id, before, after, differences }) => {
      if (!before || !after) return [];
      // A change to the spec of a HelmRelease or an Application is left out here. It is counted in the objects that
      // they deploy.
      const isDeclaration = DECLARING_KINDS.includes(kindOf(after.object));
      const hasOtherValues = !equal(valuesOf(before.part), valuesOf(after.part));
      const own = differences.filter(
        (one) => !(isDeclaration && one.path[0] === 'spec') && !(hasOtherValues && isDerivedIn(after, one)),
      );
      return own.length > 0 ? [[id, { built: before, differences: own }]] : [];
    }),
  );
}

function isRecorded({ id, differences }: Shift, targets: readonly Target[]): boolean {
  const { fields = [] } = targets.find(({ live }) => idOf(live) === id)?.standing.record ?? {};
  const patched = fields.filter(({ underPatch }) => underPatch);
  return differences.length > 0 && differences.every(({ path }) => touches(patched, path));
}

/** An object keeps what our patch gives it, even if the state does not have it. */
export function wishesToKeep(app: App, patched: Patched | undefined): Wish[] {
  // A chart's hook only follows the values of its workload.
  const kept = [...(patched?.values() ?? [])].filter(
    ({ built }) => !(built.part.tool.templating && isHookRun(built.object)),
  );
  return kept.map(({ built, differences }) =>
    wishFor(app, built.object, attributed(differences), { patched: differences, fresh: [] }),
  );
}
