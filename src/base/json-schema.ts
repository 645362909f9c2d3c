import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import { listOf, suggest } from './words.js';

export interface JsonSchema {
  readonly $ref?: string;
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly properties?: Readonly<Record<string, JsonSchema>>;
  readonly additionalProperties?: boolean | JsonSchema;
  readonly required?: readonly string[];
  readonly items?: JsonSchema;
  readonly [keyword: string]: unknown;
}

export type Location = readonly (string | number)[];

export interface Violation {
  readonly location: Location;
  readonly message: string;
  /** The types that would have been right, if the type is what is wrong. */
  readonly types?: readonly string[];
}

const INT32_MAX = 2 ** 31 - 1;
const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  array: 'a list',
  object: 'a map',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
};

export function createValidator(formats: Record<string, (text: string) => boolean> = {}, shared?: JsonSchema) {
  // The schemas are our own and tested, and checking them against the meta-schema would slow every start.
  const ajv = new Ajv({ allErrors: true, verbose: true, strict: false, meta: false, validateSchema: false, formats });
  ajv.addFormat('int32', { type: 'number', validate: (value) => Math.abs(value) <= INT32_MAX });
  const compiled = new WeakMap<JsonSchema, ValidateFunction>();

  return (schema: JsonSchema, value: unknown): Violation[] => {
    const validate = compiled.get(schema) ?? ajv.compile({ ...schema, ...shared });
    compiled.set(schema, validate);
    return validate(value) ? [] : (validate.errors ?? []).map(toViolation);
  };
}

export const validate = createValidator();

export function formatViolation({ location, message }: Violation): string {
  const path = location.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
  return path ? `${path.replace(/^\./, '')} ${message}` : message;
}

function toViolation({ keyword, instancePath, params, parentSchema, data, message }: ErrorObject): Violation {
  const steps = instancePath.split('/').slice(1);
  const location = steps.map((step) =>
    /^\d+$/.test(step) ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~'),
  );
  switch (keyword) {
    case 'additionalProperties': {
      const hint = suggest(params.additionalProperty, Object.keys(parentSchema?.properties ?? {}));
      return { location: [...location, params.additionalProperty], message: `is not a known key${hint}` };
    }
    case 'required':
      return { location: [...location, params.missingProperty], message: 'is missing' };
    case 'enum':
      return { location, message: `must be ${listOf(params.allowedValues.filter(Boolean), 'or')}` };
    case 'minLength':
    case 'minItems':
      return { location, message: 'must not be empty' };
    case 'pattern':
      return { location, message: `must be ${parentSchema?.patternDescription ?? params.pattern}` };
    case 'format':
      return { location, message: `is not a valid ${params.format}` };
    case 'type': {
      const types: string[] = [params.type].flat();
      const names = types.map((type) => TYPE_NAMES[type] ?? type);
      return { location, types, message: `${data === null ? 'is empty, but ' : ''}must be ${listOf(names, 'or')}` };
    }
    default:
      return { location, message: message ?? 'is not valid' };
  }
}

export const text = (description: string): JsonSchema => ({ type: 'string', minLength: 1, description });
export const flag = (description: string): JsonSchema => ({ type: 'boolean', description });
export const list = (description: string, items: JsonSchema = { type: 'string', minLength: 1 }): JsonSchema => ({
  type: 'array',
  items,
  description,
});
export const map = (properties: Record<string, JsonSchema>, required: readonly string[] = []): JsonSchema => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});
