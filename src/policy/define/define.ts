import { isObject } from '../../core/base/json.js';
import { flag, type JsonSchema, list, map, orText, text, type Violation } from '../../core/base/json-schema.js';
import { listOf } from '../../core/base/words.js';
import { normalizeKind } from '../../core/kube/kinds.js';
import type { Kinds, KubeObject, ObjectOf } from '../../core/kube/types.js';
import { callSiteOf } from './call-site.js';
import { checkEach, checkMatch, kindFault, matchSchema, validator } from './match-schema.js';
import type { Policy, PolicyBehaviour, PolicyOptions } from './policy.js';

const commonOptions = {
  name: {
    ...text('Unique in the project.'),
    pattern: '^[A-Za-z0-9][\\w.-]{0,62}$',
    patternDescription: 'up to 63 letters, digits, "-", "_" and "."',
  },
  description: text('For people who read the policy.'),
  match: matchSchema,
  allowOwners: list('The Kind.group of operators whose objects may be corrected.'),
  allowDelete: flag(
    'Lets a reclaim or claim retention policy become one that deletes data, and a restart discard a database.',
  ),
  allowDowngrade: flag('Lets a database go back a version, or any image from a newer one that someone else has set.'),
  helmValues: {
    type: 'object',
    description: 'Helm values to set as well where a chart refuses the change without them.',
  },
};

const HOOKS = ['correct', 'check', 'create'] as const;
const readSchema = map({ kind: text('A kind.'), optional: flag('May be absent.'), sameNamespaces: flag('As match.') }, [
  'kind',
]);
export const definitionSchema = map(
  {
    ...commonOptions,
    ...Object.fromEntries(HOOKS.map((hook) => [hook, {}])),
    defaultKinds: list('The kinds to select if match names none.'),
    reads: list('The kinds that it looks up.', orText(readSchema)),
    runningPods: flag('Also select the pods of controllers.'),
    keepsPlacement: flag('It never changes where pods may run or what they request.'),
    keepsDrains: flag('Hold it if a spread constraint that it adds would strand a pod in a drain.'),
  },
  ['name'],
);

/** Defines a policy of your own. Its draft is typed by the kinds in `match.kinds`. */
export function definePolicy<const Kind extends keyof Kinds | (string & {})>(
  definition: PolicyOptions<Kind> & PolicyBehaviour<ObjectOf<Kind>>,
): Policy;
/** A policy for a custom resource whose type you give: `definePolicy<Cluster>({ … })`. */
export function definePolicy<Subject extends KubeObject>(definition: PolicyOptions & PolicyBehaviour<Subject>): Policy;
export function definePolicy(definition: PolicyOptions & PolicyBehaviour): Policy {
  const violations = validator.check(definitionSchema, definition);
  return finish(definition, violations.length > 0 ? violations : checkDefinition(definition));
}

function checkDefinition(definition: PolicyOptions & PolicyBehaviour): Violation[] {
  const { match, defaultKinds, reads = [], correct, check } = definition;
  const violations = checkOptions(definition);
  const hooks = HOOKS.filter((hook) => definition[hook] !== undefined);
  for (const hook of hooks.length > 0 ? hooks : (['correct'] as const)) {
    if (typeof definition[hook] !== 'function') violations.push({ location: [hook], message: 'must be a function' });
  }
  if ((correct || check) && !match?.kinds && !defaultKinds) {
    violations.push({ location: ['match', 'kinds'], message: 'is missing' });
  }
  if (definition.runningPods && !(match?.kinds ?? defaultKinds)?.includes('Pod')) {
    violations.push({
      location: ['runningPods'],
      message: 'needs Pod among the kinds, since the draft may then be one',
    });
  }
  const readKinds = reads.map((read) => (typeof read === 'string' ? read : read.kind));
  return [...violations, ...checkEach(['reads'], readKinds, kindFault)];
}

function checkOptions({ match = {}, allowOwners = [] }: PolicyOptions): Violation[] {
  return [...checkMatch(match), ...checkEach(['allowOwners'], allowOwners, kindFault)];
}

function finish(definition: PolicyOptions & PolicyBehaviour, violations: readonly Violation[]): Policy {
  return { ...definition, violations, source: callSiteOf(new Error()) };
}

export interface RuleDefinition<Options, Subject extends KubeObject> {
  /** The rule's name. `rule:` in YAML can name only the built-in rules, so your own is called from TypeScript. */
  readonly name: string;
  readonly description: string;
  /** The kinds that `match.kinds` may name. @default any */
  readonly kinds?: readonly string[];
  /** A JSON Schema for each option. */
  readonly options: Readonly<Record<string, JsonSchema>>;
  readonly required?: readonly string[];
  /** Turns richer values, such as those of cdk8s-plus, into what the schemas describe. */
  normalize?(options: Options): Options;
  /** Finds the faults that the schemas cannot, such as two options that exclude each other. */
  validate?(options: Options): readonly Violation[];
  /** Gives the policy's hooks for some options. Unless it sets `defaultKinds`, the policy selects all of `kinds`. */
  behaviour(options: Options): PolicyBehaviour<Subject> & Pick<PolicyOptions, 'allowOwners'>;
}

export interface Rule<Options = never> {
  (options: Options): Policy;
  readonly ruleName: string;
  readonly schema: JsonSchema;
}

/** Defines a rule: a function from options to a policy. Every built-in rule and preset is made this way. */
export function defineRule<Options extends PolicyOptions, Subject extends KubeObject>(
  rule: RuleDefinition<Options, Subject>,
): Rule<Options> {
  const schema = {
    ...map<Record<string, JsonSchema>, string>({ ...commonOptions, rule: { const: rule.name }, ...rule.options }, [
      'name',
      ...(rule.required ?? []),
    ]),
    description: rule.description,
  };

  function violationsOf(options: Options): Violation[] {
    const violations = validator.check(schema, options);
    if (!isObject(options)) return violations;
    // Options that fail the schema cannot be checked further. The others are, so that all faults show at once.
    const isSound = (key: string) => !violations.some(({ location }) => location[0] === key);
    const common = checkOptions(Object.fromEntries(Object.entries(options).filter(([key]) => isSound(key))) as never);
    if (violations.length + common.length > 0) return [...violations, ...common];
    const foreign = (options.match?.kinds ?? []).findIndex(
      (kind) => rule.kinds?.includes(normalizeKind(kind)) === false,
    );
    if (foreign < 0) return [...(rule.validate?.(options) ?? [])];
    return [
      { location: ['match', 'kinds', foreign], message: `must be ${listOf(rule.kinds ?? [], 'or')} for ${rule.name}` },
    ];
  }

  function create(given: Options): Policy {
    const options = isObject(given) ? (rule.normalize?.(given) ?? given) : given;
    const violations = violationsOf(options);
    if (violations.length > 0) return finish({ name: options?.name }, violations);
    const { name, description, match, allowDelete, allowDowngrade, helmValues } = options;
    const behaviour = rule.behaviour(options) as PolicyBehaviour & PolicyOptions;
    const allowOwners = [...(options.allowOwners ?? []), ...(behaviour.allowOwners ?? [])];
    const common = { name, description, match, allowDelete, allowDowngrade, helmValues, allowOwners };
    return finish({ defaultKinds: rule.kinds, ...behaviour, ...common }, []);
  }

  return Object.assign(create, { ruleName: rule.name, schema });
}
