import { createHash, createHmac } from 'node:crypto';
import { compareText } from '../base/collections.js';
import { type DeepReadonly, own } from '../base/json.js';
import { escapeCharacter } from '../base/text.js';
import { DIGESTS, REDACTED } from './annotations.js';
import type { ConfigMap, Secret } from './types.js';

type Config = DeepReadonly<ConfigMap | Secret>;

/** What the contents of a ConfigMap or Secret were before redaction. */
export interface Digests {
  /** A digest of each value. */
  readonly keys: Readonly<Record<string, string>>;
  /** For a Secret: tells one hash key from another, and nothing about it. */
  readonly hashKeyId?: string;
  /** For a ConfigMap: the 32-bit FNV-1 of `data` as Go prints it in JSON, which is how operators hash it. */
  readonly fnv32?: number;
}

const DIGEST_LENGTH = 32;

function valuesOf(config: Config): [string, string][] {
  const values = { ...config.data, ...(config.kind === 'Secret' ? config.stringData : config.binaryData) };
  return Object.entries(values).map(([key, value]) => [key, String(value)]);
}

export function isRedacted(config: Config): boolean {
  return valuesOf(config).some(([, value]) => value === REDACTED);
}

/** Undefined for a Secret that was read without a hash key. */
export function digestsOf(config: Config): Digests | undefined {
  if (!isRedacted(config) && config.kind === 'ConfigMap') return takeDigests(config);
  const stored = own(config.metadata.annotations, DIGESTS);
  return typeof stored === 'string' ? JSON.parse(stored) : undefined;
}

export function takeDigests(config: Config, hashKey?: string): Digests | undefined {
  const digestAll = (hash: (value: string) => string) =>
    Object.fromEntries(
      valuesOf(config)
        .sort(([a], [b]) => compareText(a, b))
        .map(([key, value]) => [key, hash(value).slice(0, DIGEST_LENGTH)]),
    );
  if (config.kind === 'ConfigMap') {
    return { keys: digestAll((value) => createHash('sha256').update(value).digest('hex')), fnv32: fnv32(config.data) };
  }
  if (!hashKey) return undefined;
  const hmac = (text: string) => createHmac('sha256', hashKey).update(text).digest('hex');
  // With the name mixed in, a snapshot does not show which Secrets share a password.
  const { namespace, name } = config.metadata;
  return { keys: digestAll((value) => hmac(`${namespace}/${name}/${value}`)), hashKeyId: hmac('id').slice(0, 8) };
}

function fnv32(data: Readonly<Record<string, string>> | undefined): number {
  const pairs = Object.entries(data ?? {}).sort(([a], [b]) => compareText(a, b));
  const json = data ? `{${pairs.map((pair) => pair.map((text) => JSON.stringify(text)).join(':')).join(',')}}` : 'null';
  const bytes = Buffer.from(json.replace(/[<>&\u2028\u2029]/g, escapeCharacter));
  return bytes.reduce((hash, byte) => (Math.imul(hash, 0x01000193) ^ byte) >>> 0, 0x811c9dc5);
}
