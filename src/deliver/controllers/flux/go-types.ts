import { lazy, uniqueBy } from '../../../core/base/collections.js';
import { equal, isEmpty, isObject, type JsonObject } from '../../../core/base/json.js';
import { readPackageFile } from '../../../core/base/package.js';
import { type FieldPath, formatPath, getField, overlaps } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { childSchema, type FieldSchema, schemaAt, schemaNamed, schemaOfKind } from '../../../core/kube/schema.js';

// Flux reads a manifest of one of Kubernetes' own kinds into its Go type, and sends what that gives. A custom resource
// passes unchanged.

interface GoType {
  /** The fields that Go cannot leave out, each with the blank that it sends. */
  readonly adds: Readonly<JsonObject>;
  /** The fields that it sends although they are false, 0 or empty. */
  readonly keeps: readonly string[];
}

const typesByFields = lazy(() => {
  const types = Object.entries<GoType>(JSON.parse(readPackageFile('schemas/flux.json')));
  return new Map(types.map(([name, type]) => [schemaNamed(name)?.properties, type]));
});

function goTypeOf(schema: FieldSchema | undefined): GoType | undefined {
  return schema?.properties && typesByFields().get(schema.properties);
}

function drops(struct: FieldSchema | undefined, key: string, value: unknown): boolean {
  const isBlank = !value || (isEmpty(value) && !childSchema(struct, key)?.properties);
  return isBlank && goTypeOf(struct)?.keeps.includes(key) === false;
}

export function asFluxSends(manifest: AnyObject): AnyObject {
  const sent = (value: unknown, schema: FieldSchema | undefined): unknown => {
    if (Array.isArray(value)) return value.map((item) => sent(item, childSchema(schema, {})));
    const type = goTypeOf(schema);
    if (!type || !isObject(value)) return value;
    const kept = Object.entries(value).filter(([key, inner]) => !drops(schema, key, inner));
    return {
      ...type.adds,
      ...Object.fromEntries(kept.map(([key, inner]) => [key, sent(inner, childSchema(schema, key))])),
    };
  };
  return sent(manifest, schemaOfKind(kindOf(manifest))) as AnyObject;
}

/** Whether Flux leaves a field out of what it sends, if a manifest gives it this value. */
export function isDroppedByFlux(kind: string, path: FieldPath, value: unknown): boolean {
  const key = path.at(-1);
  return typeof key === 'string' && drops(schemaAt(kind, path.slice(0, -1)), key, value);
}

/** The fields of an object that Flux would overwrite with a blank, for a manifest that names only some others. */
export function blankedByFlux(object: AnyObject, named: readonly FieldPath[]): FieldPath[] {
  const kind = kindOf(object);
  const blankedIn = (parent: FieldPath): FieldPath[] =>
    Object.entries(goTypeOf(schemaAt(kind, parent))?.adds ?? {}).flatMap(([key, blank]) => {
      const [item, path] = [parent.at(-1), [...parent, key]];
      const [schema, value] = [schemaAt(kind, path), getField(object, path)];
      // Server-side apply merges a struct field by field, and a list with keys entry by entry.
      if (isObject(blank) && !schema?.atomic) return blankedIn(path);
      if (schema?.mergeKeys || (typeof item === 'object' && key in item)) return [];
      return isEmpty(value) || equal(value, blank) ? [] : [path];
    });
  const parents = named.flatMap((path) => path.map((_, i) => path.slice(0, i)));

  const blanked = uniqueBy(uniqueBy(parents, formatPath).flatMap(blankedIn), formatPath);
  return blanked.filter((path) => !named.some((one) => overlaps(path, one)));
}
