import { count, someNames } from '../../../core/base/words.js';
import type { ClusterRehearsal, Rehearsal } from '../../../rehearsal/result.js';
import { code, listItem, prose } from '../markdown-text.js';
import { type Affected, HINDRANCES, type SharedCause, summaryOf } from './summary.js';

const MOST_CAUSES = 20;
const MOST_NAMES = 5;
const MOST_DATABASES = 20;

/** For a ticket, a pull request or a CI job's summary. */
export function rehearsalAsMarkdown(rehearsal: Rehearsal): string {
  const failed = rehearsal.failed.map((name) => `## ${code(name)}: Not evaluated, because of an error`);
  return `${[...failed, ...rehearsal.clusters.flatMap((cluster) => blocksOf(cluster, rehearsal))].join('\n\n')}\n`;
}

function blocksOf(cluster: ClusterRehearsal, rehearsal: Rehearsal): string[] {
  const { verdict, subject, totals, databases, causes, spareNodes, hindrances, notes } = summaryOf(cluster, rehearsal);
  const section = (title: string, lines: readonly string[]) =>
    lines.length > 0 ? [`### ${title}`, lines.join('\n')] : [];
  return [
    `## ${code(cluster.name)}: ${verdict} ${prose(subject)}`,
    ...totals.map(prose),
    ...section(
      'Databases',
      databases.map((affected) => listItem([affectedLine(affected, MOST_DATABASES)])),
    ),
    ...section('Causes', causeLines(causes)),
    ...section('Spare nodes', spareNodes ? [prose(spareNodes)] : []),
    ...section(HINDRANCES, causeLines(hindrances)),
    ...section(
      'Not checked',
      cluster.unchecked.map((gap) => listItem([prose(gap)])),
    ),
    ...notes.map((note) => `> ${prose(note)}`),
  ];
}

function affectedLine({ title, effects, see }: Affected, most: number): string {
  const names = effects.map(({ name }) => name);
  return `**${title}:** ${someNames(names, most, code)}${see ? ` (${see})` : ''}`;
}

function causeLines(causes: readonly SharedCause[]): string[] {
  const items = causes.slice(0, MOST_CAUSES).map(({ affected, cause, fix }, i) => {
    const lines = [...affected.map((one) => affectedLine(one, MOST_NAMES)), prose(cause), `**Fix:** ${prose(fix)}`];
    return `${i + 1}. ${lines.join('\\\n    ')}`;
  });
  const more = causes.length - MOST_CAUSES;
  return more > 0 ? [...items, '', `And ${count(more, 'more cause')}; \`--format html\` or \`json\` has all.`] : items;
}
