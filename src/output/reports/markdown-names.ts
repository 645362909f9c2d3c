import { groupBy, indexBy, unique } from '../../core/base/collections.js';
import { count, listOf, someNames } from '../../core/base/words.js';
import type { ObjectRef } from '../../core/kube/identity.js';
import type { ClusterPlan, Plan } from '../../core/plan/plan.js';
import type { Block } from './markdown-page.js';
import { code, folded, listItem, message, prose } from './markdown-text.js';
import { nameIn } from './wording.js';

const MAX_INLINE = 5;
const MAX_IN_A_LINE = 30;
const MAX_FOLDED = 100;
const MAX_CLUSTERS = 3;

export type InCluster<T> = T & { readonly cluster?: string };

/** Anything that is about one object. */
export type AboutObject = InCluster<{ readonly object: ObjectRef; readonly claim?: string }>;

/** The entries of all clusters. Each names its cluster if there are several. */
export function acrossClusters<T>({ clusters }: Plan, pick: (cluster: ClusterPlan) => readonly T[]): InCluster<T>[] {
  return clusters.flatMap((cluster) =>
    pick(cluster).map((entry) => ({ ...entry, cluster: clusters.length > 1 ? cluster.name : undefined })),
  );
}

/** The sentences of all clusters, each after its cluster's name if there are several. */
export function sentencesOf(plan: Plan, pick: (cluster: ClusterPlan) => readonly string[]): string[] {
  const all = acrossClusters(plan, (cluster) => pick(cluster).map((text) => ({ text })));
  return [...groupBy(all, ({ text }) => text)].map(([text, group]) => {
    const clusters = group.flatMap(({ cluster }) => cluster ?? []);
    return `${clusters.length > 0 ? `${someNames(clusters, MAX_CLUSTERS, code)}: ` : ''}${prose(text)}`;
  });
}

export function clustersOf({ clusters }: Plan): string {
  if (clusters.length > MAX_CLUSTERS) return count(clusters.length, 'cluster');
  return listOf(clusters.map(({ name }) => code(name)));
}

/** The first few objects, and how many more there are. */
export function namesOf(group: readonly AboutObject[], most = MAX_INLINE): string {
  const names = group.map(({ cluster, object, claim }) => nameIn(cluster, object, claim));
  return someNames(unique(names), most, code);
}

/** Whether `namesOf` leaves some out. */
export function areTooMany(group: readonly AboutObject[], most = MAX_INLINE): boolean {
  return group.length > most + 1;
}

/** List items that name every object. They are short, so that as many fit as the page has room for. */
export function namingAll(group: readonly AboutObject[], line: (names: string) => string): Block[] {
  return Array.from({ length: Math.ceil(group.length / MAX_IN_A_LINE) }, (_, i) => {
    const some = group.slice(i * MAX_IN_A_LINE, (i + 1) * MAX_IN_A_LINE);
    return { text: `- ${line(namesOf(some, MAX_IN_A_LINE))}`, items: some.length };
  });
}

/** One list item for each text, with the objects that it is said of. */
export function byText<T extends AboutObject>(
  entries: readonly T[],
  textsOf: (entry: T) => readonly string[],
): Block[] {
  return [...indexBy(entries, textsOf)].map(([text, group]) => {
    const items = group.length;
    if (!areTooMany(group)) return { text: listItem([`${namesOf(group)}: ${message(text)}`]), items };
    const line = `**${count(items, 'object')}**: ${message(text)}`;
    return { text: listItem([line, foldedAbout(group, 'Their names', allNames)]), brief: listItem([line]), items };
  });
}

export function allNames(group: readonly AboutObject[]): string[] {
  return namingAll(group, (names) => names).map(({ text }) => text);
}

/** A collapsed list about a group's objects, or about the first of very many. */
export function foldedAbout<T>(
  group: readonly T[],
  summary: string,
  linesOf: (some: readonly T[]) => string[],
): string {
  const more = group.length > MAX_FOLDED ? [`- and ${group.length - MAX_FOLDED} more`] : [];
  return folded(summary, [...linesOf(group.slice(0, MAX_FOLDED)), ...more].join('\n'));
}
