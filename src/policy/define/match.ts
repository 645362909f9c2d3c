import type { Store } from '../../cluster/store/store.js';
import { picomatch } from '../../core/base/libraries.js';
import { type AnyObject, homeNamespaceOf } from '../../core/kube/identity.js';
import { kindOf, namesKind } from '../../core/kube/kinds.js';
import { parseSelector, type Selector, satisfies } from '../../core/kube/selector.js';

/** Every key that is given must fit. */
export interface Match<Kind extends string = string> {
  /** `StatefulSet`, or `Kind.group` for a custom resource. */
  readonly kinds?: readonly Kind[];
  /** Names or globs. A volume's namespace is its claim's. */
  readonly namespaces?: readonly string[];
  /** Names or globs. */
  readonly names?: readonly string[];
  readonly labels?: Selector;
  readonly namespaceLabels?: Selector;
  /** Names or globs. */
  readonly clusters?: readonly string[];
  /** Objects to leave out: those that the exclusion, or any of a list of exclusions, selects. */
  readonly exclude?: Exclusion | readonly Exclusion[];
}

type Exclusion = Omit<Match, 'exclude'>;

export function exclusionsOf({ exclude = [] }: Match): readonly Exclusion[] {
  return [exclude].flat();
}

function globs(patterns: readonly string[] | undefined): (name: string | undefined) => boolean {
  if (!patterns) return () => true;
  const isMatch = picomatch()([...patterns], { dot: true });
  return (name) => name !== undefined && isMatch(name);
}

export function matchesCluster({ clusters }: Match, cluster: string): boolean {
  return globs(clusters)(cluster);
}

/** The namespaces that a match names. Undefined if it has none or uses a glob, since it may then select any. */
export function fixedNamespacesOf({ namespaces }: Match): readonly string[] | undefined {
  return namespaces?.every((name) => /^[a-z0-9-]+$/.test(name)) ? namespaces : undefined;
}

export function labelKeysOf(match: Match): string[] {
  return [match, ...exclusionsOf(match)].flatMap(({ labels = {} }) => parseSelector(labels).map(({ key }) => key));
}

export function usesNamespaceLabels(match: Match): boolean {
  return [match, ...exclusionsOf(match)].some(({ namespaceLabels }) => namespaceLabels !== undefined);
}

/** Gives the key of the match that an object does not fit, or undefined if the object is selected. */
export type Matcher = (object: AnyObject) => keyof Match | undefined;

export function compileMatch(match: Match, store: Store): Matcher {
  const isCluster = matchesCluster(match, store.name);
  const [isNamespace, isName] = [globs(match.namespaces), globs(match.names)];
  const labels = parseSelector(match.labels ?? {});
  const namespaceLabels = match.namespaceLabels === undefined ? undefined : parseSelector(match.namespaceLabels);
  const exclusions = exclusionsOf(match).map((exclusion) => compileMatch(exclusion, store));
  const needsNamespace = usesNamespaceLabels(match);

  return (object) => {
    if (!isCluster) return 'clusters';
    if (match.kinds && !match.kinds.some((kind) => namesKind(kind, kindOf(object)))) return 'kinds';
    if (!isNamespace(homeNamespaceOf(object))) return 'namespaces';
    if (!isName(object.metadata.name)) return 'names';
    if (!satisfies(object.metadata.labels, labels)) return 'labels';
    if (needsNamespace) {
      // Without the object's Namespace, an exclusion by its labels cannot be ruled out, so the object is not selected.
      const namespace = store.get('Namespace', homeNamespaceOf(object) ?? '');
      if (!namespace || !satisfies(namespace.metadata.labels, namespaceLabels ?? [])) return 'namespaceLabels';
    }
    return exclusions.some((excludes) => excludes(object) === undefined) ? 'exclude' : undefined;
  };
}
