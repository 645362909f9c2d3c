import { equal, isEmpty, isObject, own } from '../base/json.js';
import { sameQuantity } from './quantity.js';
import { childSchema, type FieldSchema } from './schema.js';

// The keys that the API server fills in by default inside values that are replaced whole, such as claim templates.
const DEFAULTED_KEYS = new Set(['apiVersion', 'kind', 'status', 'volumeMode', 'divisor', 'expirationSeconds']);

/** Whether a live value is just how the API server stores the written one: respelt, defaulted or left out. */
export function isStoredAs(written: unknown, live: unknown, schema: FieldSchema | undefined): boolean {
  if (equal(written, live)) return true;
  if (isEmpty(live)) return schema !== undefined && (!written || isEmpty(written));
  if (schema?.format === 'quantity') return sameQuantity(written, live);
  if (Array.isArray(written) && Array.isArray(live)) {
    return (
      written.length === live.length && written.every((item, i) => isStoredAs(item, live[i], childSchema(schema, {})))
    );
  }
  if (!isObject(written) || !isObject(live)) return false;
  return Object.keys({ ...written, ...live }).every(
    (key) =>
      (schema?.properties && DEFAULTED_KEYS.has(key) && own(written, key) === undefined) ||
      isStoredAs(own(written, key), own(live, key), childSchema(schema, key)),
  );
}
