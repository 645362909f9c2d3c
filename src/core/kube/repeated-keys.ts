import { isObject } from '../base/json.js';
import { type FieldPath, itemKeyOf } from './field-path.js';
import { childSchema, type FieldSchema } from './schema.js';

/** The first list entry whose key an earlier one has too, such as an environment variable that is set twice. */
export function repeatedKeyIn(value: unknown, schema: FieldSchema | undefined): FieldPath | undefined {
  if (!schema || typeof value !== 'object' || value === null) return undefined;
  const { mergeKeys } = schema;
  const children: [FieldPath[number], unknown][] = isObject(value)
    ? Object.entries(value)
    : mergeKeys
      ? (value as unknown[]).map((item) => [itemKeyOf(item, mergeKeys), item])
      : [];
  const seen = mergeKeys && children.length > 1 ? new Set<string>() : undefined;
  for (const [step, child] of children) {
    if (seen && typeof step === 'object' && seen.size === seen.add(JSON.stringify(step)).size) return [step];
    const inner = step !== 'status' && typeof child === 'object' && repeatedKeyIn(child, childSchema(schema, step));
    if (inner) return [step, ...inner];
  }
  return undefined;
}
