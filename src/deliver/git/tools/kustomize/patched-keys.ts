import { unique } from '../../../../core/base/collections.js';
import { isObject } from '../../../../core/base/json.js';
import type { FieldPath } from '../../../../core/kube/field-path.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { readDocument } from '../../../../core/yaml/documents.js';
import { textAt, valueAt } from '../../../../core/yaml/location.js';
import { mayBeNamed } from '../directory/definition-writes.js';

const ANY = '*';
/** Any other key may be free text, such as an address or a token, so its parent stands for it. */
const PLAIN_KEY = /^[A-Za-z]{1,40}$/;
const PLAIN_NAME = /^[A-Za-z][A-Za-z\d-]{0,62}$/;
const IDENTIFYING = ['apiVersion', 'kind', 'name', 'namespace'];

/** The keys that some patches overwrite, each as `Kind/name/key`. It has none of their values, so a snapshot may keep it. */
export function keysPatchedBy(patches: readonly unknown[]): string[] {
  const keys = patches.flatMap((entry) => {
    const content = readDocument(textAt(entry, 'patch') ?? '');
    const target = valueAt(entry, ['target']) ?? {
      kind: textAt(content, 'kind'),
      name: textAt(content, 'metadata', 'name'),
    };
    const [kind, name] = ['kind', 'name'].map((key) => PLAIN_NAME.exec(textAt(target, key) ?? '')?.[0] ?? ANY);
    const overwritten = Array.isArray(content)
      ? content.flatMap(keyOfOperation)
      : isObject(content)
        ? keysOfMerge(content, ANY)
        : [ANY];
    return overwritten.map((key) => `${kind}/${name}/${key}`);
  });
  return unique(keys).sort();
}

/** An operation replaces all that lies under its path, unless it only tests or appends. */
function keyOfOperation(operation: unknown): string[] {
  const steps = (textAt(operation, 'path') ?? '').split('/');
  if (textAt(operation, 'op') === 'test' || steps.at(-1) === '-') return [];
  return [steps.findLast((step) => PLAIN_KEY.test(step)) ?? ANY];
}

/** A merge patch replaces scalars, and the lists whose entries have no names. */
function keysOfMerge(value: unknown, key: string): string[] {
  if (Array.isArray(value) && value.length > 0 && value.every((entry) => textAt(entry, 'name')))
    return value.flatMap((entry) => keysOfMerge(entry, key));
  if (!isObject(value)) return [key];
  return Object.entries(value)
    .filter(([step]) => !IDENTIFYING.includes(step))
    .flatMap(([step, inner]) => keysOfMerge(inner, PLAIN_KEY.test(step) ? step : key));
}

/** Whether patches with these keys may overwrite a field of an object. */
export function mayBePatched(keys: readonly string[], object: AnyObject, path: FieldPath): boolean {
  return keys.some((text) => {
    const [kind, name = ANY, key = ANY] = text.split('/');
    return (
      (kind === ANY || kind === object.kind) &&
      (name === ANY || mayBeNamed(object, name)) &&
      (key === ANY || path.includes(key))
    );
  });
}
