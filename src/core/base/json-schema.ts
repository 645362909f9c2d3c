/** A JSON Schema. `Value` is the TypeScript type of the data that passes it, which `ValueOf` extracts. */
export interface JsonSchema<Value = unknown> {
  /** Only for the compiler. No schema has this key. */
  readonly $value?: Value;
  readonly $ref?: string;
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly properties?: Readonly<Record<string, JsonSchema>>;
  readonly additionalProperties?: boolean | JsonSchema;
  readonly required?: readonly string[];
  readonly items?: JsonSchema;
  readonly [keyword: string]: unknown;
}

export type ValueOf<Schema> = Schema extends { readonly $value?: infer Value } ? Value : never;

export type Location = readonly (string | number)[];

export interface Violation {
  readonly location: Location;
  readonly message: string;
  /** Set if the value has the wrong type: the JSON types that the schema allows. */
  readonly types?: readonly string[];
}

export function formatViolation({ location, message }: Violation): string {
  const path = location.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
  return path ? `${path.replace(/^\./, '')} ${message}` : message;
}

export const text = (description: string): JsonSchema<string> => ({ type: 'string', minLength: 1, description });
export const flag = (description: string): JsonSchema<boolean> => ({ type: 'boolean', description });

export function choice<const Value>(values: readonly Value[], description?: string): JsonSchema<Value> {
  return { enum: values, ...(description && { description }) };
}

export function list<Item = string>(
  description: string,
  items: JsonSchema<Item> = { type: 'string', minLength: 1 },
): JsonSchema<readonly Item[]> {
  return { type: 'array', items, description };
}

/** A map with any keys. */
export function dictionary<Value>(
  description: string,
  values: JsonSchema<Value>,
): JsonSchema<Readonly<Record<string, Value>>> {
  return { type: 'object', description, additionalProperties: values };
}

type ValuesOf<Schemas> = { readonly [Key in keyof Schemas]: ValueOf<Schemas[Key]> };

export function map<Schemas extends Record<string, JsonSchema>, Needed extends keyof Schemas & string = never>(
  properties: Schemas,
  required: readonly Needed[] = [],
): JsonSchema<Partial<ValuesOf<Schemas>> & Pick<ValuesOf<Schemas>, Needed>> {
  return { type: 'object', properties, required, additionalProperties: false };
}

export function orText<Value>(schema: JsonSchema<Value>, description?: string): JsonSchema<Value | string> {
  return { ...schema, type: ['string', 'object'], description };
}

/** A map with exactly one of its keys. */
export function oneKeyOf<Schemas extends Record<string, JsonSchema>>(description: string, properties: Schemas) {
  return { ...map(properties), minProperties: 1, maxProperties: 1, description };
}
