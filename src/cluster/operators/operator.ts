import { type JsonSchema, list, map, text, type Violation } from '../../core/base/json-schema.js';
import { Validator } from '../../core/base/validator.js';
import { isField } from './field.js';

/**
 * The path of a field in the operator's resource, from the component's section or, after a `/`, from the top. In a list
 * of paths trueup writes the first, and the others are what the operator falls back on while that is unset.
 * A path may have conditions, as in `size if kind=disk|ssd and !template`, and counts only while they hold. A condition
 * without values asks that the field is set and not false.
 */
export type Field = string | readonly string[];

/**
 * The fields that set an image: `whole`, or its parts. A change that none of them can express is held.
 * With `whole`, `tag` is the operator's version field. trueup keeps the two in agreement, and leaves `whole` unset for
 * as long as `tag` is enough.
 */
export interface ImageFields {
  readonly whole?: Field;
  readonly repository?: Field;
  readonly tag?: Field;
}

export interface ContainerFields {
  readonly image?: Field | ImageFields;
  /** The section with `requests` and `limits`. A `storage` there is a volume's size, and is left alone. */
  readonly resources?: Field;
  /** The operator defaults `each` missing amount (and may raise a limit), or `all` of them only if none is set. */
  readonly defaults?: 'each' | 'all';
  /**
   * The path of a setting that reserves memory, such as a heap's size. Give `text` for a field that may have such a
   * setting among others: trueup does not read it, since it may have a password too.
   * `elsewhere` says that the setting may come from another object, unless the resource has it at `size`.
   */
  readonly buffer?: string | { readonly text: string } | { readonly size?: string; readonly elsewhere: true };
}

export interface VolumeFields {
  /** The path of a list of volumes, ending in `[*]`. The other paths here then start at each entry. */
  readonly at?: string;
  /**
   * A template for the claims' names. `{volume}` is the list entry's name, in lower case and with `-` for `_`, and
   * `{index}` is its position.
   */
  readonly claims: string;
  /** The field from which the operator resizes the claims. Without it, trueup grows the claims directly. */
  readonly size?: Field;
  /** To resize, the operator recreates its StatefulSet. Pods that were once restarted by annotation then roll. */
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

/** Which edits of a field an operator ignores: all `changes`, `swaps` that keep a list's length, or key `removals`. */
export type Oversight = (typeof OVERSIGHTS)[number];

/** What an operator does when a node with one of a component's pods is drained. */
export interface DrainBehaviour {
  /**
   * Labels of which any marks the primary. Its budget allows nothing by design: once its node is cordoned, the operator
   * makes a ready replica the primary.
   */
  readonly primary?: Readonly<Record<string, string>>;
  /** If that switchover depends on the operator's own settings, which trueup cannot see: what to check. */
  readonly switchoverNeeds?: string;
  /** Part of the name of a pod that, if it runs, has the operator restart the pods in place of evictions. */
  readonly helper?: string;
  /** What to do if the operator's budget blocks a drain. */
  readonly ifBlocked?: string;
  /** The setting by which the operator makes the pods' budget. The audit then recommends none of its own. */
  readonly budgetSetting?: string;
}

/**
 * One set of like pods. In names and labels, `{name}` is the resource's name, `{entry}` the name of the component's
 * entry in its list, `{a.path}` any other field, `{n}` a number and `*` anything.
 */
export interface ComponentDefinition extends Readonly<Partial<Record<PodField, Field>>> {
  /**
   * The component's section, from the top of the resource. `[*]` gives a component for each entry of a list. The
   * component exists if the section does or, if the path has conditions, while those hold.
   */
  readonly at: string;
  /** What the operator makes for the component. Labels identify it, since not every operator sets an owner. */
  readonly children: {
    readonly kind: 'StatefulSet' | 'Deployment' | 'Pod';
    readonly labels: Readonly<Record<string, string>>;
    readonly name?: string;
  };
  readonly replicas?: Field;
  /** A section that is laid out like a pod's spec. It serves for each pod field that is not given its own path here. */
  readonly podSpec?: Field;
  /** By container name; `{first}` is the pod's first. Containers that share a field follow the first one listed. */
  readonly containers?: Readonly<Record<string, ContainerFields>>;
  readonly volumes?: readonly VolumeFields[];
  /** A template for the name of the pods' volume that has the database. Without a claim, a restart empties it. */
  readonly dataVolume?: string;
  /** The pods serve only while most of them are up. */
  readonly needsMajority?: boolean;
  readonly drain?: DrainBehaviour;
  /** Fields that the CRD requires in a section, with the values that they get when trueup adds that section. */
  readonly required?: Readonly<Record<string, unknown>>;
  /** The fields that the operator changes on running pods. A change to any other field restarts the pods. */
  readonly inPlace?: readonly PodField[];
  /** The fields in which the operator ignores some edits, so that those do not reach the pods at once. */
  readonly overlooks?: Readonly<Partial<Record<PodField, Oversight>>>;
  /** Conditions such as `paused`. While any of them holds, the operator restarts no pod. */
  readonly idleIf?: readonly string[];
  /** A policy may change a field that this component shares with another, even if it selects only the other. */
  readonly follows?: boolean;
}

export interface OperatorDefinition {
  /** The operator's name, as the plan prints it. */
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
    dataVolume: text('The volume that has the database.'),
    needsMajority: FLAG,
    drain: map({
      primary: { type: 'object', minProperties: 1, additionalProperties: { type: 'string' } },
      switchoverNeeds: text('What to check before a switchover can be relied on.'),
      helper: text('Part of the name of a pod that restarts the pods in place of evictions.'),
      ifBlocked: text('What to do if its budget blocks a drain.'),
      budgetSetting: text('The setting by which the operator makes a budget.'),
    }),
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
        buffer: { ...map({ text: PATH, size: PATH, elsewhere: { const: true } }), ...PATH, type: ['string', 'object'] },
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
