import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getOrCreate, perObject } from '../../../core/base/collections.js';
import { sha256 } from '../../../core/base/json.js';
import { NONCE_BYTES, seal, unseal } from '../../../core/base/seal.js';

/** Raise this when the stored form changes, so that older entries are not read. */
const FORMAT = 1;

const MAX_AGE_MS = 30 * 24 * 3600 * 1000;

const digestOfFile = perObject<Buffer, string>(sha256);

export function digestOfFiles(files: ReadonlyMap<string, Buffer>): string {
  return sha256(JSON.stringify([...files].map(([path, content]) => [path, digestOfFile(content)])));
}

/**
 * Results by the content of their inputs. A build shows the user's values, so each file on disk is encrypted with a
 * key that only those inputs give.
 */
export class Cache {
  private readonly results = new Map<string, Promise<unknown>>();
  private readonly folder?: string;
  private isTidy = false;

  constructor({ XDG_CACHE_HOME, HOME, LOCALAPPDATA }: NodeJS.ProcessEnv = process.env) {
    const home = XDG_CACHE_HOME || LOCALAPPDATA || (HOME && join(HOME, '.cache'));
    this.folder = home ? join(home, 'trueup') : undefined;
  }

  /**
   * A result that is not `lasting` depends on more than its inputs, as a remote base does. It is kept for this run
   * only, like a failure that is thrown.
   */
  get<T>(inputs: unknown, produce: () => Promise<T>, isLasting = true): Promise<T> {
    const key = sha256(JSON.stringify([FORMAT, inputs]));
    return getOrCreate(this.results, key, async () => {
      const stored = isLasting ? this.load(key) : undefined;
      if (stored !== undefined) return stored;
      const result = await produce();
      if (isLasting) this.store(key, result);
      return result;
    }) as Promise<T>;
  }

  private load(key: string): unknown {
    if (!this.folder) return undefined;
    try {
      return unseal(readFileSync(join(this.folder, sha256(key))), Buffer.from(key, 'hex'));
    } catch {
      // The entry is not there.
      return undefined;
    }
  }

  private store(key: string, result: unknown): void {
    if (!this.folder) return;
    const sealed = seal(Buffer.from(JSON.stringify(result)), Buffer.from(key, 'hex'), randomBytes(NONCE_BYTES));
    try {
      if (!this.isTidy) this.tidy(this.folder);
      writeFileSync(join(this.folder, sha256(key)), sealed);
    } catch {
      // A job with a read-only home is only slower.
    }
  }

  private tidy(folder: string): void {
    this.isTidy = true;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const file of readdirSync(folder).map((name) => join(folder, name)))
      if (statSync(file).mtimeMs < Date.now() - MAX_AGE_MS) rmSync(file);
  }
}
