import { groupBy, sumOf, unique } from '../../../core/base/collections.js';
import { count, listOf, plural, someNames } from '../../../core/base/words.js';
import { idOf } from '../../../core/kube/identity.js';
import type { AuditFinding, ClusterAudit } from '../../../engine/audit/result.js';
import type { AuditHarm } from '../../../policy/define/check.js';
import type { Tone } from '../html-page.js';
import { blindSpotsOf } from './blind-spots.js';

const HARMS: Record<AuditHarm, { readonly heading: string; readonly tone: Tone; readonly total: string }> = {
  'loses-data': { heading: 'Can lose data', tone: 'bad', total: 'about data' },
  'goes-down': { heading: 'Goes down', tone: 'bad', total: 'about uptime' },
  'blocks-maintenance': { heading: 'Blocks maintenance', tone: 'warn', total: 'about maintenance' },
  other: { heading: 'Worth a look', tone: 'warn', total: 'other' },
};

/** The findings of one check that have the same harm and the same fix. */
export interface FindingGroup {
  readonly check: string;
  readonly title: string;
  readonly findings: readonly (AuditFinding & { readonly id: string })[];
  /** The first finding's. It starts with that object's name if the others have other causes. */
  readonly cause: string;
  readonly hasOneCause: boolean;
  readonly fix: string;
}

/** What every format says, in the same words. */
export interface AuditSummary {
  readonly verdict: string;
  readonly tone: Tone;
  readonly totals: readonly string[];
  readonly sections: readonly { readonly heading: string; readonly tone: Tone; readonly groups: FindingGroup[] }[];
  readonly unseen?: string;
  readonly policies: readonly string[];
}

export function summarize(cluster: ClusterAudit): AuditSummary {
  const { findings, excepted, workloads, recommended } = cluster;
  const sections = [...groupBy(findings, ({ harm }) => harm)].map(([harm, own]) => ({
    ...HARMS[harm],
    groups: [...groupBy(own, (one) => `${one.check} ${fixOf(one)}`).values()].map(groupOf),
  }));
  const [unseen, { excused }] = [unseenOf(cluster), blindSpotsOf(cluster)];
  const fixed = sumOf(recommended, ({ fixes }) => fixes);
  const amounts = sections.map(({ total, groups }) => `${sumOf(groups, (one) => one.findings.length)} ${total}`);
  const nothing = unseen ? 'No findings in what could be seen' : 'No findings';
  return {
    verdict:
      findings.length === 0
        ? nothing
        : count(findings.length, 'finding') + (fixed > 0 ? `, of which policies can fix ${fixed}` : ''),
    tone: sections[0]?.tone ?? (unseen ? 'quiet' : 'good'),
    totals: [
      [
        findings.length > 0 && `${listOf(amounts)}.`,
        `${count(workloads, 'workload')} checked.`,
        excepted > 0 && `${count(excepted, 'finding')} excepted.`,
      ]
        .filter(Boolean)
        .join(' '),
      ...(excused ? [`Secrets were not listed, as is usual, so ${excused} was skipped.`] : []),
    ],
    sections,
    unseen,
    policies: recommended.map(
      ({ policy, fixes, restarts, warning }) =>
        `${policy.name} fixes ${count(fixes, 'finding')}${restarts > 0 ? `, and restarts ${count(restarts, 'pod')}` : ''}.${warning ? ` ${warning}` : ''}`,
    ),
  };
}

function fixOf({ policy, fix }: AuditFinding): string {
  return policy ? `The policy ${policy}.` : fix;
}

function groupOf(all: readonly [AuditFinding, ...AuditFinding[]]): FindingGroup {
  const [{ check, title, cause, object }] = all;
  const hasOneCause = all.every((one) => one.cause === cause);
  return {
    check,
    title,
    findings: all.map((one) => ({ ...one, id: idOf(one.object) })),
    hasOneCause,
    cause: hasOneCause ? cause : `${object.name}: ${cause}`,
    fix: fixOf(all[0]),
  };
}

export function unseenOf(cluster: ClusterAudit): string | undefined {
  const { unseen, skipped } = blindSpotsOf(cluster);
  if (unseen.length === 0) return undefined;
  const kinds = unique(unseen.map((kind) => plural(kind.split('.')[0] as string)));
  const checks = someNames(
    skipped.map(({ check }) => check),
    3,
  );
  const effect = skipped.length > 0 ? `${checks} could not run` : 'some findings may be missing';
  return `Not all ${listOf(kinds)} could be seen, so ${effect}. ${adviceOn(unseen)}`;
}

/** An export of Secrets would put their data in a file. */
function adviceOn(unseen: readonly string[]): string {
  const advice = 'That takes a live cluster with the right to list them';
  return unseen.includes('Secret') ? `${advice}.` : `${advice}, or an export that has them.`;
}
