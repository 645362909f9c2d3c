import { type JsonSchema, list, map, text, type Violation } from '../../core/base/json-schema.js';
import { Validator } from '../../core/base/validator.js';
import { isField } from './field.js';

/**
 * A field of the resource. It starts at the component or, after a `/`, at the top. Of several the first is written,
 * and the others are what the operator falls back on while that is unset.
 *
 * `size if kind=disk|ssd and !template` counts only while its conditions hold. A condition without values asks that
 * the field is set and not false.
 */
export type Field = string | readonly string[];

/**
 * A change to a part that has no field, nor `whole`, is held. Beside `whole`, `tag` is the version that the operator
 * takes the image to have: the two are kept in agreement, and `whole` stays unset for as long as `tag` will do.
 */
export interface ImageFields {
  readonly whole?: Field;
  readonly repository?: Field;
  readonly tag?: Field;
}

export interface ContainerFields {
  readonly image?: Field | ImageFields;
  /** The section with `requests` and `limits`. A `storage` among those is a volume's, and is left alone. */
  readonly resources?: Field;
  /** The operator fills in `each` amount that `resources` leaves out, and may raise a limit; or `all`, if it has none. */
  readonly defaults?: 'each' | 'all';
}

export interface VolumeFields {
  /** A list of volumes, ending in `[*]`. The paths of this volume then start at its entry. */
  readonly at?: string;
  /** The names of its claims. `{volume}` is the name of its entry as a claim can have it, and `{index}` that entry's position. */
  readonly claims: string;
  /** Without it the operator grows nothing, and the claims are grown themselves. */
  readonly size?: Field;
  /** To grow the claims the operator makes its StatefulSet anew, without the annotation of an earlier restart. */
  readonly remakesChildren?: boolean;
}

/** The pod template's fields that an operator's resource may set: the key in a component, and the template's path. */
export const POD_FIELDS = {
  podLabels: ['metadata', 'labels'],
  podAnnotations: ['metadata', 'annotations'],
  tolerations: ['spec', 'tolerations'],
  nodeSelector: ['spec', 'nodeSelector'],
  nodeAffinity: ['spec', 'affinity', 'nodeAffinity'],
  affinity: ['spec', 'affinity'],
  priorityClassName: ['spec', 'priorityClassName'],
  topologySpreadConstraints: ['spec', 'topologySpreadConstraints'],
  terminationGracePeriodSeconds: ['spec', 'terminationGracePeriodSeconds'],
} as const;

export type PodField = keyof typeof POD_FIELDS;

const OVERSIGHTS = ['changes', 'swaps', 'removals'] as const;

/** What an operator does not act on: any change, one that leaves a list as long as it was, or a key's removal. */
export type Oversight = (typeof OVERSIGHTS)[number];

/**
 * One set of like pods. In names and labels, `{name}` is the resource's name, `{entry}` the name of the component's
 * entry in its list, `{a.path}` any other field, `{n}` a number and `*` anything.
 */
export interface ComponentDefinition extends Readonly<Partial<Record<PodField, Field>>> {
  /**
   * Its section of the resource, from the top. `[*]` gives a component for each entry of a list. It is a component if
   * the section is there or, with conditions, if those hold.
   */
  readonly at: string;
  /** What the operator makes of it. They are told by labels, since not every operator leaves an owner reference. */
  readonly children: {
    readonly kind: 'StatefulSet' | 'Deployment' | 'Pod';
    readonly labels: Readonly<Record<string, string>>;
    readonly name?: string;
  };
  readonly replicas?: Field;
  /** A section with the keys of a pod's spec. It stands for each of those that has no field of its own here. */
  readonly podSpec?: Field;
  /** By name. `{first}` is the pod's first container. Of those that share a field, the first leads. */
  readonly containers?: Readonly<Record<string, ContainerFields>>;
  readonly volumes?: readonly VolumeFields[];
  /** Fields that the CRD demands of a section, with the values that they get when trueup makes that section. */
  readonly required?: Readonly<Record<string, unknown>>;
  /** The fields that the operator changes on running pods. For any other it restarts them. */
  readonly inPlace?: readonly PodField[];
  readonly overlooks?: Readonly<Partial<Record<PodField, Oversight>>>;
  /** Conditions, under each of which the operator restarts no pod. */
  readonly idleIf?: readonly string[];
  /** It gets a field that it shares with another component, even from a policy that selects only the other. */
  readonly follows?: boolean;
}

export interface OperatorDefinition {
  /** For the plan. */
  readonly name: string;
  /** The `Kind.group` of its resource. */
  readonly kind: string;
  readonly components: readonly ComponentDefinition[];
}

export interface Operator extends OperatorDefinition {
  readonly isOperator: true;
}

/** Describes which fields of an operator's resource shape its pods, so that workload policies can reach them. */
export function defineOperator(definition: OperatorDefinition): Operator {
  return { ...definition, isOperator: true };
}

export function isOperator(value: object): value is Operator {
  return 'isOperator' in value;
}

const PATH: JsonSchema = { type: 'string', format: 'path' };
const FIELD: JsonSchema = { type: ['string', 'array'], format: 'path', items: PATH, minItems: 1 };
const FLAG: JsonSchema = { type: 'boolean' };
const fields = (...keys: string[]) => Object.fromEntries(keys.map((key) => [key, FIELD]));
const COMPONENT = map(
  {
    ...fields('replicas', 'podSpec', ...Object.keys(POD_FIELDS)),
    at: PATH,
    required: { type: 'object' },
    inPlace: list('What changes without a restart.', { enum: Object.keys(POD_FIELDS) }),
    overlooks: map(Object.fromEntries(Object.keys(POD_FIELDS).map((key) => [key, { enum: [...OVERSIGHTS] }]))),
    idleIf: list('When nothing restarts.', { type: 'string', format: 'condition' }),
    follows: FLAG,
    children: map(
      {
        kind: { enum: ['StatefulSet', 'Deployment', 'Pod'] },
        labels: { type: 'object', minProperties: 1, additionalProperties: { type: 'string' } },
        name: text('Their name.'),
      },
      ['kind', 'labels'],
    ),
    containers: {
      type: 'object',
      additionalProperties: map({
        resources: FIELD,
        defaults: { enum: ['each', 'all'] },
        image: { ...map(fields('whole', 'repository', 'tag')), ...FIELD, type: ['string', 'array', 'object'] },
      }),
    },
    volumes: list(
      'Its volumes.',
      map({ at: PATH, claims: text('The names of the claims.'), size: FIELD, remakesChildren: FLAG }, ['claims']),
    ),
  },
  ['at', 'children'],
);
export const operatorSchema = map(
  {
    isOperator: {},
    name: text('For the plan.'),
    kind: { type: 'string', pattern: '^[A-Za-z]\\w*\\.[a-z0-9.-]+$', patternDescription: 'a Kind.group' },
    components: { ...list('Its sets of like pods.', COMPONENT), minItems: 1 },
  },
  ['name', 'kind', 'components'],
);
export const operatorValidator = new Validator(
  {},
  { path: isField, condition: (condition) => isField(`spec if ${condition}`) },
);

export function violationsOf(operator: Operator): Violation[] {
  return operatorValidator.check(operatorSchema, operator);
}
