import type { DisruptionBudget } from '../../../cluster/store/budget-coverage.js';
import { equal } from '../../../core/base/json.js';
import type { Difference } from '../../../core/kube/diff.js';
import { differenceAt } from '../../../core/kube/diff.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { idOf, isKind } from '../../../core/kube/identity.js';
import { isSelectedBy, requirementsOf } from '../../../core/kube/selector.js';
import { podTemplateOf } from '../../../core/kube/workloads.js';
import { isHold } from '../../../core/plan/plan.js';
import type { App } from '../apps/app.js';
import type { Build } from '../build/renderer.js';
import { wishFor } from '../correction/requests.js';
import type { Prover } from '../proof/proof.js';
import { prove } from '../proof/proof.js';
import { keyOf } from '../proof/wish.js';
import type { Edit } from '../repository/tree.js';
import { Tree } from '../repository/tree.js';
import type { Built } from '../tools/tool.js';
import { screenFor } from './screen.js';
import { findEdits, workbenchFor } from './search.js';
import { sourceEditor } from './source.js';

/** A workload as its app builds it. */
export interface BuiltWorkload {
  readonly app: App;
  readonly built: Built;
}

/** Proved edits that make an app build one more object, a budget. */
export interface Switched {
  readonly tree: Tree;
  readonly edit: Edit;
  readonly budget: Built;
}

/** The budgets of a build that select a workload's pods. */
export function budgetsFor({ object: workload }: Built, { objects }: Build): Built[] {
  return [...objects.values()].filter(({ object }) => selects(object, workload));
}

export function limitsBetween(from: AnyObject, to: AnyObject): Difference[] {
  return ['minAvailable', 'maxUnavailable']
    .map((key) => differenceAt(['spec', key], from, to))
    .filter((one) => !equal(one.from ?? undefined, one.to ?? undefined));
}

/** Looks for the values with which a workload's chart builds the wanted budget, and changes nothing else. */
export async function switchOn(
  wanted: AnyObject,
  { app, built }: BuiltWorkload,
  from: Tree,
  prover: Prover,
): Promise<Switched | undefined> {
  const { renderer } = prover;
  const [bench, screen] = [{ ...workbenchFor(from, prover), tree: from }, screenFor([], prover)];
  const write = { place: { app, id: idOf(built.object), at: [] }, update: (value: unknown) => value };
  // The controller reads a packed file again only when the chart's version changes.
  const arrives = ({ file }: Edit) => !built.part.packing?.files.includes(file);

  for await (const guess of built.part.tool.templating?.budgetWrites(wanted, write, built, bench) ?? []) {
    if (isHold(guess)) continue;
    for await (const offer of sourceEditor.offers({ ...guess, isIndirect: true }, bench)) {
      const edit = isHold(offer) ? undefined : offer.edit;
      const to = edit && arrives(edit) && screen.apply([edit], from);
      if (!edit || !(to instanceof Tree)) continue;
      const build = await renderer.build(app, to);
      const [budget] = budgetsFor(built, build);
      if (!budget || !isAsNarrow(budget.object, wanted, built, build)) continue;

      const limits = limitsBetween(budget.object, wanted).map((difference) => ({ ...difference, policies: [] }));
      const wish = { ...wishFor(app, budget.object, limits, { patched: [], fresh: limits }), isNew: true };
      const wishing = { ...prover, wishes: new Map([[keyOf(app, wish.id), wish]]) };
      if ((await prove({ from, to, requests: [] }, wishing)).length > 0) continue;
      const { tree, grants, refusals } = await findEdits(wish.requests, to, wishing);
      // A patch on top of the chart's budget would be no plainer than a budget of our own.
      const isPlain = [...grants.values()].every((one) => one.route === 'source' && (!one.edit || arrives(one.edit)));
      if (refusals.size === 0 && isPlain) return { tree, edit, budget };
    }
  }
  return undefined;
}

function selects(budget: AnyObject, workload: AnyObject): boolean {
  const selector = isKind(budget, 'PodDisruptionBudget') && budget.spec?.selector;
  const [template, { namespace }] = [podTemplateOf(workload), workload.metadata];
  const isNear = (budget.metadata.namespace ?? namespace) === (namespace ?? budget.metadata.namespace);
  return Boolean(selector && template && isNear && isSelectedBy(selector, template.metadata?.labels));
}

/** The gates judge the policy's selector, so the chart's must take no pod that this would not. */
function isAsNarrow(budget: AnyObject, wanted: AnyObject, workload: Built, { objects }: Build): boolean {
  const termsOf = (object: AnyObject) => requirementsOf((object as DisruptionBudget).spec.selector ?? {});
  const isOther = ({ object }: Built) => idOf(object) !== idOf(workload.object) && selects(budget, object);
  return (
    termsOf(wanted).every((term) => termsOf(budget).some((other) => equal(other, term))) &&
    ![...objects.values()].some(isOther)
  );
}
