import { type JsonSchema, type Toleration, tolerationFault, type Violation } from '../api.js';

/** The shape of cdk8s-plus's `NodeTaintQuery`, which trueup takes without having to load that library. */
interface TaintQuery {
  readonly operator: string;
  readonly key?: string;
  readonly value?: string;
  readonly effect?: string;
  readonly evictAfter?: { toSeconds(): number };
}

export type TolerationOption = Readonly<Toleration> | TaintQuery;

export function tolerationsSchema(description: string): JsonSchema {
  const properties = {
    key: { type: 'string' },
    operator: { enum: ['Equal', 'Exists', ''] },
    value: { type: 'string' },
    effect: { enum: ['NoSchedule', 'PreferNoSchedule', 'NoExecute', ''] },
    tolerationSeconds: { type: 'integer', description: 'With NoExecute. Unset means forever.' },
  };
  return {
    type: 'array',
    minItems: 1,
    description,
    items: { type: 'object', properties, additionalProperties: false },
  };
}

/** Turns the options into tolerations without empty fields. Malformed input is left for the schema to refuse. */
export function toTolerations(options: readonly TolerationOption[] | undefined): Toleration[] | undefined {
  if (!Array.isArray(options)) return options as undefined;
  return options.map((option) => {
    if (typeof option !== 'object' || option === null) return option;
    const { evictAfter, ...fields } = option;
    const seconds =
      typeof evictAfter?.toSeconds === 'function' ? { tolerationSeconds: evictAfter.toSeconds() } : { evictAfter };
    return Object.fromEntries(
      Object.entries({ ...fields, ...seconds }).filter(([, value]) => value !== undefined && value !== ''),
    );
  });
}

export function checkTolerations(option: string, tolerations: readonly Toleration[] = []): Violation[] {
  return tolerations.flatMap((toleration, i) => {
    const fault = tolerationFault(toleration);
    return fault ? [{ location: [option, i], message: `is refused: ${fault}` }] : [];
  });
}
