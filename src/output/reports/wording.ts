import type { NonEmpty } from '../../core/base/collections.js';
import { getOrCreate, groupBy, sumOf } from '../../core/base/collections.js';
import { atMost, count, listOf } from '../../core/base/words.js';
import { idOf, type ObjectRef } from '../../core/kube/identity.js';
import { formatBytes } from '../../core/kube/quantity.js';
import { formatToleration, lacking } from '../../core/kube/tolerations.js';
import type {
  ClusterPlan,
  FieldChange,
  Finding,
  Held,
  PlannedChange,
  PolicyRollout,
  SyncChange,
  Withdrawal,
} from '../../core/plan/plan.js';
import { adoptsObject } from '../../core/plan/routes.js';

export interface DiffLine {
  readonly sign: '-' | '+';
  readonly text: string;
}

/** The lists of a plan in which each item is an object with a message. */
export type FindingList = 'held' | 'waiting' | 'excepted' | 'withdrawn' | 'findings';

/** An item of any of those lists. */
export type Listed = Finding & Partial<Pick<Held, 'fields' | 'reason'> & Pick<Withdrawal, 'file'>>;

export function restartsIn(items: readonly { readonly restarts: number }[]): number {
  return sumOf(items, ({ restarts }) => restarts);
}

/** A field's old and new value as lines of a diff. Of tolerations, only the entries that differ. */
export function diffLinesOf({ path, from, to }: FieldChange): DiffLine[] {
  const show = (value: unknown) => (typeof value === 'string' && value !== '' ? value : JSON.stringify(value));
  const isTolerations =
    path.endsWith('.tolerations') && [from ?? [], to ?? []].every((list) => Array.isArray(list) && list.every(Boolean));
  if (!isTolerations) {
    const lines: DiffLine[] = [
      { sign: '-', text: show(from) },
      { sign: '+', text: show(to) },
    ];
    return lines.filter(({ text }) => text !== undefined);
  }
  const only = (sign: DiffLine['sign'], these: unknown, others: unknown) =>
    lacking(these, others).map((entry) => ({ sign, text: formatToleration(entry) }));
  return [...only('-', from, to), ...only('+', to, from)];
}

export function describeField(field: FieldChange): string {
  return `${field.path}: ${diffLinesOf(field)
    .map(({ sign, text }) => `${sign} ${text}`)
    .join(' ')}`;
}

/** The headline numbers, without those that are zero. */
export function totalsOf(clusters: readonly ClusterPlan[]): string[] {
  const changes = clusters.flatMap((cluster) => cluster.changes);
  const restarts = restartsIn([
    ...changes,
    ...clusters.flatMap(({ withdrawn, syncChanges }) => [...withdrawn, ...syncChanges]),
  ]);
  const volumes = (becomes: string) => {
    const found = changes.flatMap(({ volume }) => (volume?.becomes === becomes ? [volume] : []));
    const size = formatBytes(sumOf(found, ({ bytes }) => bytes));
    return found.length > 0 && `${count(found.length, 'volume')} ${becomes} (${size})`;
  };
  const requests = (resource: 'cpu' | 'memory', format: (amount: number) => string) => {
    const net = Math.round(sumOf(changes, (change) => change.requests?.[resource] ?? 0) * 1000) / 1000;
    return net !== 0 && `${format(Math.abs(net))} ${net < 0 ? 'freed' : 'added'}`;
  };
  const others = (
    list: FindingList | 'notEvaluated' | 'syncChanges',
    label = (amount: number) => `${amount} ${list}`,
  ) => {
    const amount = sumOf(clusters, (cluster) => cluster[list].length);
    return amount > 0 && label(amount);
  };
  const adopted = changes.filter(adoptsObject).length;
  return [
    changes.length > 0 ? count(changes.length, 'change') : 'no changes',
    restarts > 0
      ? count(restarts, 'pod restart')
      : changes.length > 0 && !changes.some(({ mayRestart }) => mayRestart) && 'no restarts',
    volumes('protected'),
    volumes('unprotected'),
    requests('cpu', (cores) => `${cores} CPU`),
    requests('memory', (bytes) => `${formatBytes(bytes)} of memory`),
    adopted > 0 && `${adopted} adopted`,
    others('syncChanges', (amount) => `the sync changes ${count(amount, 'more object')}`),
    others('withdrawn'),
    others('held'),
    others('waiting'),
    others('excepted'),
    others('findings', (amount) => count(amount, 'finding')),
    others('notEvaluated', (amount) => `${count(amount, 'policy')} not evaluated`),
  ].filter((total) => total !== false);
}

const ABOUT_STATUS = {
  new: [],
  pending: [],
  refused: [
    'The object has changed since this was reviewed, so its last manifest is refused. This one is for the object as it is now.',
  ],
  undone: ['This was applied, and someone has undone it. Merging this applies it again, so find out why first.'],
};
const MAX_NODES = 5;

/** What else a reviewer should know of a change. */
export function remarksOn({ status, route, notes, admitsNodes = [] }: PlannedChange): string[] {
  const nodes = atMost(MAX_NODES, admitsNodes, (more) => `${more} more`);
  return [
    ...notes,
    ...(nodes.length > 0 ? [`Newly admits ${count(admitsNodes.length, 'tainted node')}: ${listOf(nodes)}.`] : []),
    ...(adoptsObject({ route })
      ? ['Adopted: Git now owns every field that its manifest names. Stop using kubectl apply on it.']
      : []),
    ...ABOUT_STATUS[status],
  ];
}

export function pendingNote(changes: readonly PlannedChange[]): string | undefined {
  const pending = changes.filter(({ status }) => status === 'pending').length;
  if (pending === 0) return undefined;
  return `${pending} pending: already in the output, but not in the state. If that is merged and the state is fresh, look at the sync.`;
}

export function effectOf({ route, restarts, volume, status, file }: PlannedChange): string {
  const effects = [
    route,
    restarts > 0 && `restarts ${count(restarts, 'pod')}`,
    volume && `${formatBytes(volume.bytes)} ${volume.becomes}`,
    file && `edits ${file}`,
    status !== 'new' && status,
  ];
  return effects.filter(Boolean).join(', ');
}

export const SYNC_TITLE = 'The sync also changes';

export function effectOfSync({ app, fate, restarts }: SyncChange): string {
  return `${fate} by ${app}${restarts > 0 ? `, restarts ${count(restarts, 'pod')}` : ''}`;
}

/** Groups entries that differ only in the object that they are about. */
export function groupAlike<T extends { readonly fields?: readonly FieldChange[] }>(
  entries: readonly T[],
  rest: (entry: T) => unknown,
): NonEmpty<T>[] {
  const looks = (entry: T) =>
    JSON.stringify([rest(entry), entry.fields?.map((field) => [field.path, field.policy, diffLinesOf(field)])]);
  return [...groupBy(entries, looks).values()];
}

const QUOTE = /(?<=\b(helm|kustomize|kubectl)) says: .*/s;

/** Many apps may fail on one chart. What the program says is quoted for the first, and the others refer to that. */
export function quotingOnce<T extends Listed>(groups: readonly NonEmpty<T>[]): NonEmpty<T>[] {
  const firsts = new Map<string, T>();
  return groups.map(([entry, ...rest]) => {
    const quote = QUOTE.exec(entry.message)?.[0];
    const first = quote ? getOrCreate(firsts, quote, () => entry) : entry;
    const message = entry.message.replace(QUOTE, () => ` says the same as for ${idOf(first.object)}.`);
    return [first === entry ? entry : { ...entry, message }, ...rest];
  });
}

export function stageLine({ name, status, workloads, done, waitsFor }: PolicyRollout['stages'][number]): string {
  const standing = status === 'waiting' ? `waits for ${waitsFor}` : [status, waitsFor].filter(Boolean).join('; ');
  return `${name}: ${done} of ${count(workloads, 'workload')}, ${standing}`;
}

/** An object's name for a report. A volume is named by its claim too, since people know it by that. */
export function nameIn(cluster: string | undefined, object: ObjectRef, claim?: string): string {
  const name = claim ? `${claim} on ${idOf(object)}` : idOf(object);
  return cluster ? `${cluster}: ${name}` : name;
}

/** Ends the message of a policy that was not evaluated. If the state lacks a kind, it adds how to get that kind. */
export function withRemedy(message: string): string {
  return message.startsWith('the state') ? `${message}. Export them too, or use trueup snapshot.` : `${message}.`;
}
