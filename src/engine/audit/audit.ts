import { uniqueBy } from '../../core/base/collections.js';
import { refOf } from '../../core/kube/identity.js';
import { AUDIT_HARMS } from '../../policy/define/check.js';
import { inspect, keyOf, type Reported, rootCausesAmong } from './inspect.js';
import { type Audited, creditingSaved, recommend } from './recommend.js';
import type { ClusterAudit } from './result.js';

/** What the checks find in one cluster, and the policies that are shown to fix it. */
export function auditCluster(audited: Audited): ClusterAudit {
  const inspection = inspect(audited.store, audited);
  const { reported, workloads, unseen, skipped } = inspection;
  const causes = rootCausesAmong([...reported.values()]);
  const open = creditingSaved(
    causes.filter(({ isExcepted }) => !isExcepted),
    inspection,
    audited,
  );
  const { recommended, policies } = recommend(open, inspection, audited);
  // Several subjects may lead to one object, as claims do to their class.
  const once = (all: readonly Reported[]) => uniqueBy(all, ({ check, object }) => keyOf(check.name, object));
  const findings = once(open).map((finding) => {
    const { check, harm, object, cause, fix } = finding;
    const policy = policies.get(finding);
    return {
      check: check.name,
      title: check.title,
      harm,
      object: refOf(object),
      cause,
      fix,
      ...(policy && { policy }),
    };
  });
  return {
    name: audited.store.name,
    findings: findings.sort((a, b) => AUDIT_HARMS.indexOf(a.harm) - AUDIT_HARMS.indexOf(b.harm)),
    excepted: once(causes).length - findings.length,
    workloads,
    recommended,
    unseen,
    skipped: skipped.map(({ name, harm }) => ({ check: name, harm })),
  };
}
