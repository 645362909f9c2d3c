import type { AuditedWorkload, AuditHarm } from '../api.js';

/** The worst loss of a node or a zone that strands a pod of the workload for one of these reasons. */
export function worstStranding(
  workload: AuditedWorkload,
  of: 'node' | 'zone',
  reasons: readonly string[],
): { cause: string; fix: string; harm: AuditHarm } | undefined {
  const worstFirst = workload.outages(of).toSorted((a, b) => Number(b.isLasting) - Number(a.isLasting));
  for (const { lost, stranded, isLasting } of worstFirst) {
    const trouble = stranded.find(({ reason }) => reasons.includes(reason));
    if (!trouble) continue;
    const cause = `The loss of ${of} ${lost} strands it. ${trouble.cause}`;
    return { cause, fix: trouble.fix, harm: isLasting ? 'goes-down' : 'other' };
  }
  return undefined;
}
