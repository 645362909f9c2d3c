import type { NonEmpty } from '../../core/base/collections.js';
import { groupBy, unique } from '../../core/base/collections.js';
import type { Problem } from '../../core/base/problems.js';
import type { Plan, Wave } from '../../core/plan/plan.js';
import { diffOf, exactChanges } from './markdown-changes.js';
import type { AboutObject, InCluster } from './markdown-names.js';
import { acrossClusters, allNames, areTooMany, byText, foldedAbout, namesOf } from './markdown-names.js';
import { type Block, bullets, type Section } from './markdown-page.js';
import { code, folded, listItem, message, prose } from './markdown-text.js';
import type { FindingList, Listed } from './wording.js';
import { quotingOnce, stageLine, withRemedy } from './wording.js';

type Entry = AboutObject & Pick<Listed, 'fields' | 'file'>;
type Saying = Entry & Pick<Listed, 'policy' | 'message'>;

export function failedSection({ failed }: Plan): Section {
  return bullets(
    'Clusters that failed',
    failed.map((name) => `${code(name)} could not be planned, and its output is as it was. The job's log says why.`),
  );
}

export function stagesSection({ rollouts }: Plan): Section {
  return bullets(
    'Stages',
    rollouts.map(({ policy, stages }) =>
      [code(policy), ...stages.map((stage) => `- ${prose(stageLine(stage))}`)].join('\n'),
    ),
  );
}

export function stepsSection({ clusters }: Plan): Section {
  return { ...bullets('To do', unique(clusters.flatMap(({ steps }) => steps)).map(message)), isTight: false };
}

export function listSection(plan: Plan, title: string, list: FindingList): Section {
  const listed = acrossClusters<Listed>(plan, (cluster) => cluster[list]);
  return { title, blocks: quotingOnce(bySaying(listed)).map(sayingBlock) };
}

/** One list item for each policy and what is said of its objects. */
export function piecesBlocks<T extends Omit<Saying, 'message'>>(
  pieces: readonly T[],
  textOf: (piece: T) => string,
): Block[] {
  return bySaying(pieces.map((piece) => ({ ...piece, message: textOf(piece) }))).map(sayingBlock);
}

function bySaying<T extends Saying>(entries: readonly T[]): NonEmpty<T>[] {
  return [...groupBy(entries, (entry) => JSON.stringify([entry.policy, entry.message])).values()];
}

function sayingBlock(group: NonEmpty<Saying>): Block {
  const [first] = group;
  return entriesBlock(group, ` (${code(first.policy)}): ${message(first.message)}`, 'What the policy wants');
}

export function notEvaluatedSection(plan: Plan): Section {
  return bullets('Not evaluated', gapLines(plan, 'notEvaluated', withRemedy));
}

export function partlyEvaluatedSection(plan: Plan): Section {
  return bullets(
    'Partly evaluated',
    gapLines(plan, 'partlyEvaluated', (text) => `${text}.`),
  );
}

function gapLines(plan: Plan, list: 'notEvaluated' | 'partlyEvaluated', finish: (message: string) => string): string[] {
  return acrossClusters(plan, (cluster) => cluster[list]).map(
    (gap) => `${code(gap.policy)}${gap.cluster ? ` in ${code(gap.cluster)}` : ''}: ${prose(finish(gap.message))}`,
  );
}

export function waveSection(title: string, inFlight: readonly InCluster<Wave['inFlight'][number]>[]): Section {
  return {
    title,
    isTight: true,
    blocks: byText(inFlight, (entry) => [`${entry.isStuck ? 'stuck, ' : ''}${entry.message}`]),
  };
}

export function problemsSection(title: string, problems: readonly Problem[]): Section {
  return bullets(
    title,
    problems.map((problem) => `${code(problem.where)}: ${message(problem.message)}`),
  );
}

/** A list item about some objects. Their fields, their files or all their names are folded under it. */
export function entriesBlock(group: NonEmpty<Entry>, text: string, aboutFields: string): Block {
  const line = namesOf(group) + text;
  const detail = detailOf(group, aboutFields);
  return { text: listItem(detail ? [line, detail] : [line]), brief: listItem([line]), items: group.length };
}

function detailOf(group: NonEmpty<Entry>, aboutFields: string): string | undefined {
  const [{ fields = [], file }] = group;
  if (file) return foldedAbout(group, 'The files', (some) => some.map((entry) => `- ${code(entry.file ?? '')}`));
  if (!group.some((entry) => entry.fields?.length))
    return areTooMany(group) ? foldedAbout(group, 'Their names', allNames) : undefined;
  if (group.length === 1) return folded(aboutFields, diffOf(fields));
  return foldedAbout(group, aboutFields, (some) => exactChanges(some).map(({ text }) => text));
}
