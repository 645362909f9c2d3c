import { withKnownOperators } from '../../cluster/operators/catalog.js';
import type { Listing } from '../../cluster/state/state.js';
import { type Need, need, scopeOf } from '../../cluster/state/state.js';
import { unique } from '../../core/base/collections.js';
import { pick } from '../../core/base/json.js';
import { kindOf } from '../../core/kube/kinds.js';
import type { KubeObject } from '../../core/kube/types.js';
import { AUTOSCALER, WORKLOAD_KINDS } from '../../core/kube/workloads.js';
import { valueAt } from '../../core/yaml/location.js';
import { controllerNamed, DECLARING_KINDS } from '../../deliver/controllers/catalog.js';
import { isComparable } from '../../deliver/git/merge/app-objects.js';
import { factsOf, ORIGIN_KINDS } from '../../deliver/owners/facts.js';
import type { History } from '../../memory/memory.js';
import { allRecordsIn } from '../../memory/recall.js';
import { matchesCluster, usesNamespaceLabels } from '../../policy/define/match.js';
import { childNeedsOf, companionNeedsOf, needsOf, subjectNeedsOf } from '../../policy/define/needs.js';
import type { Policy } from '../../policy/define/policy.js';
import { type ClusterSettings, isPaced, matchesOf } from '../../policy/settings/settings.js';
import { sketchedFor } from '../../rehearsal/needs.js';

/** The kinds that show which apps a cluster has, and where their files come from. */
export const SITE_NEEDS: readonly Need[] = ORIGIN_KINDS.map((kind) => ({
  ...need(kind, undefined, true),
  excerpt: factsOf,
}));

/** Everything that planning one cluster reads. */
export function needsOfCluster(
  cluster: string,
  policies: readonly Policy[],
  settings: ClusterSettings,
  history: History,
): Need[] {
  const applying = policies.filter(({ match = {} }) => matchesCluster(match, cluster));
  const ofPolicies = applying.flatMap(needsOf);
  const records = allRecordsIn(history);
  // To tell that an object of the record is gone, a run has to list its kind.
  const ofRecord = new Map(
    records.map(({ object: ref }) => [
      `${kindOf(ref)} ${ref.namespace}`,
      need(kindOf(ref), ref.namespace ? [ref.namespace] : undefined, true),
    ]),
  );
  // Undos and waves look at an operator's pods, even after the policy that changed its resource is deleted.
  const ofOperators = withKnownOperators(policies[0]?.operators).flatMap((operator) => {
    const scope = scopeOf([...ofRecord.values()], operator.kind);
    return scope ? childNeedsOf([operator], scope.namespaces) : [];
  });
  const ofWaves = ['StatefulSet', 'Deployment', 'DaemonSet'].flatMap((kind) => {
    const scope = isPaced(settings) ? scopeOf([...ofPolicies, ...ofRecord.values()], kind) : undefined;
    return scope ? [need('PersistentVolumeClaim', scope.namespaces), need('Pod', scope.namespaces)] : [];
  });
  const { tracking } = controllerNamed(settings.gitops.controller);
  const correctsRunningPods =
    ofPolicies.some(({ kind, onlyUncontrolled }) => kind === 'Pod' && !onlyUncontrolled) &&
    policies.some(({ runningPods, allowOwners }) => runningPods || allowOwners?.length);
  return [
    ...ofPolicies,
    ...applying.flatMap(companionNeedsOf),
    ...ofRecord.values(),
    ...ofOperators,
    ...ofWaves,
    ...(matchesOf(settings).some(usesNamespaceLabels) ? [need('Namespace')] : []),
    ...SITE_NEEDS,
    ...syncNeedsOf(
      [...applying.filter(({ correct }) => correct).flatMap(subjectNeedsOf), ...ofRecord.values()],
      settings,
    ),
    ...(correctsRunningPods && tracking ? tracking.needsOf(settings.gitops) : []),
  ];
}

/** A change to one of these restarts no pod. */
const PODLESS_KINDS = ['PersistentVolume', 'PersistentVolumeClaim', 'StorageClass', 'Namespace', 'Node'];

/** What rehearsing the restarts of one cluster reads: those of its policies, and those of an undo. */
export function sketchedOfCluster(cluster: string, policies: readonly Policy[], history: History): Listing[] {
  const corrected = [
    ...policies.filter(({ correct, match = {} }) => correct && matchesCluster(match, cluster)).flatMap(subjectNeedsOf),
    ...allRecordsIn(history).map(({ object }) =>
      need(kindOf(object), object.namespace ? [object.namespace] : undefined),
    ),
  ].filter(({ kind }) => !PODLESS_KINDS.includes(kind));
  return corrected.length > 0 ? sketchedFor(namespacesOf(corrected)) : [];
}

function namespacesOf(needs: readonly Need[]): string[] | undefined {
  return needs.every(({ namespaces }) => namespaces)
    ? unique(needs.flatMap(({ namespaces = [] }) => namespaces))
    : undefined;
}

/** An edit of one object makes its whole app sync, so the workloads around it and their autoscalers are read too. */
function syncNeedsOf(corrected: readonly Need[], { gitops, sources, compare }: ClusterSettings): Need[] {
  if (corrected.length === 0) return [];
  const namespaces = namespacesOf(corrected);
  const hasAppsElsewhere = sources.length > 0 || controllerNamed(gitops.controller).sync.remoteOf(gitops);
  const onlyOf = hasAppsElsewhere ? undefined : { kinds: DECLARING_KINDS, wants: () => true };
  const ifDeployed = { onlyOf, isForSyncs: true };
  return [
    ...[...WORKLOAD_KINDS, ...compare.filter(isComparable)].map((kind) => ({
      ...need(kind, namespaces, true),
      ...ifDeployed,
      onlyUncontrolled: true,
    })),
    { ...need(AUTOSCALER, namespaces, true), ...ifDeployed, excerpt: scaleTargetOf },
  ];
}

function scaleTargetOf(autoscaler: KubeObject): KubeObject {
  const { apiVersion, kind, metadata } = autoscaler;
  const scaleTargetRef = pick(valueAt(autoscaler, ['spec', 'scaleTargetRef']), ['kind', 'name']);
  return {
    apiVersion,
    kind,
    metadata: { name: metadata.name, namespace: metadata.namespace },
    spec: { scaleTargetRef },
  } as KubeObject;
}
