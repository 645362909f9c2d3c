import { standInFor } from '../../cluster/operators/stand-in.js';
import { goesDownInRollout } from '../../cluster/store/downtime.js';
import type { Operated } from '../../cluster/store/operated.js';
import { leavesItToOperator, rollingParts, unreachedPodNotes } from '../../cluster/store/operated-rollout.js';
import { changesData, reloadedBy } from '../../cluster/store/reloader.js';
import { isMidRollout, readyOf, replicasOf, restartsOf } from '../../cluster/store/rollout.js';
import type { Store } from '../../cluster/store/store.js';
import { describeMove, versionMoves } from '../../cluster/store/version-moves.js';
import { getOrCreate, sumOf, unique } from '../../core/base/collections.js';
import { addAmounts, requestsOf } from '../../core/kube/amounts.js';
import { isDestructive, RECLAIM_POLICY } from '../../core/kube/destructive.js';
import type { Difference } from '../../core/kube/diff.js';
import { formatPath, getField } from '../../core/kube/field-path.js';
import { type AnyObject, idOf, isKind } from '../../core/kube/identity.js';
import { parseQuantity } from '../../core/kube/quantity.js';
import { isTolerationsPath, tolerates } from '../../core/kube/tolerations.js';
import type { Taint } from '../../core/kube/types.js';
import { isNewMajor } from '../../core/kube/version-order.js';
import { claimVolumesOf, isWorkload, podTemplateOf } from '../../core/kube/workloads.js';
import type { PlannedChange } from '../../core/plan/plan.js';
import { untouchedPodNotes } from './untouched-pods.js';

export type Impact = Pick<
  PlannedChange,
  'restarts' | 'mayRestart' | 'downtime' | 'claim' | 'risks' | 'notes' | 'volume' | 'requests' | 'admitsNodes'
>;

export const DOWNTIME_RISKS = {
  single: 'It has one replica, so it is down while that restarts.',
  atOnce: 'Its strategy replaces all its pods at once, so it is down while they restart.',
};

/** Works out what a change does to the cluster: restarts, risks, and what becomes of volumes. */
export class ImpactAssessor {
  private readonly taintedNodes: { name: string; taints: readonly Taint[] }[];
  private readonly admissions = new Map<string, string[]>();

  constructor(private readonly store: Store) {
    this.taintedNodes = store.sketches
      .all('Node')
      .map(({ name, taints = [] }) => ({ name, taints: taints.filter(({ effect }) => effect !== 'PreferNoSchedule') }))
      .filter(({ taints }) => taints.length > 0);
  }

  /** `isInert` says that the controller will not apply the change for now, as when its app is suspended. */
  assess(before: AnyObject, after: AnyObject, differences: readonly Difference[], isInert = false): Impact {
    const operated = this.store.operated.of(before);
    if (operated) return operatedImpact(operated, before, after, differences, isInert, this.store);
    const restarts = isInert ? 0 : restartsOf(before, after);
    const mayRestart = leavesItToOperator(before, differences);
    const reloaded = changesData(differences) ? reloadedBy(before, this.store).map(idOf) : [];
    const changesTolerations =
      this.store.sketches.listOf('Node') && differences.some(({ path }) => isTolerationsPath(path));
    const goesDown = restarts > 0 && goesDownInRollout(after, this.store);
    return {
      restarts,
      downtime: goesDown ? downtimeOf(claimVolumesOf(before).length > 0) : undefined,
      mayRestart: mayRestart || reloaded.length > 0 || undefined,
      claim: claimOf(before),
      notes: isInert ? [] : untouchedPodNotes(before, after, this.store),
      risks: [
        ...(restarts > 0 ? restartRisks(replicasOf(before), readyOf(before), isMidRollout(before), goesDown) : []),
        ...versionRisks(before, after),
        ...otherRisks(differences, mayRestart),
        ...reloaded.map((id) => `Reloader may restart ${id} for it; those pods are not counted.`),
      ],
      volume: isInert ? undefined : volumeImpact(before, after),
      requests: isWorkload(after) && after.kind !== 'CronJob' ? requestsImpact([before], [after]) : undefined,
      admitsNodes: changesTolerations && podTemplateOf(after) ? this.newlyAdmitted(before, after) : undefined,
    };
  }

  private newlyAdmitted(before: AnyObject, after: AnyObject): string[] {
    const [had = [], has = []] = [before, after].map((object) => podTemplateOf(object)?.spec.tolerations);
    const admits = (tolerations: typeof had, taints: readonly Taint[]) =>
      taints.every((taint) => tolerations.some((toleration) => tolerates(toleration, taint)));
    return getOrCreate(this.admissions, JSON.stringify([had, has]), () =>
      this.taintedNodes.filter(({ taints }) => admits(has, taints) && !admits(had, taints)).map(({ name }) => name),
    );
  }
}

function operatedImpact(
  operated: Operated,
  before: AnyObject,
  after: AnyObject,
  differences: readonly Difference[],
  isInert: boolean,
  store: Store,
): Impact {
  const rolling = isInert ? [] : rollingParts(operated, before, after);
  const mayRestart = leavesItToOperator(before, differences, operated) || undefined;
  const standInsOf = (version: AnyObject) => operated.parts.map((part) => standInFor(version, part));
  const down = rolling.map(({ part }) => part).filter((part) => goesDownInRollout(standInFor(after, part), store));
  const risks = rolling.flatMap(({ part, part: { children }, replicas, ready }) =>
    restartRisks(replicas, children.length > 0 ? ready : replicas, children.some(isMidRollout), down.includes(part)),
  );
  return {
    restarts: sumOf(rolling, ({ replicas }) => replicas),
    requests: requestsImpact(standInsOf(before), standInsOf(after)),
    downtime: down.length > 0 ? downtimeOf(down.some(({ component }) => component.volumes.length > 0)) : undefined,
    mayRestart,
    notes: [
      ...(rolling.length > 0 ? [`${operated.operator.name} does the restarts, in its own order.`] : []),
      ...(isInert ? [] : unreachedPodNotes(operated, before, after)),
    ],
    risks: unique([...risks, ...versionRisks(before, after, operated), ...otherRisks(differences, mayRestart)]),
  };
}

function downtimeOf(keepsData: boolean): Impact['downtime'] {
  return keepsData ? 'database' : 'workload';
}

function restartRisks(replicas: number, ready: number, isRolling: boolean, goesDown: boolean): string[] {
  return [
    goesDown && DOWNTIME_RISKS[replicas === 1 ? 'single' : 'atOnce'],
    ready < replicas && `It is unhealthy: ${ready} of ${replicas} pods are ready.`,
    isRolling && 'It is already in the middle of a rollout.',
  ].filter((risk) => risk !== false);
}

function versionRisks(before: AnyObject, after: AnyObject, operated?: Operated): string[] {
  const risks = versionMoves(before, after, operated).flatMap((move) => {
    if (move.order === 'not-older')
      return operated && isNewMajor(move.from, move.to ?? '')
        ? `It goes ${describeMove(move)}. For a new major version its operator may stop all its pods at once.`
        : [];
    return move.order === 'older'
      ? `It goes back ${describeMove(move)}, which may not open the data that it has written.`
      : `It goes ${describeMove(move)}, and nothing tells which is newer. An older version may not open its data.`;
  });
  return unique(risks);
}

function otherRisks(differences: readonly Difference[], mayRestart = false): string[] {
  const risks = differences
    .filter(({ path, to }) => isDestructive(path, to))
    .map(({ path, to }) => `With ${formatPath(path.slice(1))} ${to}, Kubernetes may delete its data.`);
  return mayRestart ? [...risks, 'Its operator decides whether pods restart; they are not counted.'] : risks;
}

function claimOf(object: AnyObject): string | undefined {
  const claim = isKind(object, 'PersistentVolume') ? object.spec.claimRef : undefined;
  return claim && `${claim.namespace}/${claim.name}`;
}

function requestsImpact(before: readonly AnyObject[], after: readonly AnyObject[]): Impact['requests'] {
  const total: Record<string, number> = {};
  for (const [workloads, sign] of [
    [before, -1],
    [after, 1],
  ] as const)
    for (const workload of workloads) {
      const spec = podTemplateOf(workload)?.spec;
      addAmounts(total, spec && requestsOf(spec), sign * replicasOf(workload));
    }
  const { cpu = 0, memory = 0 } = total;
  return cpu !== 0 || memory !== 0 ? { cpu: cpu / 1000, memory } : undefined;
}

function volumeImpact(before: AnyObject, after: AnyObject): Impact['volume'] {
  if (!isKind(after, 'PersistentVolume')) return undefined;
  const [was, is] = [before, after].map((volume) => isDestructive(RECLAIM_POLICY, getField(volume, RECLAIM_POLICY)));
  return was === is
    ? undefined
    : { becomes: is ? 'unprotected' : 'protected', bytes: parseQuantity(after.spec.capacity?.storage) ?? 0 };
}
