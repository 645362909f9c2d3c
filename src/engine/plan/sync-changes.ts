import { getOrCreate, sortBy } from '../../core/base/collections.js';
import { listOf, plural } from '../../core/base/words.js';
import { applyDifferences } from '../../core/kube/diff.js';
import { formatPath } from '../../core/kube/field-path.js';
import { idOf, refOf } from '../../core/kube/identity.js';
import type { Change } from '../../core/plan/change.js';
import { policiesOf } from '../../core/plan/change.js';
import type { SyncChange } from '../../core/plan/plan.js';
import { byPolicies } from '../../core/plan/plan.js';
import { appKindOf } from '../../deliver/controllers/catalog.js';
import { canonicalUrl } from '../../deliver/git/repository/checkout.js';
import { otherAppsIn } from '../../deliver/owners/app-finder.js';
import type { Remarks } from '../../deliver/route.js';
import type { AppSync } from '../../deliver/side-change.js';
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
        risks: harm ? [`The sync would ${harm.deed}.`] : impact.risks,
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
  const hasSyncs = decisions.some(({ delivery }) => delivery?.syncs);
  const kinds = listOf([...(remarks.unknownKinds ?? [])].sort().map(plural));
  return [
    outOfSync.length > 0 &&
      `Any commit, this one too, syncs the automated apps that are out of sync: ${listOf(outOfSync.map(({ name }) => name))}.`,
    hasSyncs && store.isFromOlderSnapshot
      ? `The snapshot is of an older trueup, so the edited apps were compared without their autoscalers, ignored differences and field owners${kinds && `, and without their ${kinds}`}. Run trueup snapshot again.`
      : hasSyncs &&
        kinds !== '' &&
        `The edited apps have ${kinds} that the state does not cover, so the sync may change those unseen. Run trueup snapshot again, or export them too.`,
  ].filter((note) => note !== false);
}
