import type { Store } from '../../cluster/store/store.js';
import { describeMove, versionMoves } from '../../cluster/store/version-moves.js';
import { getOrCreate, sortBy, unique } from '../../core/base/collections.js';
import { listOf, plural } from '../../core/base/words.js';
import { applyDifferences } from '../../core/kube/diff.js';
import { formatPath } from '../../core/kube/field-path.js';
import { idOf, refOf } from '../../core/kube/identity.js';
import { isNewMajor } from '../../core/kube/version-order.js';
import type { Change } from '../../core/plan/change.js';
import { policiesOf } from '../../core/plan/change.js';
import type { SyncChange } from '../../core/plan/plan.js';
import { byPolicies } from '../../core/plan/plan.js';
import { appKindOf } from '../../deliver/controllers/catalog.js';
import { isComparable } from '../../deliver/git/merge/app-objects.js';
import { canonicalUrl } from '../../deliver/git/repository/checkout.js';
import { otherAppsIn } from '../../deliver/owners/app-finder.js';
import type { Remarks } from '../../deliver/route.js';
import type { AppSync, SideChange } from '../../deliver/side-change.js';
import { shownDifference } from '../../deliver/side-change.js';
import { sideRestartsOf } from '../gates/restarts.js';
import type { Survey } from '../survey.js';
import type { Decision } from './decision.js';
import type { ImpactAssessor } from './impact.js';

/** What the syncs that deliver a cluster's edits change besides those. */
export function syncChangesOf(decisions: readonly Decision[], assessor: ImpactAssessor): SyncChange[] {
  const causes = new Map<AppSync, Change[]>();
  for (const { delivery } of decisions)
    for (const sync of delivery?.syncs ?? []) getOrCreate(causes, sync, () => []).push(...(delivery?.changes ?? []));

  const changes = [...causes].flatMap(([sync, ours]) =>
    sync.sideChanges.map((change): SyncChange => {
      const { object, fate, differences, planned, harm } = change;
      const restarts = sync.isSuspended ? 0 : sideRestartsOf(change);
      const impact = assessor.assess(object, applyDifferences(planned, differences), differences, restarts === 0);
      const fields = differences.map((difference) => {
        const { path, from, to } = shownDifference(object, difference);
        return { path: formatPath(path), from, to, ...byPolicies([]) };
      });
      return {
        object: refOf(object),
        app: sync.app,
        fate,
        fields,
        restarts,
        downtime: impact.downtime,
        risks: harm ? [`The sync would ${harm.deed}.`] : [...impact.risks, ...upgradeRisks(change)],
        ...byPolicies(policiesOf(ours)),
      };
    }),
  );
  return sortBy(changes, ({ object }) => idOf(object));
}

/** What the plan cannot tell of the merge, or cannot stop. */
export function syncNotesOf({ site, store }: Survey, decisions: readonly Decision[], remarks: Remarks): string[] {
  const { repoURL } = site.settings.gitops;
  const outOfSync = otherAppsIn(site).filter((app) =>
    (app.facts ? appKindOf(app).syncsOnAnyCommitOf?.(app.facts) : undefined)?.some(
      (url) => repoURL === undefined || canonicalUrl(url) === canonicalUrl(repoURL),
    ),
  );
  const syncs = unique(decisions.flatMap(({ delivery }) => delivery?.syncs ?? []));
  return [
    outOfSync.length > 0 &&
      `Any commit, this one too, syncs the automated apps that are out of sync: ${listOf(outOfSync.map(({ name }) => name))}.`,
    ...unique(syncs.flatMap(({ notes }) => notes)).sort(),
    syncs.length > 0 && uncomparedNote([...(remarks.unknownKinds ?? [])].sort(), store),
  ].filter((note) => note !== false);
}

function uncomparedNote(kinds: readonly string[], { isFromOlderSnapshot }: Store): string | false {
  const named = (some: readonly string[]) => listOf(unique(some.map((kind) => plural(kind.replace(/\..*/, '')))));
  if (isFromOlderSnapshot)
    return `The snapshot is of an older trueup, so the edited apps were compared without their autoscalers, ignored differences and field owners${kinds.length > 0 ? `, and without their ${named(kinds)}` : ''}. Run trueup snapshot again.`;
  const [readable, never] = [kinds.filter(isComparable), kinds.filter((kind) => !isComparable(kind))];
  const advice = [
    readable.length > 0 &&
      ` To have them compared, put compare: [${readable.join(', ')}] in trueup.yaml, and take a new snapshot or export them too.`,
    never.length > 0 && ` Only the controller's own diff shows ${named(never)}.`,
  ];
  return (
    kinds.length > 0 &&
    `The ${named(kinds)} of the edited apps were not compared with the cluster, so the sync may change them unseen.${advice.filter(Boolean).join('')}`
  );
}

/** A policy that raises a major version has been reviewed for that. A commit that rides along with it may not have been. */
function upgradeRisks({ object, differences, operated }: SideChange): string[] {
  return (operated ? [] : versionMoves(object, applyDifferences(object, differences)))
    .filter(({ from, to = '' }) => isNewMajor(from, to))
    .map((move) => `It goes ${describeMove(move)}. A new major version may not open the data without a migration.`);
}
