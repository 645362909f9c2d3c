import { createHmac, hkdfSync } from 'node:crypto';
import type { Location } from '../base/json-schema.js';
import { NONCE_BYTES, seal, unseal } from '../base/seal.js';
import { type AnyObject, idOf } from './identity.js';
import { isLeftOut, markWith, NOTE, notesOn } from './left-out.js';

const KEY_BYTES = 32;
/** Texts are padded to a multiple of this, so that the length of a password does not show. */
const BLOCK_BYTES = 64;
/** The key does not go through a slow hash, so a short one could be guessed by anyone who has the snapshot. */
const MIN_KEY_LENGTH = 16;

export const KEY_ADVICE = `set TRUEUP_HASH_KEY to at least ${MIN_KEY_LENGTH} random characters (openssl rand -hex 32 makes such a key)`;

export function mayEncrypt(hashKey: string | undefined): hashKey is string {
  return hashKey !== undefined && hashKey.length >= MIN_KEY_LENGTH;
}

/**
 * Encrypts the private text of a snapshot. The nonce is an HMAC of the text and its place, so an unchanged cluster gives
 * the same bytes, while two places with one password look unrelated.
 */
export class TextCipher {
  private readonly key: Buffer;
  private readonly nonceKey: Buffer;

  constructor(hashKey: string) {
    const derived = Buffer.from(hkdfSync('sha256', hashKey, '', 'trueup snapshot text', 2 * KEY_BYTES));
    [this.key, this.nonceKey] = [derived.subarray(0, KEY_BYTES), derived.subarray(KEY_BYTES)];
  }

  /** Gives the placeholder that the snapshot stores: `<left out by trueup: private encrypted:…>`. */
  encrypt(object: AnyObject, location: Location, text: unknown): string {
    const [place, json] = [placeOf(object, location), Buffer.from(JSON.stringify(text))];
    const padded = Buffer.alloc(Math.ceil(json.length / BLOCK_BYTES) * BLOCK_BYTES, ' ');
    json.copy(padded);
    const nonce = createHmac('sha256', this.nonceKey).update(place).update(padded).digest().subarray(0, NONCE_BYTES);
    const sealed = seal(padded, this.key, nonce, place);
    return markWith([NOTE.private, NOTE.encrypted + sealed.toString('base64url')]);
  }

  /** The object with every text decrypted that this key can open. The other texts stay placeholders. */
  decrypted<T extends AnyObject>(object: T): T {
    const location: (string | number)[] = [];
    const visit = (value: unknown): unknown => {
      if (isLeftOut(value)) return this.decrypt(object, location, value) ?? value;
      if (typeof value !== 'object' || value === null) return value;
      let result = value;
      for (const [key, inner] of Object.entries(value)) {
        location.push(key);
        const opened = visit(inner);
        location.pop();
        if (opened === inner) continue;
        result = Array.isArray(result) ? result.with(Number(key), opened) : { ...result, [key]: opened };
      }
      return result;
    };
    return visit(object) as T;
  }

  private decrypt(object: AnyObject, location: Location, mark: string): unknown {
    const note = encryptedIn(mark);
    if (!note) return undefined;
    return unseal(Buffer.from(note.slice(NOTE.encrypted.length), 'base64url'), this.key, placeOf(object, location));
  }
}

export function encryptedIn(mark: string): string | undefined {
  return notesOn(mark).find((note) => note.startsWith(NOTE.encrypted));
}

function placeOf(object: AnyObject, location: Location): string {
  return JSON.stringify([idOf(object), ...location.map(String)]);
}
