import { uniqueBy } from '../../../core/base/collections.js';
import { idOf } from '../../../core/kube/identity.js';
import type { Audit } from '../../../engine/audit/result.js';
import { toSarif } from '../sarif.js';
import { unseenOf } from './summary.js';

const LEVELS = { 'loses-data': 'error', 'goes-down': 'warning', 'blocks-maintenance': 'warning', other: 'note' };

export function auditAsSarif({ clusters, failed }: Audit, version: string): string {
  const results = clusters.flatMap(({ name, findings }) =>
    findings.map(({ check, title, harm, object, cause, fix, policy }) => ({
      ruleId: check,
      title,
      level: LEVELS[harm],
      cluster: name,
      subject: idOf(object),
      outcome: 'finding',
      message: `${cause} ${policy ? `The policy ${policy} fixes it; trueup audit --write saves that.` : fix}`,
    })),
  );
  const rules = uniqueBy(results, ({ ruleId }) => ruleId).map(({ ruleId, title }) => ({ id: ruleId, text: title }));
  const notes = [
    ...failed.map((name) => `Cluster ${name} could not be audited.`),
    ...clusters.flatMap((cluster) => (unseenOf(cluster) ? `${cluster.name}: ${unseenOf(cluster)}` : [])),
  ];
  return toSarif({ rules, results, notes, hasFailed: failed.length > 0 }, version);
}
