import { perObject } from '../base/collections.js';
import type { JsonSchema } from '../base/json-schema.js';
import { readPackageFile } from '../base/package.js';
import { Validator } from '../base/validator.js';
import type { FieldPath } from './field-path.js';
import { BUILT_IN_KINDS } from './kinds.js';
import { parseQuantity } from './quantity.js';

/** Kubernetes' own description of a field, with what server-side apply needs to merge it. */
export interface FieldSchema extends JsonSchema {
  readonly properties?: Readonly<Record<string, FieldSchema>>;
  readonly additionalProperties?: false | FieldSchema;
  readonly items?: FieldSchema;
  /** The keys by which server-side apply merges a list's entries. A list without them is replaced whole. */
  readonly mergeKeys?: readonly string[];
  /** True for a map that server-side apply replaces whole. */
  readonly atomic?: boolean;
}

const { definitions } = JSON.parse(readPackageFile('schemas/kubernetes.json')) as {
  definitions: Record<string, FieldSchema>;
};

export const fieldValidator = new Validator(definitions, {
  quantity: (text) => parseQuantity(text) !== undefined,
});

// The schema of any custom resource. Only its metadata is known, so its lists count as atomic, as by default in a CRD.
const CUSTOM_RESOURCE: FieldSchema = { properties: { metadata: { $ref: 'shared#/definitions/ObjectMeta' } } };

const referred = perObject(
  ({ $ref = '', ...overrides }: FieldSchema): FieldSchema => ({
    ...definitions[$ref.slice($ref.lastIndexOf('/') + 1)],
    ...overrides,
  }),
);

function resolve(schema: FieldSchema | undefined): FieldSchema | undefined {
  return schema?.$ref ? referred(schema) : schema;
}

export function schemaNamed(name: string): FieldSchema | undefined {
  return definitions[name];
}

export function schemaOfKind(kind: string): FieldSchema {
  return (BUILT_IN_KINDS.has(kind) && definitions[kind]) || CUSTOM_RESOURCE;
}

export function childSchema(schema: FieldSchema | undefined, step: FieldPath[number]): FieldSchema | undefined {
  if (typeof step !== 'string') return resolve(schema?.items);
  const properties = schema?.properties;
  return resolve(
    properties && Object.hasOwn(properties, step) ? properties[step] : schema?.additionalProperties || undefined,
  );
}

export function schemaAt(kind: string, path: FieldPath): FieldSchema | undefined {
  return path.reduce<FieldSchema | undefined>(childSchema, schemaOfKind(kind));
}

/** Every schema that `schemaAt` can give, for the build to compile. */
export function allFieldSchemas(): FieldSchema[] {
  const all = new Set([...Object.values(definitions), CUSTOM_RESOURCE]);
  for (const { properties = {}, additionalProperties, items } of all)
    for (const child of [...Object.values(properties), additionalProperties, items])
      if (child) all.add(resolve(child) ?? child);
  return [...all];
}
