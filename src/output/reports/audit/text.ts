import { someNames } from '../../../core/base/words.js';
import type { Audit, ClusterAudit } from '../../../engine/audit/result.js';
import type { Style } from '../style.js';
import { type FindingGroup, summarize } from './summary.js';

const MOST_NAMES = 2;
const COLOURS = { good: 'green', warn: 'yellow', bad: 'red', quiet: 'yellow' } as const;

/** Four lines for each check and fix, however many objects they are about. */
export function auditAsText({ clusters }: Audit, style: Style): string {
  const blocks = clusters.flatMap((cluster) => blocksOf(cluster, style));
  return blocks.flatMap((lines) => (lines.length > 0 ? `${lines.join('\n')}\n` : [])).join('\n');
}

function blocksOf(cluster: ClusterAudit, style: Style): string[][] {
  const { verdict, tone, totals, sections, unseen, policies } = summarize(cluster);
  return [
    [
      `${style.bold(`${cluster.name}:`)} ${style[COLOURS[tone]](verdict)}`,
      ...totals.map(style.plain),
      ...(unseen ? [style.yellow(unseen)] : []),
    ],
    ...sections.map(({ heading, tone, groups }) => [
      style[COLOURS[tone]](heading),
      ...groups.flatMap((group) => linesOf(group, style)),
    ]),
    policies.length > 0 ? [style.bold('Policies'), ...policies.map((line) => `  ${style.plain(line)}`)] : [],
  ];
}

function linesOf({ check, title, findings, cause, fix }: FindingGroup, style: Style): string[] {
  const names = findings.map(({ id }) => id);
  return [
    `  ${style.bold(title)} ${style.dim(`(${check})`)}`,
    `    ${style.plain(someNames(names, MOST_NAMES))}`,
    `    ${style.plain(cause)}`,
    `    ${style.bold('Fix:')} ${style.plain(fix)}`,
  ];
}
