import { type Need, need, type State, scopeOf } from '../../cluster/state/state.js';
import { Cluster } from '../../cluster/store/cluster.js';
import { Store } from '../../cluster/store/store.js';
import { unique } from '../../core/base/collections.js';
import type { DeepReadonly } from '../../core/base/json.js';
import { InputError, type Problem } from '../../core/base/problems.js';
import { parseSelector, type Selector, satisfies } from '../../core/kube/selector.js';
import type { StatefulSet } from '../../core/kube/types.js';
import { claimNamesOf } from '../../core/kube/workloads.js';

export interface ClaimSelection {
  /** @default all */
  readonly namespaces?: readonly string[];
  /** Selects claims by their own labels, or by those of the StatefulSet that they belong to. */
  readonly labels?: Selector;
  /** Called if nothing is selected, or if the state covers only some namespaces. */
  onWarning?(warning: Problem): void;
}

export interface Claim {
  readonly namespace: string;
  readonly name: string;
  /** Its `status.phase`, or `Terminating` if it has been deleted and a pod still uses it. */
  readonly phase: string;
  readonly uid?: string;
  readonly volume?: string;
}

export interface SelectedClaims {
  /** Keyed and sorted by `namespace/name`. */
  readonly claims: ReadonlyMap<string, Claim>;
  /** The keys of the claims that the selected StatefulSets should have. Undefined if none of those has claims. */
  readonly implied?: readonly string[];
}

export function claimNeeds({ namespaces }: ClaimSelection): Need[] {
  return [need('PersistentVolumeClaim', namespaces), need('StatefulSet', namespaces, true)];
}

export function selectClaims(
  state: State,
  { namespaces, labels = {} }: ClaimSelection,
  alsoKeys: Iterable<string> = [],
): SelectedClaims {
  const store = new Store('', state);
  const unknown = (namespaces ?? [undefined]).find((namespace) => !store.knows('PersistentVolumeClaim', namespace));
  if (unknown || !store.knows('PersistentVolumeClaim')) {
    throw new InputError({
      where: 'the state',
      message: `has no PersistentVolumeClaims${unknown ? ` of ${unknown}` : ''}, which may only mean that they were not exported`,
    });
  }
  const cluster = new Cluster(store);
  const requirements = parseSelector(labels);
  const statefulSets = unique(
    (namespaces ?? [undefined]).flatMap((namespace) => cluster.list('StatefulSet', { namespace })),
  ).map((statefulSet): DeepReadonly<StatefulSet> => {
    const { metadata, spec } = statefulSet;
    // The StatefulSet controller gives each claim the labels of its template and of the selector.
    const volumeClaimTemplates = spec.volumeClaimTemplates?.filter(
      (template) =>
        satisfies(metadata.labels, requirements) ||
        satisfies({ ...template.metadata?.labels, ...spec.selector?.matchLabels }, requirements),
    );
    return { ...statefulSet, spec: { ...spec, volumeClaimTemplates } };
  });
  const hasTemplates = statefulSets.some(({ spec }) => spec.volumeClaimTemplates?.length);
  const implied = statefulSets.flatMap((one) => claimNamesOf(one).map((name) => `${one.metadata.namespace}/${name}`));
  const named = new Set([...implied, ...alsoKeys]);
  const claims = cluster
    .list('PersistentVolumeClaim')
    .filter(({ metadata: { namespace = '' } }) => namespaces?.includes(namespace) ?? true)
    .filter(
      ({ metadata }) => satisfies(metadata.labels, requirements) || named.has(`${metadata.namespace}/${metadata.name}`),
    )
    .map(({ metadata: { namespace = '', name, uid, deletionTimestamp }, spec, status }): [string, Claim] => [
      `${namespace}/${name}`,
      {
        namespace,
        name,
        phase: deletionTimestamp ? 'Terminating' : (status?.phase ?? 'Pending'),
        uid,
        volume: spec.volumeName,
      },
    ]);
  return { claims: new Map(claims), implied: hasTemplates ? implied.sort() : undefined };
}

/** The selection, narrowed to the namespaces that every state has listed: elsewhere a missing claim means nothing. */
export function narrowed<Selection extends ClaimSelection>(selection: Selection, states: readonly State[]): Selection {
  const lists = states
    .map((state) => scopeOf(state.listed, 'PersistentVolumeClaim')?.namespaces)
    .filter((list) => list !== undefined);
  if (states.some(({ listed }) => listed.some(({ kind, only }) => kind === 'StatefulSet' && only)))
    selection.onWarning?.({
      where: 'the state',
      message:
        'has only the StatefulSets that the policies use, so the claims of others count only by their own labels',
    });
  if (selection.namespaces || lists.length === 0) return selection;
  const namespaces = lists.reduce((common, list) => common.filter((name) => list.includes(name)));
  selection.onWarning?.({
    where: 'the state',
    message: `covers only some namespaces, so only these count: ${namespaces.join(', ') || 'none'}`,
  });
  return { ...selection, namespaces };
}

export function warnOfNothing({ onWarning }: ClaimSelection): void {
  onWarning?.({ where: 'the selection', message: 'has no claims; check its namespaces and labels' });
}
