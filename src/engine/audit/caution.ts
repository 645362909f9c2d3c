import { votingOf } from '../../core/kube/databases.js';
import type { AuditCheck, AuditedWorkload } from '../../policy/define/check.js';

/** What has to be done before a finding's own step, and whether that rules out the check's remedy. */
export interface Caution {
  readonly first: string;
  readonly isByHand: boolean;
}

export function cautionFor(check: AuditCheck, workload: AuditedWorkload): Caution | undefined {
  const ofData = dataCautionFor(check, workload);
  if (ofData || !takesPodsAway(check)) return ofData;
  if (mayNeedBothMembers(workload))
    return {
      first: 'Add a third member first, since two that vote have no majority while one is away.',
      isByHand: true,
    };
  if (!check.remedy?.restarts || isFullyReady(workload)) return undefined;
  return { first: 'Get all its pods ready first, since a restart takes one more away.', isByHand: true };
}

/** When the check's remedy takes a database down: with its own restart, or with each drain that it lets through. */
export function downtimeFor(check: AuditCheck, workload: AuditedWorkload): 'restart' | 'drain' | undefined {
  const { isDatabase, replicas, replicated } = workload;
  if (!isDatabase || !takesPodsAway(check)) return undefined;
  if (!check.remedy?.restarts) return replicas === 1 ? 'drain' : undefined;
  const isAtOnce = replicated?.kind === 'Deployment' && replicated.spec.strategy?.type === 'Recreate';
  return replicas === 1 || isAtOnce ? 'restart' : undefined;
}

function takesPodsAway({ movesPods, remedy }: AuditCheck): boolean {
  return Boolean(movesPods || remedy?.restarts);
}

function mayNeedBothMembers({ replicas, needsMajority, isOperated, isDatabase, spec }: AuditedWorkload): boolean {
  return replicas === 2 && (needsMajority || (isDatabase && !isOperated && votingOf(spec) !== undefined));
}

function isFullyReady({ pods, replicated, replicas = pods.length }: AuditedWorkload): boolean {
  // An export may have the workload without its pods.
  const ready = pods.length > 0 ? pods.filter(({ isReady }) => isReady).length : replicated?.status?.readyReplicas;
  return (ready ?? 0) >= replicas;
}

/**
 * Nearly every step on a workload restarts its pods. So where a restart loses data, the step of every check that is not
 * about data gets a warning, and no check has to remember to ask for one.
 */
function dataCautionFor(check: AuditCheck, workload: AuditedWorkload): Caution | undefined {
  if (check.harm === 'loses-data') return undefined;
  const [loss, doubt] = [workload.dataLoss(), workload.dataDoubt];
  if (loss && loss.reason !== 'data-on-node') {
    const first = 'Move its data first, since a restart or an eviction erases it (fleeting-data).';
    return { first, isByHand: takesPodsAway(check) };
  }
  if (doubt) return { first: `${doubt.cause} ${doubt.fix}`, isByHand: takesPodsAway(check) };
  const first = 'Move its data first, since that cannot follow a pod to another node (fleeting-data).';
  return loss && check.movesPods ? { first, isByHand: true } : undefined;
}
