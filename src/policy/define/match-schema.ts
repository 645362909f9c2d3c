import { distance } from 'fastest-levenshtein';
import { KNOWN_OPERATORS } from '../../cluster/operators/catalog.js';
import { type JsonSchema, type Location, list, map, text, type Violation } from '../../core/base/json-schema.js';
import { Validator } from '../../core/base/validator.js';
import { BUILT_IN_KINDS, builtInKindLike } from '../../core/kube/kinds.js';
import { parseSelector, type Selector, SelectorError } from '../../core/kube/selector.js';
import { exclusionsOf, type Match } from './match.js';

const someOf = (description: string): JsonSchema => ({ ...list(description), minItems: 1 });
const selectorDefinition: JsonSchema = {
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
};
const selectorSchema = (description: string): JsonSchema => ({ description, $ref: 'shared#/definitions/selector' });
const criteria = {
  kinds: someOf('StatefulSet, or Kind.group for a custom resource.'),
  namespaces: someOf("Names or globs. A volume's namespace is its claim's."),
  names: someOf('Names or globs.'),
  labels: selectorSchema("kubectl's selector syntax, a map, or matchLabels and matchExpressions."),
  namespaceLabels: selectorSchema("A selector for the object's Namespace."),
  clusters: someOf('Names or globs.'),
};
const exclusionSchema = { ...map(criteria), minProperties: 1 };

const matchDefinition: JsonSchema = {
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

export const matchSchema: JsonSchema<Match> = { $ref: 'shared#/definitions/match' };

export const sharedDefinitions = { match: matchDefinition, selector: selectorDefinition };

/** The validator for policies and for settings, since the schemas of both refer to that of a match. */
export const validator = new Validator(sharedDefinitions);

export function kindFault(kind: string): string | undefined {
  // One letter away from a built-in kind is taken for a typo. A real custom kind like that can be given with its group.
  const near = [...BUILT_IN_KINDS.keys()].find((known) => known.length > 6 && distance(kind, known) === 1);
  const meant = builtInKindLike(kind) ?? near;
  if (meant && meant !== kind) return `is not a kind; did you mean "${meant}"?`;
  // A known operator's kind passes as it is, since Zalando's `postgresql` is in lower case.
  if (KNOWN_OPERATORS.some((operator) => operator.kind === kind)) return undefined;
  return /^[A-Z][A-Za-z0-9]*(\.[a-z0-9.-]+)?$/.test(kind) ? undefined : 'must be a Kind or a Kind.group';
}

/** The faults in a match that its schema cannot find: misspelt kinds, bad globs and bad selectors. */
export function checkMatch(match: Match, at: Location = ['match']): Violation[] {
  return [
    ...checkEach([...at, 'kinds'], match.kinds, kindFault),
    ...(['namespaces', 'names', 'clusters'] as const).flatMap((key) => checkEach([...at, key], match[key], globFault)),
    ...(['labels', 'namespaceLabels'] as const).flatMap((key) => violationAt([...at, key], selectorFault(match[key]))),
    ...exclusionsOf(match).flatMap((exclusion, i) =>
      checkMatch(exclusion, [...at, 'exclude', ...(Array.isArray(match.exclude) ? [i] : [])]),
    ),
  ];
}

export function checkEach(
  at: Location,
  entries: readonly string[] | undefined,
  faultOf: (entry: string) => string | undefined,
): Violation[] {
  return (entries ?? []).flatMap((entry, i) => violationAt([...at, i], faultOf(entry)));
}

function violationAt(location: Location, message: string | undefined): Violation[] {
  return message ? [{ location, message }] : [];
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
