import type { NonEmpty } from '../../core/base/collections.js';
import { groupBy, sumOf, unique } from '../../core/base/collections.js';
import { atMost, count, listOf } from '../../core/base/words.js';
import type { ObjectRef } from '../../core/kube/identity.js';
import type { ClusterPlan, FieldChange, Plan, PlannedChange, SyncChange } from '../../core/plan/plan.js';
import { DOWNTIME_RISKS } from '../../engine/plan/impact.js';
import { code, codeBlock, folded, listItem, message, prose } from './markdown-text.js';
import type { FindingList, Listed } from './wording.js';
import {
  diffLinesOf,
  effectOf,
  effectOfSync,
  groupAlike,
  nameIn,
  pendingNote,
  quotingOnce,
  remarksOn,
  restartsIn,
  SYNC_TITLE,
  stageLine,
  totalsOf,
  withRemedy,
} from './wording.js';

/**
 * GitHub allows 65,536 characters in a body. This budget is in bytes, and leaves room for headings and a CI job's
 * lines.
 */
const BUDGET = 60_000;
const VITAL_BUDGET = 48_000;
const MAX_NAMED_INLINE = 5;
const MAX_NAMED_FOLDED = 30;

interface Block {
  readonly text: string;
  /** How many objects or other items the text covers, to count what is left out for length. */
  readonly items: number;
}

interface Section {
  readonly title: string;
  readonly blocks: readonly Block[];
  readonly isList?: boolean;
  /** The section gets its room before all others, so it is the last to be cut. */
  readonly isVital?: boolean;
}

type InCluster<T> = T & { readonly cluster?: string };

/** A pull request's body: totals and risks first, and within GitHub's limit however large the fleet. */
export function planAsMarkdown(plan: Plan): string {
  const sections = sectionsOf(plan).filter(({ blocks }) => blocks.length > 0);
  const sizeOf = ({ blocks }: Section) => sumOf(blocks, bytesOf);
  const rendered = new Map<Section, string>();
  let left = BUDGET;
  // Each section gets an equal share of the room. The smallest go first, so that larger ones get what those leave.
  const rank = (section: Section) => (section.isVital ? -1 : sizeOf(section));
  for (const section of sections.toSorted((a, b) => rank(a) - rank(b))) {
    const text = render(section, section.isVital ? VITAL_BUDGET : left / (sections.length - rendered.size));
    rendered.set(section, text);
    left -= Buffer.byteLength(text);
  }
  const names = plan.clusters.map(({ name }) => name);
  const title = names.length > 3 ? count(names.length, 'cluster') : listOf(names.map(code));
  const pending = pendingNote(plan.clusters.flatMap(({ changes }) => changes));
  const head = [
    `## trueup plan for ${title}`,
    `**${totalsOf(plan.clusters).join(' · ')}**`,
    ...(pending ? [pending] : []),
  ];
  return `${[...head, ...sections.map((section) => rendered.get(section))].join('\n\n')}\n`;
}

/** With the blank line that follows it. */
function bytesOf({ text }: Block): number {
  return Buffer.byteLength(text) + 2;
}

function render({ title, blocks, isList }: Section, budget: number): string {
  const shown: string[] = [];
  let [size, omitted] = [0, 0];
  for (const block of blocks) {
    const length = bytesOf(block);
    if (size + length > budget) omitted += block.items;
    else {
      shown.push(block.text);
      size += length;
    }
  }
  const note = omitted > 0 ? `\n\n_Left out for length: ${omitted} more. \`trueup plan\` lists them all._` : '';
  return `### ${title}\n\n${shown.join(isList ? '\n' : '\n\n')}${note}`;
}

function sectionsOf({ clusters, warnings, failed, rollouts }: Plan): Section[] {
  const all = <T>(pick: (cluster: ClusterPlan) => readonly T[]): InCluster<T>[] =>
    clusters.flatMap((cluster) =>
      pick(cluster).map((entry) => ({ ...entry, cluster: clusters.length > 1 ? cluster.name : undefined })),
    );
  const bullets = (title: string, texts: readonly string[]) => ({
    title,
    isList: true,
    blocks: texts.map((text) => ({ text: `- ${text}`, items: 1 })),
  });
  const entries = (title: string, list: FindingList) => {
    const listed = all<Listed>((cluster) => cluster[list]);
    return { title, blocks: quotingOnce(groupAlike(listed, (entry) => [entry.message, entry.policy])).map(entryBlock) };
  };
  const gaps = (list: 'notEvaluated' | 'partlyEvaluated', finish: (message: string) => string) =>
    all((cluster) => cluster[list]).map(
      (gap) => `${code(gap.policy)}${gap.cluster ? ` in ${code(gap.cluster)}` : ''}: ${prose(finish(gap.message))}`,
    );
  const changes = all((cluster) => cluster.changes);
  const syncChanges = all((cluster) => cluster.syncChanges);
  const generalRisks = all((cluster) => cluster.risks.map((risk) => ({ risk }))).map(({ cluster, risk }) => ({
    text: `- ⚠️ ${cluster ? `${code(cluster)}: ` : ''}${prose(risk)}`,
    items: 1,
  }));
  const inFlight = all((cluster) => cluster.wave?.inFlight ?? []);

  return [
    bullets(
      'Clusters that failed',
      failed.map((name) => `${code(name)} could not be planned, and its output is as it was. The job's log says why.`),
    ),
    {
      title: 'Risks',
      isList: true,
      isVital: true,
      blocks: [...riskBlocks([...changes, ...syncChanges]), ...generalRisks],
    },
    bullets(
      'Stages',
      rollouts.map(({ policy, stages }) =>
        [code(policy), ...stages.map((stage) => `  - ${prose(stageLine(stage))}`)].join('\n'),
      ),
    ),
    entries('Withdrawn', 'withdrawn'),
    {
      title: 'To do',
      blocks: unique(clusters.flatMap(({ steps }) => steps)).map((step) => ({ text: message(step), items: 1 })),
    },
    bullets('Not evaluated', gaps('notEvaluated', withRemedy)),
    {
      title: 'Changes',
      blocks: groupAlike(changes, (change) => [change.object.kind, change.route, change.status, remarksOn(change)])
        .sort(byWeight)
        .map(changeBlock),
    },
    {
      title: SYNC_TITLE,
      blocks: [
        ...all((cluster) => cluster.syncNotes.map((note) => ({ note }))).map(({ cluster, note }) => ({
          text: listItem([`${cluster ? `${code(cluster)}: ` : ''}${prose(note)}`]),
          items: 1,
        })),
        ...syncChanges.map(syncBlock),
      ],
    },
    entries('Held', 'held'),
    entries('Waiting', 'waiting'),
    bullets(
      'In the wave',
      inFlight.map((entry) => `${namesOf([entry])}: ${entry.isStuck ? '**stuck**, ' : ''}${prose(entry.message)}`),
    ),
    entries('Excepted', 'excepted'),
    entries('Findings', 'findings'),
    bullets(
      'Partly evaluated',
      gaps('partlyEvaluated', (text) => `${text}.`),
    ),
    bullets(
      'Warnings',
      warnings.map((warning) => `${code(warning.where)}: ${prose(warning.message)}`),
    ),
  ];
}

const byWeight = (a: PlannedChange[], b: PlannedChange[]) => restartsIn(b) - restartsIn(a);

function namesOf(group: readonly InCluster<{ object: ObjectRef; claim?: string }>[], most = MAX_NAMED_INLINE): string {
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
