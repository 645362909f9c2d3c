import { createHmac } from 'node:crypto';
import { compareText } from '../base/collections.js';
import { type DeepReadonly, own, sha256 } from '../base/json.js';
import { escapeCharacter } from '../base/text.js';
import { DIGESTS, FNV32, REDACTED } from './annotations.js';
import type { AnyObject } from './identity.js';
import { isKind } from './identity.js';
import { isLeftOut } from './left-out.js';
import type { ConfigMap, Secret } from './types.js';

export type Config = DeepReadonly<ConfigMap | Secret>;

export function isConfig(object: AnyObject): object is Config {
  return isKind(object, 'Secret') || isKind(object, 'ConfigMap');
}

/** Kubernetes puts this ConfigMap in every namespace. Its uid is random and lasting, so it can be an HMAC key. */
export const KEY_CONFIG_MAP = 'kube-root-ca.crt';

/** Hashes of a ConfigMap's or Secret's data, taken before redaction, so that a policy can notice a change. */
export interface Digests {
  /** For each data key, an HMAC of its value. The HMAC's key is never stored in Git. */
  readonly keys: Readonly<Record<string, string>>;
  /** Identifies the HMAC's key without revealing it. Digests can be compared only if this is the same. */
  readonly hashKeyId?: string;
  /** For a ConfigMap without a credential: the 32-bit FNV-1 of `data` as Go prints it in JSON, as operators hash it. */
  readonly fnv32?: number;
}

export interface HashKeys {
  /** The value of `TRUEUP_HASH_KEY`. */
  readonly hashKey?: string;
  /** The uid of the namespace's `KEY_CONFIG_MAP`: the key for a ConfigMap's digests if there is no `hashKey`. */
  readonly namespaceKey?: string;
}

const DIGEST_LENGTH = 32;

function valuesOf(config: Config): [string, string][] {
  const values = { ...config.data, ...(config.kind === 'Secret' ? config.stringData : config.binaryData) };
  return Object.entries(values).map(([key, value]) => [key, String(value)]);
}

export function isRedacted(config: Config): boolean {
  return valuesOf(config).some(([, value]) => value === REDACTED);
}

/** The digests of a ConfigMap's or Secret's data. Undefined for a Secret that was read without a hash key. */
export function digestsOf(config: Config): Digests | undefined {
  const { annotations = {} } = config.metadata;
  if (![DIGESTS, FNV32].some((key) => Object.hasOwn(annotations, key))) return undefined;
  const stored = (key: string) => JSON.parse(String(own(annotations, key) ?? null)) ?? undefined;
  // A snapshot keeps only the annotations that a policy reads, so these are getters that read theirs on demand.
  return {
    get keys() {
      return stored(DIGESTS)?.keys ?? {};
    },
    get hashKeyId() {
      return stored(DIGESTS)?.hashKeyId;
    },
    get fnv32() {
      return stored(FNV32);
    },
  };
}

/** Computes the annotations that `digestsOf` reads. An object from a snapshot keeps the digests that it has. */
export function digestAnnotations(
  config: Config,
  hasCredential: boolean,
  keys: HashKeys,
): Record<string, string | undefined> {
  const [stored, storedFnv] = [DIGESTS, FNV32].map((key) => config.metadata.annotations?.[key]);
  if (config.kind === 'Secret') return { [DIGESTS]: isRedacted(config) ? stored : secretDigests(config, keys) };
  if (isLeftOut(stored) || stored?.includes('"hashKeyId"')) return { [DIGESTS]: stored, [FNV32]: storedFnv };
  // Each value's plain SHA-256. A snapshot of format 1 has stored these for a ConfigMap whose data it redacted.
  const plain: [string, string][] = stored
    ? Object.entries(JSON.parse(stored).keys)
    : valuesOf(config).map(([key, value]) => [key, sha256(value).slice(0, DIGEST_LENGTH)]);
  const [lasting, ownKey] = [keys.hashKey ?? keys.namespaceKey, config.metadata.uid];
  // The last resort is the ConfigMap's own uid, under a fixed id. Recreating the ConfigMap then counts as a change.
  const digests = lasting
    ? keyed(config, plain, lasting)
    : ownKey && { ...keyed(config, plain, ownKey), hashKeyId: 'uid' };
  return {
    [DIGESTS]: digests ? JSON.stringify(digests) : undefined,
    [FNV32]: hasCredential || !digests ? undefined : String(fnv32(config.data)),
  };
}

function secretDigests(secret: Config, { hashKey }: HashKeys): string | undefined {
  return hashKey ? JSON.stringify(keyed(secret, valuesOf(secret), hashKey)) : undefined;
}

function keyed({ metadata: { namespace, name } }: Config, values: readonly [string, string][], key: string): Digests {
  const hmac = (text: string) => createHmac('sha256', key).update(text).digest('hex');
  // With the name mixed in, a snapshot does not show which objects share a password.
  const keys = values
    .toSorted(([a], [b]) => compareText(a, b))
    .map(([entry, value]) => [entry, hmac(`${namespace}/${name}/${value}`).slice(0, DIGEST_LENGTH)]);
  return { keys: Object.fromEntries(keys), hashKeyId: hmac('id').slice(0, 8) };
}

function fnv32(data: Readonly<Record<string, string>> | undefined): number {
  const pairs = Object.entries(data ?? {}).sort(([a], [b]) => compareText(a, b));
  const json = data ? `{${pairs.map((pair) => pair.map((text) => JSON.stringify(text)).join(':')).join(',')}}` : 'null';
  const bytes = Buffer.from(json.replace(/[<>&\u2028\u2029]/g, escapeCharacter));
  return bytes.reduce((hash, byte) => (Math.imul(hash, 0x01000193) ^ byte) >>> 0, 0x811c9dc5);
}
