import picomatch from 'picomatch';
import { type JsonSchema, list, map, text, type Violation } from '../base/json-schema.js';
import type { Store } from '../cluster/store.js';
import { type AnyObject, homeNamespaceOf } from '../kube/identity.js';
import { BUILT_IN_KINDS, kindOf, namesKind } from '../kube/kinds.js';
import { parseSelector, type Selector, SelectorError, satisfies } from '../kube/selector.js';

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
  /** Leaves out what this match, or any of these, selects. */
  readonly exclude?: Exclusion | readonly Exclusion[];
}

type Exclusion = Omit<Match, 'exclude'>;

const someOf = (description: string): JsonSchema => ({ ...list(description), minItems: 1 });
const selectorSchema = (description: string): JsonSchema => ({
  description,
  type: ['string', 'object'],
  minLength: 1,
  properties: {
    matchLabels: { type: 'object', additionalProperties: { type: 'string' } },
    matchExpressions: list(
      'Requirements that must all hold.',
      map(
        {
          key: text('A label key.'),
          operator: { enum: ['In', 'NotIn', 'Exists', 'DoesNotExist'] },
          values: list('For In and NotIn.', { type: 'string' }),
        },
        ['key', 'operator'],
      ),
    ),
  },
  additionalProperties: { type: 'string' },
});
const criteria = {
  kinds: someOf('StatefulSet, or Kind.group for a custom resource.'),
  namespaces: someOf("Names or globs. A volume's namespace is its claim's."),
  names: someOf('Names or globs.'),
  labels: selectorSchema("kubectl's selector syntax, a map, or matchLabels and matchExpressions."),
  namespaceLabels: selectorSchema("A selector for the object's Namespace."),
  clusters: someOf('Names or globs.'),
};
const exclusionSchema = { ...map(criteria), minProperties: 1 };

export const matchSchema: JsonSchema = {
  ...map({
    ...criteria,
    exclude: {
      ...exclusionSchema,
      type: ['object', 'array'],
      items: exclusionSchema,
      description: 'What to leave out.',
    },
  }),
  description: 'Which objects this is about. Every key that is given must fit.',
};

const SHORT_NAMES = new Map(
  Object.entries({ sts: 'statefulsets', deploy: 'deployments', ds: 'daemonsets', po: 'pods', cm: 'configmaps' }).concat(
    Object.entries({ pv: 'persistentvolumes', pvc: 'persistentvolumeclaims', cj: 'cronjobs', svc: 'services' }),
  ),
);

/** The built-in kind that kubectl would take this word for. */
export function builtInKindLike(word: string): string | undefined {
  const name = SHORT_NAMES.get(word.toLowerCase()) ?? word.toLowerCase();
  return [...BUILT_IN_KINDS].find(([kind, { resource }]) => name === resource || name === kind.toLowerCase())?.[0];
}

export function kindFault(kind: string): string | undefined {
  const meant = builtInKindLike(kind);
  if (meant && meant !== kind) return `is not a kind; did you mean "${meant}"?`;
  return /^[A-Z][A-Za-z0-9]*(\.[a-z0-9.-]+)?$/.test(kind) ? undefined : 'must be a Kind or a Kind.group';
}

export function exclusionsOf({ exclude = [] }: Match): readonly Exclusion[] {
  return [exclude].flat();
}

/** What the schema cannot tell. */
export function checkMatch(match: Match, at: Violation['location'] = ['match']): Violation[] {
  const each = (key: 'kinds' | 'namespaces' | 'names' | 'clusters', faultOf: (entry: string) => string | undefined) =>
    (match[key] ?? []).map((entry, i) => ({ location: [...at, key, i], message: faultOf(entry) }));
  const faults = [
    ...each('kinds', kindFault),
    ...(['namespaces', 'names', 'clusters'] as const).flatMap((key) => each(key, globFault)),
    ...(['labels', 'namespaceLabels'] as const).map((key) => ({
      location: [...at, key],
      message: selectorFault(match[key]),
    })),
  ];
  return [
    ...faults.filter((fault): fault is typeof fault & Violation => fault.message !== undefined),
    ...exclusionsOf(match).flatMap((exclusion, i) =>
      checkMatch(exclusion, [...at, 'exclude', ...(Array.isArray(match.exclude) ? [i] : [])]),
    ),
  ];
}

function globFault(glob: string): string | undefined {
  if (glob.startsWith('!')) return 'cannot be negated; use exclude';
  return /[\s,]/.test(glob.replace(/\{[^}]*\}/g, '')) ? 'must be one name; write several as [a, b]' : undefined;
}

export function selectorFault(selector: Selector = {}): string | undefined {
  try {
    parseSelector(selector);
    return undefined;
  } catch (error) {
    if (error instanceof SelectorError) return `is not a selector: ${error.message}`;
    throw error;
  }
}

function globs(patterns: readonly string[] | undefined): (name: string | undefined) => boolean {
  if (!patterns) return () => true;
  const isMatch = picomatch([...patterns], { dot: true });
  return (name) => name !== undefined && isMatch(name);
}

export function matchesCluster({ clusters }: Match, cluster: string): boolean {
  return globs(clusters)(cluster);
}

/** The namespaces that a match can select, if they can be told without looking. */
export function fixedNamespacesOf({ namespaces }: Match): readonly string[] | undefined {
  return namespaces?.every((name) => /^[a-z0-9-]+$/.test(name)) ? namespaces : undefined;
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
      // Without its Namespace an object can be neither selected nor safely said not to be excluded.
      const namespace = store.get('Namespace', homeNamespaceOf(object) ?? '');
      if (!namespace || !satisfies(namespace.metadata.labels, namespaceLabels ?? [])) return 'namespaceLabels';
    }
    return exclusions.some((excludes) => excludes(object) === undefined) ? 'exclude' : undefined;
  };
}
