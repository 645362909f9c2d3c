import { unique } from '../../../core/base/collections.js';
import type { JsonObject } from '../../../core/base/json.js';
import { isObject } from '../../../core/base/json.js';
import { readDocument } from '../../../core/yaml/documents.js';
import { listAt, textAt, textsIn, valueAt } from '../../../core/yaml/location.js';
import type { Key } from '../../git/tools/helm/keys.js';
import { keyOfParameter, leafKeysIn, splitKey } from '../../git/tools/helm/layers.js';

/** Where a snapshot notes which keys a source's inline values and parameters set. It never has their values. */
export const INLINE_KEYS = 'inlineKeys';

export type InlineKeys = Partial<Record<'values' | 'parameters', string[]>>;

const MAX_DEPTH = 4;
/** Any other key may be free text, such as an address or a token, so its parent stands for it. */
const PLAIN_STEP = /^[A-Za-z][\w-]{0,31}$/;

/** The keys that a source's `helm` sets. A list is left out if its keys cannot be told. */
export function inlineKeysIn({ values, valuesObject, parameters }: JsonObject): InlineKeys {
  const given = valuesObject ?? (typeof values === 'string' ? readDocument(values) : undefined);
  const names = listAt(parameters).map((parameter) => keyOfParameter(textAt(parameter, 'name') ?? ''));
  return {
    values: isObject(given) ? noted(leafKeysIn(given)) : undefined,
    parameters: names.length > 0 ? noted(names) : undefined,
  };
}

function noted(keys: readonly Key[]): string[] | undefined {
  const plain = keys.map((key) => {
    const end = key.findIndex((step, i) => i === MAX_DEPTH || !PLAIN_STEP.test(step));
    return (end < 0 ? key : key.slice(0, end)).join('.');
  });
  return plain.includes('') ? undefined : unique(plain).sort();
}

/** The keys that the state has noted. Undefined if it has none, or one has been redacted. */
export function inlineKeysOf(helm: JsonObject, list: keyof InlineKeys): Key[] | undefined {
  const texts = valueAt(helm, [INLINE_KEYS, list]);
  const keys = textsIn(texts).map(splitKey);
  return texts && keys.flat().every((step) => PLAIN_STEP.test(step)) ? keys : undefined;
}
