import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { properLockfile } from '../../core/base/libraries.js';
import { isInside, JOURNAL, portableRelative } from '../../core/base/paths.js';
import { InputError, messageOf } from '../../core/base/problems.js';

/** One file to write or remove. Undefined stands for no file. */
export interface FileChange {
  readonly path: string;
  readonly before?: string;
  readonly after?: string;
}

export function changesText({ before, after }: FileChange): boolean {
  return before !== after;
}

const LOCK = '.trueup-lock';
const PARTIAL = '.trueup-partial';
const LOCK_STALE_MS = 5000;
const LOCK_RETRY_MS = 200;
const LOCK_WAIT_MS = 60_000;
const FILES_BETWEEN_PAUSES = 100;

function readIfPresent(path: string): string | undefined {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'utf8') : undefined;
}

/**
 * Changes many files, all or nothing. A journal of the old texts is written first and removed last, so whoever finds
 * one knows that a run was cut short, and how to take it back.
 */
export class Transaction {
  private readonly journal: string;

  constructor(
    /** Where the journal and the lock are kept. */
    private readonly folder: string,
    /** Files outside the folder must be in one of these. */
    private readonly checkouts: readonly string[],
  ) {
    this.journal = join(folder, JOURNAL);
  }

  get isUnfinished(): boolean {
    return existsSync(this.journal);
  }

  async recover(): Promise<void> {
    if (this.isUnfinished || existsSync(this.journal + PARTIAL)) await this.locked(() => this.rollBack());
  }

  /** A change whose two texts are equal writes nothing, but makes sure that the file is still as it was read. */
  async commit(changes: readonly FileChange[]): Promise<void> {
    const effective = changes.filter(changesText);
    if (effective.length === 0) return;
    await this.locked(async () => {
      await this.rollBack();
      const overtaken = changes.find(({ path, before, after }) => ![before, after].includes(readIfPresent(path)));
      if (overtaken)
        throw new InputError({
          where: overtaken.path,
          message: 'changed while trueup was running, so nothing was written; run it again',
        });
      try {
        const entries = effective.map((change) => ({ ...change, path: portableRelative(this.folder, change.path) }));
        this.put({ path: this.journal, after: JSON.stringify(entries) });
        await this.putAll(effective);
        rmSync(this.journal);
      } catch (error) {
        // If this fails too, the journal stays for the next run.
        await this.rollBack().catch(() => {});
        throw new InputError({
          where: this.folder,
          message: `cannot write: ${messageOf(error)}; the earlier output stands`,
        });
      }
    });
  }

  private async rollBack(): Promise<void> {
    rmSync(this.journal + PARTIAL, { force: true });
    const text = readIfPresent(this.journal);
    if (text === undefined) return;
    const changes = (JSON.parse(text) as FileChange[]).map((change) => ({
      ...change,
      path: resolve(this.folder, change.path),
    }));
    const stray = changes.find(({ path }) => !this.mayWrite(path));
    if (stray)
      throw new InputError({
        where: this.journal,
        message: `names ${stray.path}, which is outside the repository; delete the journal`,
      });

    for (const { path } of changes) if (existsSync(path + PARTIAL)) rmSync(path + PARTIAL);
    // What someone has edited since is theirs. New files go first, which makes room on a full disk.
    const done = changes.filter(({ path, after }) => readIfPresent(path) === after);
    done.sort((a, b) => Number(a.before !== undefined) - Number(b.before !== undefined));
    await this.putAll(done.map(({ path, before, after }) => ({ path, before: after, after: before })));
    for (const { path } of changes) this.removeEmptyFolders(dirname(path));
    rmSync(this.journal);
  }

  private mayWrite(path: string): boolean {
    let existing = dirname(path);
    while (!existsSync(existing)) existing = dirname(existing);
    const isHome = (home: string) => isInside(realpathSync(existing), realpathSync(home));
    return [this.folder, ...this.checkouts].some(
      (home) => isHome(home) && !portableRelative(home, path).split('/').includes('.git'),
    );
  }

  private async putAll(changes: readonly FileChange[]): Promise<void> {
    const madeFolders = new Set<string>();
    for (const [i, change] of changes.entries()) {
      // Yield so that the lock's timer can fire. Otherwise another run could take the lock.
      if (i % FILES_BETWEEN_PAUSES === 0) await setImmediate();
      this.put(change, madeFolders);
    }
  }

  private put({ path, before, after: text }: FileChange, madeFolders = new Set<string>()): void {
    if (text === undefined) {
      rmSync(path, { force: true });
      this.removeEmptyFolders(dirname(path));
      return;
    }
    const folder = dirname(path);
    if (!madeFolders.has(folder)) mkdirSync(folder, { recursive: true });
    madeFolders.add(folder);
    writeFileSync(path + PARTIAL, text, { flag: 'wx', mode: before === undefined ? undefined : statSync(path).mode });
    renameSync(path + PARTIAL, path);
  }

  private removeEmptyFolders(folder: string): void {
    try {
      for (let empty = folder; empty !== this.folder && isInside(empty, this.folder); empty = dirname(empty))
        rmdirSync(empty);
    } catch {
      // It is not empty, or already gone.
    }
  }

  private async locked(work: () => Promise<void>): Promise<void> {
    const release = await this.lock();
    try {
      await work();
    } finally {
      await release();
    }
  }

  /** Only another run is worth waiting for. The library's own retries would also wait for a read-only disk. */
  private async lock(): Promise<() => Promise<void>> {
    for (const deadline = Date.now() + LOCK_WAIT_MS; ; await setTimeout(LOCK_RETRY_MS)) {
      try {
        mkdirSync(this.folder, { recursive: true });
        return await properLockfile().lock(this.folder, {
          lockfilePath: join(this.folder, LOCK),
          stale: LOCK_STALE_MS,
        });
      } catch (error) {
        const isTaken = (error as NodeJS.ErrnoException).code === 'ELOCKED';
        if (isTaken && Date.now() < deadline) continue;
        const message = isTaken
          ? 'another run of trueup is writing here; run this one again once that has ended'
          : `cannot write: ${messageOf(error)}; make the folder writable, or choose another with --out`;
        throw new InputError({ where: this.folder, message });
      }
    }
  }
}
