import { equal, isEmpty, isObject, mapValues, own } from '../../../core/base/json.js';

/**
 * Marks a patch as ours. It goes at the end of the patch's first line, since `kustomize edit` duplicates a comment
 * that has a line to itself.
 */
export const PATCH_COMMENT = '# trueup keeps this patch up to date.';

/** What is left of a patch whose operations are taken out. It holds the patch's place until it is filled again. */
export const VACANT = `${PATCH_COMMENT}\n`;
/** The last key of our inline transformers, which the patch's lines follow. */
export const PATCH_KEY = 'patch: |\n  ';

export function isOwnPatch(entry: unknown): boolean {
  return String(own(entry, 'patch')).includes(PATCH_COMMENT);
}

/** Whether the text of a patch, or of an inline transformer, has been emptied. */
function isVacant(text: unknown): boolean {
  return text === VACANT || (isOwnTransformer(text) && text.endsWith(PATCH_KEY + VACANT));
}

/** Appends operations to a patch, each only once: two clusters that share a patch ask for the same ones. */
export function withLines(text: string, operations: readonly string[], indent = ''): string {
  return operations.reduce((result, operation) => {
    const lines = operation.replace(/\n(?=.)/g, `\n${indent}`);
    if (isVacant(result)) return result.slice(0, -VACANT.length) + lines.replace('\n', ` ${VACANT}`);
    return result.replace(` ${PATCH_COMMENT}`, '').includes(lines) ? result : result + indent + lines;
  }, text);
}

/** An entry of `transformers` may be a whole transformer as a text. Ours have the marking comment in it. */
export function isOwnTransformer(entry: unknown): entry is string {
  return typeof entry === 'string' && entry.startsWith('apiVersion: builtin') && entry.includes(PATCH_COMMENT);
}

/** A document with every patch of ours emptied. */
export function vacate(value: unknown): unknown {
  if (isOwnPatch(value)) return { ...(value as object), patch: VACANT };
  if (isOwnTransformer(value)) return value.slice(0, value.indexOf(PATCH_KEY)) + PATCH_KEY + VACANT;
  if (Array.isArray(value)) return value.map(vacate);
  return isObject(value) ? mapValues(value, vacate) : value;
}

/** A document without emptied patches, and without the lists and maps that held nothing else. */
export function withoutVacancies(value: unknown): unknown {
  if (isVacant(own(value, 'patch') ?? value)) return undefined;
  if (typeof value !== 'object' || isEmpty(value)) return value;
  const entries = Object.entries(value as object).map(([key, item]) => [key, withoutVacancies(item), item]);
  if (entries.every(([, kept, item]) => kept === item)) return value;
  const left = entries.filter(([, kept]) => kept !== undefined);
  const tidied = Array.isArray(value) ? left.map(([, kept]) => kept) : Object.fromEntries(left);
  return equal(tidied, Array.isArray(value) ? [] : {}) ? undefined : tidied;
}
