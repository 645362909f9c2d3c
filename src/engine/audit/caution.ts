import type { AuditCheck, AuditedWorkload } from '../../policy/define/check.js';

/** What has to be done before a finding's own step, and whether that rules out the check's remedy. */
export interface Caution {
  readonly first: string;
  readonly isByHand: boolean;
}

export function cautionFor(check: AuditCheck, workload: AuditedWorkload): Caution | undefined {
  const ofData = dataCautionFor(check, workload);
  if (ofData || !check.remedy?.restarts || isFullyReady(workload)) return ofData;
  return { first: 'Get all its pods ready first, since a restart takes one more away.', isByHand: true };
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
  const loss = check.harm === 'loses-data' ? undefined : workload.dataLoss();
  if (!loss) return undefined;
  if (loss.reason !== 'data-on-node') {
    const first = 'Move its data first, since a restart or an eviction erases it (fleeting-data).';
    return { first, isByHand: Boolean(check.movesPods || check.remedy?.restarts) };
  }
  const first = 'Move its data first, since that cannot follow a pod to another node (fleeting-data).';
  return check.movesPods ? { first, isByHand: true } : undefined;
}
