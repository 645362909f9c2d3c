import type { NonEmpty } from '../../core/base/collections.js';
import { groupBy, unique } from '../../core/base/collections.js';
import type { Problem } from '../../core/base/problems.js';
import { atMost, count, listOf } from '../../core/base/words.js';
import type { ObjectRef } from '../../core/kube/identity.js';
import type { ClusterPlan, FieldChange, Plan, PlannedChange, SyncChange } from '../../core/plan/plan.js';
import { DOWNTIME_RISKS } from '../../engine/plan/impact.js';
import { type Block, bullets, type Section } from './markdown-page.js';
import { code, codeBlock, folded, listItem, message, prose } from './markdown-text.js';
import type { FindingList, Listed } from './wording.js';
import {
  diffLinesOf,
  effectOf,
  effectOfSync,
  groupAlike,
  nameIn,
  quotingOnce,
  remarksOn,
  restartsIn,
  SYNC_TITLE,
  stageLine,
  withRemedy,
} from './wording.js';

const MAX_NAMED_INLINE = 5;
const MAX_NAMED_FOLDED = 30;

export type InCluster<T> = T & { readonly cluster?: string };

/** The entries of all clusters. Each names its cluster if there are several. */
export function acrossClusters<T>({ clusters }: Plan, pick: (cluster: ClusterPlan) => readonly T[]): InCluster<T>[] {
  return clusters.flatMap((cluster) =>
    pick(cluster).map((entry) => ({ ...entry, cluster: clusters.length > 1 ? cluster.name : undefined })),
  );
}

export function clustersOf({ clusters }: Plan): string {
  return clusters.length > 3 ? count(clusters.length, 'cluster') : listOf(clusters.map(({ name }) => code(name)));
}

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
  return { title, blocks: quotingOnce(groupAlike(listed, (entry) => [entry.message, entry.policy])).map(entryBlock) };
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

export function waveSection(plan: Plan, title: string, isShown = (_: { isStuck: boolean }) => true): Section {
  const inFlight = acrossClusters(plan, (cluster) => cluster.wave?.inFlight ?? []).filter(isShown);
  return bullets(
    title,
    inFlight.map((entry) => `${namesOf([entry])}: ${entry.isStuck ? '**stuck**, ' : ''}${prose(entry.message)}`),
  );
}

export function problemsSection(title: string, problems: readonly Problem[]): Section {
  return bullets(
    title,
    problems.map((problem) => `${code(problem.where)}: ${message(problem.message)}`),
  );
}

/** What merging the plan's output does. */
export function effectSections(plan: Plan): Section[] {
  const changes = acrossClusters(plan, (cluster) => cluster.changes);
  const syncChanges = acrossClusters(plan, (cluster) => cluster.syncChanges);
  const generalRisks = acrossClusters(plan, (cluster) => cluster.risks.map((risk) => ({ risk }))).map(
    ({ cluster, risk }) => ({
      text: `- ⚠️ ${cluster ? `${code(cluster)}: ` : ''}${prose(risk)}`,
      items: 1,
    }),
  );
  return [
    {
      title: 'Risks',
      isTight: true,
      isVital: true,
      blocks: [...riskBlocks([...changes, ...syncChanges]), ...generalRisks],
    },
    {
      title: 'Changes',
      blocks: groupAlike(changes, (change) => [change.object.kind, change.route, change.status, remarksOn(change)])
        .sort(byWeight)
        .map(changeBlock),
    },
    {
      title: SYNC_TITLE,
      blocks: [
        ...acrossClusters(plan, (cluster) => cluster.syncNotes.map((note) => ({ note }))).map(({ cluster, note }) => ({
          text: listItem([`${cluster ? `${code(cluster)}: ` : ''}${prose(note)}`]),
          items: 1,
        })),
        ...syncChanges.map(syncBlock),
      ],
    },
    listSection(plan, 'Withdrawn', 'withdrawn'),
  ];
}

const byWeight = (a: PlannedChange[], b: PlannedChange[]) => restartsIn(b) - restartsIn(a);

export function namesOf(
  group: readonly InCluster<{ object: ObjectRef; claim?: string }>[],
  most = MAX_NAMED_INLINE,
): string {
  const names = group.slice(0, most).map(({ cluster, object, claim }) => code(nameIn(cluster, object, claim)));
  return listOf(group.length > names.length ? [...names, `${group.length - names.length} more`] : names);
}

/** Lost data comes first, then databases that go down, then other workloads that do. */
function gravityOf(risk: string, { downtime }: PlannedChange | SyncChange): number {
  if (risk.includes('delete')) return 3;
  if (!Object.values(DOWNTIME_RISKS).includes(risk)) return 0;
  return downtime === 'database' ? 2 : 1;
}

function riskBlocks(changes: readonly InCluster<PlannedChange | SyncChange>[]): Block[] {
  const risks = changes.flatMap((change) =>
    change.risks.map((risk) => ({ risk, change, gravity: gravityOf(risk, change) })),
  );
  return [...groupBy(risks, ({ risk, gravity }) => `${gravity} ${risk}`).values()]
    .sort(([a], [b]) => b.gravity - a.gravity)
    .flatMap((group) => {
      const [{ risk, gravity }] = group;
      const objects = group.map(({ change }) => change);
      if (gravity === 0) return { text: `- ⚠️ ${namesOf(objects)}: ${prose(risk)}`, items: group.length };
      // Name every object that may lose data or go down. Short lines let as many fit as the budget allows.
      return Array.from({ length: Math.ceil(objects.length / MAX_NAMED_FOLDED) }, (_, i) => {
        const line = objects.slice(i * MAX_NAMED_FOLDED, (i + 1) * MAX_NAMED_FOLDED);
        return { text: `- ⚠️ ${namesOf(line, MAX_NAMED_FOLDED)}: ${prose(risk)}`, items: line.length };
      });
    });
}

function diffOf(fields: readonly FieldChange[]): string {
  return codeBlock(
    'diff',
    fields.flatMap((field) => [`  ${field.path}`, ...diffLinesOf(field).map(({ sign, text }) => `${sign}   ${text}`)]),
  );
}

function changeBlock(group: NonEmpty<InCluster<PlannedChange>>): Block {
  const [first] = group;
  const policies = unique(first.fields.flatMap(({ policies }) => policies)).slice(0, MAX_NAMED_FOLDED);
  const subject = group.length === 1 ? namesOf(group) : `**${prose(count(group.length, first.object.kind))}**`;
  const quiet = first.mayRestart ? 'may restart pods' : 'restarts nothing';
  const effect = restartsIn(group) > 0 ? `restarts ${count(restartsIn(group), 'pod')}` : quiet;
  const named = group.map((change) => `- ${namesOf([change])}: ${prose(effectOf(change))}`);
  const objects =
    group.length === 1 ? [] : [atMost(MAX_NAMED_FOLDED, named, (more) => `- and ${more} more`).join('\n')];
  const file = group.length === 1 && first.file ? [`Edits ${code(first.file)}.`] : [];
  const remarks = [...file, ...remarksOn(first).slice(0, MAX_NAMED_INLINE).map(prose)];
  const parts = [
    `${subject}: ${effect} (${first.route}${first.status === 'new' ? '' : `, ${first.status}`}; ${policies.map(code).join(', ')})`,
    ...(remarks.length > 0 ? [remarks.join(' ')] : []),
    folded(objects.length > 0 ? 'Diff and objects' : 'Diff', [diffOf(first.fields), ...objects].join('\n\n')),
  ];
  return { text: listItem(parts), items: group.length };
}

function syncBlock(change: InCluster<SyncChange>): Block {
  const diff = change.fields.length > 0 ? [folded('Diff', diffOf(change.fields))] : [];
  return { text: listItem([`${namesOf([change])}: ${prose(effectOfSync(change))}`, ...diff]), items: 1 };
}

function entryBlock(group: NonEmpty<InCluster<Listed>>): Block {
  const [{ policy, fields = [], message: text }] = group;
  const files = group.flatMap(({ file }) => file ?? []);
  const leaving = files.length > 0 ? [folded('The files', files.map((file) => `- ${code(file)}`).join('\n'))] : [];
  const diff = fields.length > 0 ? [folded('What the policy wants', diffOf(fields))] : [];
  return {
    text: listItem([`${namesOf(group)} (${code(policy)}): ${message(text)}`, ...diff, ...leaving]),
    items: group.length,
  };
}
