import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { ExportError } from './export-error.js';
import { inMib, LIMITS } from './limits.js';

export type Bytes = AsyncIterable<Uint8Array>;

/** How many bytes are needed to recognize a file's format. A tar header is the longest. */
const HEAD_LENGTH = 512;
/** Text is decoded in pieces of this size, since V8 asks the system for fresh memory for each much longer string. */
const PIECE_LENGTH = 2 ** 16;

export async function peek(bytes: Bytes): Promise<{ head: Buffer; all: Bytes }> {
  const source = bytes[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < HEAD_LENGTH) {
    const { done, value } = await source.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* all() {
    yield head;
    yield* { [Symbol.asyncIterator]: () => source };
  }
  return { head, all: all() };
}

export const isGzip = (head: Buffer) => head[0] === 0x1f && head[1] === 0x8b;
export const isTar = (head: Buffer) => head.toString('latin1', 257, 262) === 'ustar';

const OTHER_PACKINGS = { '504b0304': 'zip', '425a68': 'bzip2', fd377a58: 'xz', '28b52ffd': 'zstd' };

export function refuseOtherPacking(head: Buffer): void {
  const packing = Object.entries(OTHER_PACKINGS).find(([magic]) => head.toString('hex', 0, 4).startsWith(magic));
  if (packing) throw new ExportError(`is packed with ${packing[1]}; unpack it, or use gzip`);
}

export async function* gunzip(bytes: Bytes): Bytes {
  const inflater = pipeline(bytes, createGunzip({ chunkSize: 2 ** 20 }), () => {});
  let size = 0;
  for await (const chunk of inflater) {
    size += chunk.length;
    if (size > LIMITS.harmlessBytes && size > inflater.bytesWritten * LIMITS.compression) {
      throw new ExportError(`unpacks to over ${LIMITS.compression} times its size, which no export does`);
    }
    yield chunk;
  }
}

export function checkSize(size: number): void {
  if (size > LIMITS.bytes)
    throw new ExportError(`is over ${inMib(LIMITS.bytes)}; export fewer kinds, or use trueup snapshot`);
}

export async function* limited(bytes: Bytes, onSize: (size: number) => void): Bytes {
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    checkSize(size);
    onSize(size);
    yield chunk;
  }
}

export async function* decode(head: Buffer, bytes: Bytes): AsyncGenerator<string> {
  const decoder = new TextDecoder(getBOMEncoding(head) ?? 'utf-8', { fatal: true });
  const decodeChunk = (chunk?: Uint8Array) => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new ExportError('is not UTF-8 text, nor UTF-16 with a byte order mark; save it as UTF-8');
    }
  };
  for await (const chunk of bytes) {
    for (let at = 0; at < chunk.length; at += PIECE_LENGTH) yield decodeChunk(chunk.subarray(at, at + PIECE_LENGTH));
  }
  yield decodeChunk();
}
