import {
  type CorrectionContext,
  type DraftField,
  defineRule,
  describeField,
  fieldsAt,
  type JsonSchema,
  type KubeObject,
  type PolicyOptions,
  parseQuantity,
  ROLLING_KINDS,
  type Violation,
  WORKLOAD_KINDS,
} from '../api.js';

type Values<T> = Readonly<Record<string, T>>;

/** A path is written as the plan prints it, `[*]` is every entry of a list, and `pod.` is the pod's spec. */
export interface FieldsOptions extends PolicyOptions {
  readonly set?: Values<unknown>;
  /** Only where the field is missing. */
  readonly default?: Values<unknown>;
  readonly atLeast?: Values<number | string>;
  readonly atMost?: Values<number | string>;
  readonly remove?: readonly string[];
}

const MAPS = ['set', 'default', 'atLeast', 'atMost'] as const;
const LIMIT = /\.resources\.limits[.[]/;

const byPath = (description: string, values: JsonSchema = {}): JsonSchema => ({
  type: 'object',
  description,
  additionalProperties: values,
});

export const fields = defineRule<FieldsOptions, KubeObject>({
  name: 'fields',
  description: 'Sets, bounds or removes fields of each selected object.',
  options: {
    set: byPath('From a path to its value.'),
    default: byPath('From a path to the value that it gets if it has none.'),
    atLeast: byPath('From a path to a number or a quantity.', { type: ['number', 'string'] }),
    atMost: byPath('From a path to a number or a quantity.', { type: ['number', 'string'] }),
    remove: { type: 'array', items: { type: 'string' }, description: 'Paths.' },
  },
  validate,
  behaviour: (options) => ({
    defaultKinds: usualKindsOf(options).filter((kind) =>
      pathsOf(options).some(({ path }) => !describeField(kind, path).fault),
    ),
    keepsPlacement: !pathsOf(options).some(({ path }) => mayMovePods(path)),
    correct(draft, _cluster, context) {
      const each = (values: Values<unknown> = {}, apply: (field: DraftField, value: unknown) => void) => {
        for (const [path, value] of Object.entries(values))
          for (const field of reachable(draft, path, context)) apply(field, asStored(draft.kind, path, value));
      };
      for (const path of options.remove ?? [])
        for (const field of fieldsAt(draft, path).toReversed()) if (field.exists) field.set(undefined);
      each(options.default, (field, value) => field.exists || field.set(value));
      each(options.set, (field, value) => field.set(value));
      each(options.atLeast, (field, bound) => isBeyond(draft, field, bound, -1, context) && field.set(bound));
      each(options.atMost, (field, bound) => isBeyond(draft, field, bound, 1, context) && field.set(bound));
    },
  }),
});

function usualKindsOf(options: FieldsOptions): readonly string[] {
  return pathsOf(options).some(({ path }) => path.startsWith('pod.')) ? WORKLOAD_KINDS : ROLLING_KINDS;
}

function reachable(draft: KubeObject, path: string, context: CorrectionContext): DraftField[] {
  const kind = draft.apiVersion.includes('.') ? `${draft.kind}.${draft.apiVersion.split('/')[0]}` : draft.kind;
  if (describeField(kind, path).fault) return [];
  const all = fieldsAt(draft, path);
  for (const { missingEntry } of all) if (missingEntry) context.report(`It has no ${missingEntry}.`);
  return all.filter(({ missingEntry }) => !missingEntry);
}

/** A value as the API server stores it: a quantity is text. Anything else is copied, so that drafts share nothing. */
function asStored(kind: string, path: string, value: unknown): unknown {
  return typeof value === 'number' && describeField(kind, path).holds === 'quantity'
    ? String(value)
    : structuredClone(value);
}

/**
 * Whether a field is above (`side` 1) or below (-1) a bound. A missing limit counts as infinite, a missing request as
 * its limit, and any other missing number as too low.
 */
function isBeyond(
  draft: KubeObject,
  field: DraftField,
  bound: unknown,
  side: 1 | -1,
  context: CorrectionContext,
): boolean {
  const limit = field.path.replace('.resources.requests', '.resources.limits');
  const current = field.get() ?? (LIMIT.test(limit) ? fieldsAt(draft, limit)[0]?.get() : undefined);
  if (current === undefined) return side === (LIMIT.test(field.path) ? 1 : -1);
  const amount = parseQuantity(current);
  if (amount === undefined) context.report(`Its ${field.path} is not a number or a quantity.`);
  return amount !== undefined && Math.sign(amount - Number(parseQuantity(bound))) === side;
}

function mayMovePods(path: string): boolean {
  return (
    /nodeSelector|nodeName|affinity|topologySpread|tolerations|resources|overhead|(containers(\[[^\]]*\])?|spec|template)$/i.test(
      path,
    ) || !/^(metadata|pod|spec\.(template|jobTemplate))\b/.test(path)
  );
}

function pathsOf(options: FieldsOptions) {
  return [
    ...MAPS.flatMap((key) =>
      Object.entries(options[key] ?? {}).map(([path, value]) => ({ key, path, value, location: [key, path] })),
    ),
    ...(options.remove ?? []).map((path, i) => ({ key: 'remove', path, value: undefined, location: ['remove', i] })),
  ];
}

function validate(options: FieldsOptions): Violation[] {
  const paths = pathsOf(options);
  if (paths.length === 0) return [{ location: [], message: 'give set, default, atLeast, atMost or remove' }];
  return paths.flatMap(({ key, path, value, location }): Violation[] => {
    const refuse = (message: string) => [{ location, message }];
    const descriptions = (options.match?.kinds ?? usualKindsOf(options)).map((kind) => describeField(kind, path));
    const field = descriptions.find(({ fault }) => !fault);
    if (!field) return refuse(descriptions[0]?.fault ?? 'has no kind to be in');
    if (key === 'remove')
      return paths.some((other) => other.key !== key && other.path === path) ? refuse('is also given a value') : [];
    if (value == null) return refuse('is empty; to take a field away, list it under remove');
    if (key === 'atLeast' || key === 'atMost') {
      if (field.holds === 'other') return refuse('holds no number or quantity');
      if (parseQuantity(value) === undefined) return refuse('must be a number, or a quantity such as 500m or 2Gi');
      if (key === 'atMost' && Number(parseQuantity(value)) < Number(parseQuantity(options.atLeast?.[path])))
        return refuse('is below its atLeast');
    }
    return field
      .violationsOf(value)
      .map((violation) => ({ ...violation, location: [...location, ...violation.location] }));
  });
}
