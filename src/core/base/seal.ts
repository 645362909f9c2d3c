import { createCipheriv, createDecipheriv } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
export const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts and signs some JSON. It opens only with the same key and the same `place`. */
export function seal(json: Buffer, key: Buffer, nonce: Buffer, place = ''): Buffer {
  const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(place));
  return Buffer.concat([nonce, cipher.update(json), cipher.final(), cipher.getAuthTag()]);
}

/** The value that was sealed. Undefined if the key or the place is another, or the bytes have changed. */
export function unseal(sealed: Buffer, key: Buffer, place = ''): unknown {
  try {
    const decipher = createDecipheriv(CIPHER, key, sealed.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAAD(Buffer.from(place)).setAuthTag(sealed.subarray(-TAG_BYTES));
    const json = Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    return JSON.parse(json.toString());
  } catch {
    return undefined;
  }
}
