import { count, someNames } from '../../../core/base/words.js';
import type { ClusterRehearsal, Rehearsal } from '../../../rehearsal/result.js';
import type { Style } from '../style.js';
import { type Affected, HINDRANCES, type SharedCause, summaryOf } from './summary.js';

const MOST_CAUSES = 8;
const MOST_NAMES = 2;
const MOST_DATABASES = 4;
const COLOURS = { safe: 'green', disruptive: 'yellow', unsafe: 'red', 'not-evaluated': 'yellow' } as const;

/** About one screen for each cluster, however large it is. */
export function rehearsalAsText(rehearsal: Rehearsal, style: Style): string {
  const blocks = rehearsal.clusters.flatMap((cluster) => blocksOf(cluster, rehearsal, style));
  return blocks.flatMap((lines) => (lines.length > 0 ? `${lines.join('\n')}\n` : [])).join('\n');
}

function blocksOf(cluster: ClusterRehearsal, rehearsal: Rehearsal, style: Style): string[][] {
  const { verdict, subject, totals, databases, causes, spareNodes, hindrances, notes } = summaryOf(cluster, rehearsal);
  const section = (title: string, lines: readonly string[]) =>
    lines.length > 0 ? [style.bold(title), ...lines.map((line) => `  ${line}`)] : [];
  const paint = style[COLOURS[cluster.verdict]];
  return [
    [
      `${style.bold(`${cluster.name}:`)} ${paint(verdict.toUpperCase())} ${style.plain(subject)}`,
      ...totals.map(style.plain),
    ],
    section(
      'Databases',
      databases.map((affected) => affectedLine(affected, MOST_DATABASES, style)),
    ),
    section('Causes', causeLines(causes, style)),
    section('Spare nodes', spareNodes ? [style.plain(spareNodes)] : []),
    section(HINDRANCES, causeLines(hindrances, style)),
    section('Not checked', cluster.unchecked.map(style.yellow)),
    notes.map(style.dim),
  ];
}

function affectedLine({ title, isGrave, effects, see }: Affected, most: number, style: Style): string {
  const names = someNames(
    effects.map(({ name }) => name),
    most,
  );
  return `${(isGrave ? style.red : style.yellow)(`${title}:`)} ${style.plain(names)}${see ? style.dim(` (${see})`) : ''}`;
}

function causeLines(causes: readonly SharedCause[], style: Style): string[] {
  const lines = causes
    .slice(0, MOST_CAUSES)
    .flatMap(({ affected, cause, fix }, i) =>
      [
        ...affected.map((one) => affectedLine(one, MOST_NAMES, style)),
        style.plain(cause),
        `${style.bold('Fix:')} ${style.plain(fix)}`,
      ].map((line, place) => `${place === 0 ? `${i + 1}.` : '  '} ${line}`),
    );
  const more = causes.length - MOST_CAUSES;
  return more > 0 ? [...lines, `And ${count(more, 'more cause')}; --format html or json has all.`] : lines;
}
