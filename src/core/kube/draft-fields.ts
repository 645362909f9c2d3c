import type { Violation } from '../base/json-schema.js';
import { MISSING } from '../base/validator.js';
import { suggest } from '../base/words.js';
import { type FieldPlace, getField } from './field-path.js';
import type { AnyObject } from './identity.js';
import { BUILT_IN_KINDS, kindOf, normalizeKind } from './kinds.js';
import { formatPlace, hasPlace, isEveryEntry, mapKeyOf, parsePattern, placesOf, writePlace } from './path-pattern.js';
import { childSchema, type FieldSchema, fieldValidator, schemaOfKind } from './schema.js';
import { podSpecPathOf, podTemplateOf, WORKLOAD_KINDS } from './workloads.js';

/** One field of a draft. */
export interface DraftField {
  /** Its path as the plan prints it, such as `spec.template.spec.containers[db].image`. */
  readonly path: string;
  /** Whether the field is set. Unlike `get`, this does not make a snapshot keep the value. */
  readonly exists: boolean;
  /** Set if the field is in a container, or at a list index, that does not exist: the path of that entry. */
  readonly missingEntry?: string;
  get(): unknown;
  /** Sets the field, or removes it if the value is undefined. */
  set(value: unknown): void;
}

/** A path that starts with this is in the pod's spec, wherever a kind keeps that. */
const POD_PREFIX = 'pod.';

/** The fields of a draft that a path matches. Write the path as the plan prints it; `[*]` is every entry of a list. */
export function fieldsAt(draft: AnyObject, path: string): DraftField[] {
  const written = parsePattern(path);
  if (!written) throw new Error(`${path} is not a field path`);
  const isInPod = path.startsWith(POD_PREFIX);
  if (isInPod && !podTemplateOf(draft))
    return [{ path, exists: false, missingEntry: 'pod template', get: () => undefined, set() {} }];
  const pattern = isInPod ? [...podSpecPathOf(draft).map(String), ...written.slice(1)] : written;
  return placesOf(draft, pattern, schemaOfKind(kindOf(draft))).map((place) => {
    const isNeeded = (step: FieldPlace[number], i: number) =>
      typeof step === 'number' ||
      (typeof step === 'object' && i < place.length - 1 && /containers$/i.test(String(place[i - 1])));
    const missing = place.findIndex((step, i) => isNeeded(step, i) && !hasPlace(draft, place.slice(0, i + 1)));
    return {
      path: formatPlace(place),
      exists: hasPlace(draft, place),
      missingEntry: missing < 0 ? undefined : formatPlace(place.slice(0, missing + 1)),
      get: () => getField(draft, place),
      set: (value) => writePlace(draft, place, value),
    };
  });
}

/** What Kubernetes' schema says about one field of a kind. For a custom resource only `metadata` has a schema. */
export interface FieldDescription {
  /** Set if the kind has no such field: the message that says why. */
  readonly fault?: string;
  /** The type of the field's value. Undefined if the schema allows anything. */
  readonly holds?: 'number' | 'quantity' | 'other';
  violationsOf(value: unknown): Violation[];
}

const POD_KINDS = [...WORKLOAD_KINDS, 'ReplicaSet', 'Job', 'Pod'];

export function describeField(kind: string, path: string): FieldDescription {
  const refuse = (fault: string) => ({ fault, violationsOf: () => [] });
  if (path.startsWith(POD_PREFIX)) {
    const hasNoPods = BUILT_IN_KINDS.has(normalizeKind(kind)) && !POD_KINDS.includes(normalizeKind(kind));
    return hasNoPods
      ? refuse(`is not a field of a ${kind}, which has no pods`)
      : describeField('Pod', `spec.${path.slice(POD_PREFIX.length)}`);
  }
  const pattern = parsePattern(path);
  if (!pattern)
    return refuse(
      'is not a field path; write it as in spec.template.spec.containers[db].image or metadata.labels["example.com/tier"]',
    );
  let schema: FieldSchema | undefined = schemaOfKind(normalizeKind(kind));
  let isEntry = false;
  for (const step of pattern) {
    const key = mapKeyOf(step, schema);
    const fault = schema && stepFault(key, isEveryEntry(step), schema);
    if (fault) return refuse(`is not a field of a ${kind}: ${fault}`);
    [schema, isEntry] = [childSchema(schema, key ?? {}), key === undefined];
  }
  const types = [schema?.type].flat();
  const holds = schema?.format === 'quantity' ? 'quantity' : types.includes('integer') ? 'number' : schema && 'other';
  // A list entry need not have its required fields: the path gives its key, and the live entry may have the others.
  const counts = ({ location, message }: Violation) => !(isEntry && location.length === 1 && message === MISSING);
  return { holds, violationsOf: (value) => (schema ? fieldValidator.check(schema, value).filter(counts) : []) };
}

function stepFault(key: string | undefined, isEvery: boolean, schema: FieldSchema): string | undefined {
  if (key === undefined)
    return schema.type === 'array' ? undefined : `${isEvery ? '[*]' : 'an entry'} needs a list before it`;
  if (schema.type === 'array') return `a list needs [name] or [*] before ${key}`;
  if (childSchema(schema, key) || (schema.properties && schema.additionalProperties !== false)) return undefined;
  if (schema.properties) return `there is no ${key}${suggest(key, Object.keys(schema.properties))}`;
  return schema.type === 'object'
    ? undefined
    : `there is nothing under a value, such as ${key}; a key with dots is written ["a.b"]`;
}
