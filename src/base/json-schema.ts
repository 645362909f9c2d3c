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

export function formatViolation({ location, message }: Violation): string {
  const path = location.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
  return path ? `${path.replace(/^\./, '')} ${message}` : message;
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
