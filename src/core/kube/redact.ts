import { equal, isObject, type JsonObject, mapValues } from '../base/json.js';
import { annotationOf, DIGESTS, FNV32, LAST_APPLIED, MEMORY, REDACTED } from './annotations.js';
import { isCredentialName, isReferenceName } from './credential-names.js';
import { containsCredential, isCredentialArgument, isLiteral, isSpeltOut } from './credentials.js';
import { applyDifferences } from './diff.js';
import { type Config, digestAnnotations, type HashKeys, isConfig, isRedacted, KEY_CONFIG_MAP } from './digests.js';
import { withField } from './field-path.js';
import { withoutFreeText, zoneOf } from './free-text.js';
import type { AnyObject } from './identity.js';
import { kindOf } from './kinds.js';
import { isLeftOut } from './left-out.js';
import { withoutReviewedText } from './reviewed-text.js';
import type { Secret } from './types.js';

// Never redacted: policies select objects by these fields, and objects refer to each other by them.
const PUBLIC_TEXTS = new Set(['name', 'namespace', 'uid', 'kind', 'apiVersion', 'image', 'volumeHandle', 'mountPath']);
const PUBLIC_SECTIONS = new Set(['labels', 'matchLabels', 'nodeSelector', 'ownerReferences', 'tolerations', 'taints']);
// In these maps the keys are the user's, so a key called `name` or `image` is nothing special.
const FREE_FORM_KEYS = new Set(['data', 'annotations']);
const OWN_ANNOTATIONS = new Set<string>([DIGESTS, FNV32, ...Object.values(MEMORY)]);

/** Gives the texts that are in Git already, such as the policies' source. A value that they spell out is no secret. */
export type PublicTexts = () => readonly string[];

const NONE: PublicTexts = () => [];

/** The object without Secret values and credential-like literals, or the object itself if it has none. */
export function redact<T extends AnyObject>(object: T, publicTexts = NONE): T {
  return (isConfig(object) ? scrubConfig(object, publicTexts) : scrub(object, '', publicTexts)) as T;
}

/**
 * An object as policies see it: redacted and, for a ConfigMap or Secret, with digests of its data. Every source is read
 * through this, so a snapshot gives the same plan as the cluster, and no later step has a credential to leak.
 */
export function forPolicies<T extends AnyObject>(object: T, keysOf: () => HashKeys, publicTexts = NONE): T {
  const safe = withoutReviewed(redact(object, publicTexts), publicTexts);
  if (!isConfig(object)) return safe;
  const hasCredential = isRedacted(safe as never);
  const { name, labels = {} } = object.metadata;
  const hidden = [
    // An operator may add a label with a plain hash of the data, on which a guessed password could be tested.
    ...Object.keys(hasCredential ? labels : {})
      .filter((key) => /hash|checksum/i.test(key))
      .map((key) => ({ path: ['metadata', 'labels', key], to: REDACTED })),
    ...(name === KEY_CONFIG_MAP ? [{ path: ['metadata', 'uid'], to: undefined }] : []),
  ];
  const digests = Object.entries(digestAnnotations(object, hasCredential, keysOf())).map(([key, to]) => ({
    path: ['metadata', 'annotations', key],
    to,
  }));
  return applyDifferences(safe, [...hidden, ...digests]);
}

/** Manifests of earlier releases quoted the text that they replaced in `trueup/reviewed`. This removes such quotes. */
function withoutReviewed<T extends AnyObject>(object: T, publicTexts: PublicTexts): T {
  const reviewed = annotationOf(object, MEMORY.reviewed);
  if (!reviewed) return object;
  const safe = withoutReviewedText(kindOf(object), reviewed, (text) => isSpeltOut([text], publicTexts()));
  return safe === reviewed ? object : withField(object, ['metadata', 'annotations', MEMORY.reviewed], safe);
}

export function hasRedaction(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes(REDACTED);
}

/** Redacts a whole message from another program, such as kubectl, if it seems to quote a credential. */
export function redactText(text: string): string {
  return containsCredential(text) ? `${REDACTED} (the message seems to hold a credential)` : text;
}

function scrubConfig<T extends Config>(config: T, publicTexts: PublicTexts): T {
  const blank = (values: object | undefined) => values && mapValues(values, () => REDACTED);
  if (config.kind === 'ConfigMap')
    return withField(scrub(config, '', publicTexts) as T, ['binaryData'], blank(config.binaryData));
  // A Secret loses its annotations too, since tools such as `kubectl apply` keep a whole copy of it there.
  const { apiVersion, kind, type, immutable, metadata = { name: '' } } = config;
  const { annotations: _, managedFields: __, ...identity } = metadata as Secret['metadata'];
  return {
    apiVersion,
    kind,
    metadata: identity,
    type,
    immutable,
    data: blank({ ...config.data, ...config.stringData }),
  } as never;
}

function scrub(value: unknown, key: string, publicTexts: PublicTexts): unknown {
  if (typeof value === 'string') return scrubText(value, key, publicTexts);
  if (typeof value === 'number') return value > 999 && /pass(word|wd)?$/i.test(key) ? REDACTED : value;
  if (Array.isArray(value)) return scrubList(value, key, publicTexts);
  if (!isObject(value)) return value;
  // Helm values and templates embed whole Secrets.
  return value.kind === 'Secret' && (value.data || value.stringData)
    ? scrubConfig(value as never, publicTexts)
    : scrubMap(value, key, publicTexts);
}

function scrubText(text: string, key: string, publicTexts: PublicTexts): string {
  if (key === LAST_APPLIED) return scrubLastApplied(text);
  if (OWN_ANNOTATIONS.has(key) || isLeftOut(text)) return text;
  if (containsCredential(text)) return isSpeltOut([text], publicTexts()) ? text : REDACTED;
  return isCredentialName(key) && isLiteral(text) && !isSpeltOut([key, text], publicTexts()) ? REDACTED : text;
}

function scrubList(items: unknown[], key: string, publicTexts: PublicTexts): unknown[] {
  let result = items;
  for (let i = 0; i < items.length; i++) {
    const scrubbed = isSecretArgument(items, i, publicTexts) ? REDACTED : scrub(items[i], key, publicTexts);
    if (scrubbed === items[i]) continue;
    if (result === items) result = [...items];
    result[i] = scrubbed;
  }
  return result;
}

function isSecretArgument(words: readonly unknown[], i: number, publicTexts: PublicTexts): boolean {
  const word = words[i];
  if (isLeftOut(word) || !isCredentialArgument(words, i)) return false;
  const withFlag = words.slice(Math.max(0, i - Number(!String(word).startsWith('-'))), i + 1);
  return !isSpeltOut(withFlag.map(String), publicTexts());
}

function scrubMap(map: JsonObject, parent: string, publicTexts: PublicTexts): JsonObject {
  const isFreeForm = FREE_FORM_KEYS.has(parent);
  let result = map;
  for (const key in map) {
    const value = map[key];
    // A `volumeHandle` is public unless it has an `@`: some CSI drivers put a login in it.
    const isPublic =
      typeof value === 'string'
        ? PUBLIC_TEXTS.has(key) && !(key === 'volumeHandle' && value.includes('@'))
        : PUBLIC_SECTIONS.has(key);
    if (!isFreeForm && isPublic) continue;
    const scrubbed = scrub(value, nameOfValue(map, key, parent), publicTexts);
    if (scrubbed !== value) result = { ...result, [key]: scrubbed };
  }
  return result;
}

/** The name by which a value is judged: mostly its key, but `DB_PASSWORD` in `{ name: DB_PASSWORD, value: … }`. */
function nameOfValue(map: JsonObject, key: string, parent: string): string {
  // Environment variables, headers and Helm parameters are all `{ name, value }`.
  if (key === 'value') return [map.name, map.key, parent].find((name) => typeof name === 'string') as string;
  return parent.endsWith('s') && isCredentialName(parent) && !isReferenceName(key) ? parent : key;
}

/** The last-applied annotation is a copy of the whole object. Its keys are enough to tell what kubectl owns. */
function scrubLastApplied(text: string): string {
  try {
    const applied = JSON.parse(text);
    const safe = withoutFreeText(applied, applied.apiVersion && applied.kind ? zoneOf(applied) : 'resource');
    return equal(safe, applied) ? text : JSON.stringify(safe);
  } catch {
    return REDACTED;
  }
}
