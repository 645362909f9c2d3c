import { equal, isObject, own } from '../base/json.js';
import { isEmpty } from '../kube/diff.js';

/** The first line of each patch of ours. It is inside the patch's text, where `kustomize edit` leaves it alone. */
export const PATCH_COMMENT = '# trueup keeps this patch up to date.';

/** What is left of a patch whose operations are taken out. It holds the patch's place until it is filled again. */
export const VACANT = `${PATCH_COMMENT}\n`;

export function isOwnPatch(entry: unknown): boolean {
  return String(own(entry, 'patch')).startsWith(PATCH_COMMENT);
}

/** An inline transformer is a text that holds a patch. */
export function isOwnTransformer(entry: unknown): entry is string {
  return typeof entry === 'string' && entry.startsWith('apiVersion: builtin') && entry.includes(PATCH_COMMENT);
}

/** A document with every patch of ours emptied. */
export function vacate(value: unknown): unknown {
  if (isOwnPatch(value)) return { ...(value as object), patch: VACANT };
  if (isOwnTransformer(value)) return value.slice(0, value.indexOf(PATCH_COMMENT)) + VACANT;
  if (Array.isArray(value)) return value.map(vacate);
  return isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, vacate(item)])) : value;
}

/** A document without emptied patches, and without the lists and maps that held nothing else. */
export function withoutVacancies(value: unknown): unknown {
  if (own(value, 'patch') === VACANT || (isOwnTransformer(value) && value.endsWith(VACANT))) return undefined;
  if (typeof value !== 'object' || isEmpty(value)) return value;
  const entries = Object.entries(value as object).map(([key, item]) => [key, withoutVacancies(item), item]);
  if (entries.every(([, kept, item]) => kept === item)) return value;
  const left = entries.filter(([, kept]) => kept !== undefined);
  const tidied = Array.isArray(value) ? left.map(([, kept]) => kept) : Object.fromEntries(left);
  return equal(tidied, Array.isArray(value) ? [] : {}) ? undefined : tidied;
}
