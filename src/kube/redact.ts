import { type DeepReadonly, isObject, type JsonObject } from '../base/json.js';
import { DIGESTS, LAST_APPLIED, MEMORY, REDACTED } from './annotations.js';
import { isCredentialName, isReferenceName } from './credential-names.js';
import { containsCredential, isCredentialArgument, isLiteral } from './credentials.js';
import { isRedacted, takeDigests } from './digests.js';
import { withField } from './field-path.js';
import { type AnyObject, isKind } from './identity.js';
import type { ConfigMap, Secret } from './types.js';

// These identify things, and everything else is matched by them.
const PUBLIC_TEXTS = new Set(['name', 'namespace', 'uid', 'kind', 'apiVersion', 'image', 'volumeHandle', 'mountPath']);
const PUBLIC_SECTIONS = new Set(['labels', 'matchLabels', 'nodeSelector', 'ownerReferences', 'tolerations', 'taints']);
// In these maps the keys are the user's, so a key called `name` or `image` is nothing special.
const FREE_FORM_KEYS = new Set(['data', 'annotations']);
const OWN_ANNOTATIONS = new Set<string>([DIGESTS, ...Object.values(MEMORY)]);

/**
 * The object without Secret values and credential-like literals, or the object itself if it has none. Policies only
 * ever see this form, so a snapshot gives what the live cluster gives and nothing later can leak.
 */
export function redact<T extends AnyObject>(object: T, hashKey?: string): T {
  if (!isKind(object, 'Secret') && !isKind(object, 'ConfigMap')) return scrub(object, '') as T;
  const config = object as DeepReadonly<ConfigMap | Secret>;
  const safe = scrubConfig(config);
  if (isRedacted(config)) return withField(safe, ['metadata', 'annotations', DIGESTS], storedDigests(config)) as never;
  if (config.kind === 'ConfigMap' && !isRedacted(safe)) return safe as never;
  const digests = takeDigests(config, hashKey);
  return withField(safe, ['metadata', 'annotations', DIGESTS], digests && JSON.stringify(digests)) as never;
}

export function hasRedaction(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes(REDACTED);
}

/** For a message that code other than ours has worded. */
export function redactText(text: string): string {
  return containsCredential(text) ? `${REDACTED} (the message seems to hold a credential)` : text;
}

function storedDigests(config: AnyObject): string | undefined {
  return config.metadata.annotations?.[DIGESTS];
}

function scrubConfig<T extends DeepReadonly<ConfigMap | Secret>>(config: T): T {
  const blank = (values: object | undefined) =>
    values && Object.fromEntries(Object.keys(values).map((key) => [key, REDACTED]));
  if (config.kind === 'ConfigMap') return withField(scrub(config, '') as T, ['binaryData'], blank(config.binaryData));
  // Tools keep whole copies of a Secret in its annotations.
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

function scrub(value: unknown, key: string): unknown {
  if (typeof value === 'string') return scrubText(value, key);
  if (typeof value === 'number') return value > 999 && /pass(word|wd)?$/i.test(key) ? REDACTED : value;
  if (Array.isArray(value)) return scrubList(value, key);
  if (!isObject(value)) return value;
  // Helm values and templates embed whole Secrets.
  return value.kind === 'Secret' && (value.data || value.stringData)
    ? scrubConfig(value as never)
    : scrubMap(value, key);
}

function scrubText(text: string, key: string): string {
  if (key === LAST_APPLIED) return scrubLastApplied(text);
  if (OWN_ANNOTATIONS.has(key)) return text;
  return (isCredentialName(key) && isLiteral(text)) || containsCredential(text) ? REDACTED : text;
}

function scrubList(items: unknown[], key: string): unknown[] {
  const scrubbed = items.map((item, i) => (isCredentialArgument(items, i) ? REDACTED : scrub(item, key)));
  return scrubbed.every((item, i) => item === items[i]) ? items : scrubbed;
}

function scrubMap(map: JsonObject, parent: string): JsonObject {
  const isFreeForm = FREE_FORM_KEYS.has(parent);
  let result = map;
  for (const key in map) {
    const value = map[key];
    if (!isFreeForm && (typeof value === 'string' ? PUBLIC_TEXTS : PUBLIC_SECTIONS).has(key)) continue;
    const scrubbed = scrub(value, nameOfValue(map, key, parent));
    if (scrubbed !== value) result = { ...result, [key]: scrubbed };
  }
  return result;
}

/** The name that says what a value is, which need not be its own key. */
function nameOfValue(map: JsonObject, key: string, parent: string): string {
  // Environment variables, headers and Helm parameters are all `{ name, value }`.
  if (key === 'value') return [map.name, map.key, parent].find((name) => typeof name === 'string') as string;
  return parent.endsWith('s') && isCredentialName(parent) && !isReferenceName(key) ? parent : key;
}

/** Its shape has to survive: it tells which fields kubectl owns. */
function scrubLastApplied(text: string): string {
  try {
    const applied = JSON.parse(text);
    const safe = applied.kind === 'ConfigMap' || applied.kind === 'Secret' ? scrubConfig(applied) : scrub(applied, '');
    return safe === applied ? text : JSON.stringify(safe);
  } catch {
    return REDACTED;
  }
}
