import { someNames } from '../../../core/base/words.js';
import type { Audit, ClusterAudit } from '../../../engine/audit/result.js';
import { code, listItem, prose } from '../markdown-text.js';
import { type FindingGroup, summarize } from './summary.js';

const MOST_NAMES = 5;

/** For a ticket, or a CI job's summary. */
export function auditAsMarkdown({ clusters, failed }: Audit): string {
  const errors = failed.map((name) => `## ${code(name)}: Not evaluated, because of an error`);
  return `${[...errors, ...clusters.flatMap(blocksOf)].join('\n\n')}\n`;
}

function blocksOf(cluster: ClusterAudit): string[] {
  const { verdict, totals, sections, unseen, policies } = summarize(cluster);
  return [
    `## ${code(cluster.name)}: ${verdict}`,
    ...totals.map(prose),
    ...(unseen ? [`> ${prose(unseen)}`] : []),
    ...sections.flatMap(({ heading, groups }) => [`### ${heading}`, groups.map(itemOf).join('\n')]),
    ...(policies.length > 0 ? ['### Policies', policies.map((line) => listItem([prose(line)])).join('\n')] : []),
  ];
}

function itemOf({ check, title, findings, cause, fix }: FindingGroup): string {
  const names = findings.map(({ id }) => id);
  const lines = [`**${prose(title)}** (${code(check)})`, someNames(names, MOST_NAMES, code), prose(cause)];
  return listItem([[...lines, `**Fix:** ${prose(fix)}`].join('\\\n')]);
}
