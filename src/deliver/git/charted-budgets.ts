import { lazy } from '../../core/base/collections.js';
import { listOf } from '../../core/base/words.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { idOf, isKind, refOf } from '../../core/kube/identity.js';
import { isWorkload } from '../../core/kube/workloads.js';
import { policiesOf } from '../../core/plan/change.js';
import type { Finding } from '../../core/plan/plan.js';
import { byPolicies, isHold } from '../../core/plan/plan.js';
import { usesManifest } from '../../core/plan/routes.js';
import { liveRefOf } from '../../memory/memory.js';
import { remember } from '../../memory/remember.js';
import { correct } from '../correction.js';
import type { Attempt } from '../delivery.js';
import { refuse } from '../delivery.js';
import { repetitionInSource } from '../guards/private-text.js';
import type { ClusterTargets } from '../route.js';
import type { Stops } from '../stops.js';
import type { Target } from '../target.js';
import { nameOfApp } from './apps/app.js';
import type { Build } from './build/renderer.js';
import { builtFor } from './build/renderer.js';
import type { GitCorrection } from './correction/git-correction.js';
import { IN_SOURCE, startInGit } from './correction/start.js';
import { otherFileNotes } from './delivery.js';
import { budgetsFor, limitsBetween, switchOn } from './edits/budget-switch.js';
import type { Grant } from './edits/editor.js';
import type { Request, Wish } from './proof/wish.js';
import type { Tree } from './repository/tree.js';
import { inertiaOf } from './sync/inertia.js';
import type { Workshop } from './workshop.js';

/** The missing budgets that apps make themselves, so that they get no manifest. */
export interface Charted {
  /** The files with the values that switch them on. */
  tree: Tree;
  readonly attempts: Map<Target, Attempt>;
  readonly corrections: GitCorrection[];
  readonly wishes: Wish[];
  readonly grants: Map<Request, Grant>;
}

/** The budgets that policies ask for, and that have no manifest from an earlier run. */
export function missingBudgetsIn(clusters: readonly ClusterTargets[]): Target[] {
  return clusters
    .flatMap(({ targets }) => targets)
    .filter(
      ({ live, standing }) => standing.isNew && !usesManifest(standing.record) && isKind(live, 'PodDisruptionBudget'),
    );
}

/**
 * A budget of ours beside a chart that can make one becomes a second budget on the day that someone switches that on.
 * So the chart's own comes first. Where there is none, or the app cannot be built, the budget gets its manifest.
 */
export async function chartedBudgets(
  { clusters, subjects, renderer, readers }: Workshop,
  start: Tree,
  vacated: readonly string[],
  stops: Stops,
): Promise<Charted> {
  const charted: Charted = { tree: start, attempts: new Map(), corrections: [], wishes: [], grants: new Map() };
  const subjectOf = lazy(() => new Map(subjects.map((subject) => [subject.target.live, subject])));
  const due = missingBudgetsIn(clusters).flatMap((target) => {
    const active = stops.activeOf(target);
    const workload = subjectOf().get(active[0]?.standsFor?.[0] as AnyObject);
    return workload && isWorkload(workload.target.live) ? [{ target, active, workload }] : [];
  });
  const builds = await Promise.all(due.map(({ workload }) => renderer.build(workload.app, start)));

  for (const [i, { target, active, workload }] of due.entries()) {
    const [{ app }, { live }, build] = [workload, target, builds[i] as Build];
    const built = builtFor(workload.target.live, build);
    const wanted = correct(
      target,
      active,
      { input: live, before: live, earlier: [], abilities: IN_SOURCE },
      repetitionInSource(live),
    );
    if (!built || isHold(wanted)) continue;
    const { desired, asked, changes } = wanted;

    const [unsynced] = budgetsFor(built, build);
    if (unsynced && limitsBetween(unsynced.object, desired).length > 0) {
      const message = `${nameOfApp(app)} builds the budget ${unsynced.object.metadata.name} for these pods, which the state lacks, and a pod with two cannot be evicted. Sync the app, and take a new snapshot.`;
      charted.attempts.set(target, refuse(changes, 'blocks-drains', message));
      continue;
    }
    const prover = { renderer, readers, vacated, wishes: new Map() };
    const switched = unsynced ? undefined : await switchOn(desired, { app, built }, charted.tree, prover);
    const budget = unsynced ?? switched?.budget;
    if (!budget) continue;

    const [id, fresh] = [idOf(budget.object), switched ? changes : []];
    const request: Request = {
      place: { app, id, at: [] },
      path: [],
      update: () => budget.object,
      policies: policiesOf(changes),
      isKept: !switched,
      wasPatched: false,
    };
    const wish: Wish = { app, id, desired: budget.object, requests: [request], isNew: true };
    const subject = { ...workload, target, reopened: undefined };
    const inGit = startInGit(subject, budget.object, [], stops);
    charted.corrections.push({ ...subject, active, built: budget, start: inGit, asked, changes, fresh, desired, wish });
    const { name } = budget.object.metadata;
    const file = switched && renderer.repository.nameOf(switched.edit.file);
    const files = switched?.tree.differingFrom(charted.tree).map((one) => renderer.repository.nameOf(one)) ?? [];
    const earlier = target.standing.recollection?.memory;
    const memory = switched && {
      ...remember({ route: 'source', desired: budget.object, changes, after: earlier }),
      object: refOf(live),
      chartMade: { name, workload: refOf(workload.target.live), files, policies: request.policies },
    };
    charted.attempts.set(target, {
      route: 'source',
      committed: switched ? live : desired,
      desired,
      changes,
      fresh,
      memory: memory ?? earlier,
      // Taking the values back would delete the budget.
      undoable: { before: live, changes: [] },
      file,
      notes: [`Its chart makes it, under the name ${name}.`, ...otherFileNotes(file, files)],
      inertia: inertiaOf(app, workload.target.live, built.object),
    });
    if (!switched) continue;
    charted.tree = switched.tree;
    charted.wishes.push({ ...wish, requests: [] });
    charted.grants.set(request, { route: 'source', edit: switched.edit });
  }
  return charted;
}

/** Findings for the budgets that charts make for the policies which are undone. */
export function stayingBudgetsIn({ history, undo = [] }: ClusterTargets): Finding[] {
  return [...history.current.values()].flatMap((record) => {
    const policies = undo.filter((policy) => record.chartMade?.policies.includes(policy));
    if (!record.chartMade || policies.length === 0) return [];
    const message = `It stays, since trueup deletes nothing. Its chart makes it, so switch it off by hand in ${listOf(record.chartMade.files)}.`;
    return { object: liveRefOf(record), ...byPolicies(policies), message };
  });
}
