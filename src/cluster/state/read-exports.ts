import { createReadStream, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { pipeline } from 'node:stream';
import { JOURNAL } from '../../core/base/paths.js';
import { InputError, messageOf, type Problem, throwProblems } from '../../core/base/problems.js';
import { formatBytes } from '../../core/kube/quantity.js';
import { Collector } from './collector.js';
import {
  type Bytes,
  checkSize,
  decode,
  gunzip,
  isGzip,
  isTar,
  limited,
  peek,
  refuseOtherPacking,
} from './export/bytes.js';
import { documentsIn } from './export/documents.js';
import { EXPORT_COMMAND, ExportError } from './export/export-error.js';
import { INDEX_FILE } from './snapshot.js';
import type { ReadOptions, State } from './state.js';

export interface ExportOptions extends ReadOptions {
  /** The folder that relative paths start from. */
  readonly directory?: string;
  /** The stream that the path `-` reads. */
  readonly stdin?: Bytes;
}

export const EXPORT_NAME = /\.((json|jsonl|ndjson|ya?ml|tar)(\.gz)?|tgz)$/i;
/** Beside each object in its preferred version, Velero may keep it in every other version that the server offers. */
const VELERO_OTHER_VERSION = /^(\.\/)?resources\/[^/]+\/v\d+((alpha|beta)\d+)?\//;
const CHUNK_BYTES = 2 ** 20;

/** Reads files, folders, archives and standard input into one state. */
export async function readExports(paths: readonly string[], options: ExportOptions = {}): Promise<State> {
  const reader = new ExportReader(options);
  for (const path of paths) await reader.readPath(path);
  const { collector } = reader;
  throwProblems(collector.problems);
  if (collector.seen === 0 && collector.snapshots.size === 0) {
    throw new InputError({
      where: paths.map(shownPathOf).join(', '),
      message: `has no Kubernetes objects. Export some: ${EXPORT_COMMAND}`,
    });
  }
  return collector.state();
}

function shownPathOf(path: string): string {
  return path === '-' ? 'standard input' : path;
}

class ExportReader {
  readonly collector: Collector;
  private readonly visited = new Set<string>();

  constructor(private readonly options: ExportOptions) {
    this.collector = new Collector(options.needs, options.sketched);
  }

  async readPath(path: string): Promise<void> {
    const snapshots = this.collector.snapshots.size;
    await this.attempt(shownPathOf(path), () =>
      path === '-'
        ? this.readBytes(this.options.stdin ?? process.stdin, shownPathOf(path), true)
        : this.readEntry(path, true),
    );
    for (const [where, { files }] of [...this.collector.snapshots].slice(snapshots)) {
      const folder = posix.dirname(where);
      const isOnDisk = existsSync(this.locate(where.replace(/:\d+$/, '')));
      for (const file of isOnDisk ? files.map((name) => posix.join(folder, name)) : []) {
        if (existsSync(this.locate(file)) && this.visited.has(realpathSync(this.locate(file)))) continue;
        this.collector.report(
          file,
          'belongs to the snapshot but was not found; give the whole folder, or run trueup snapshot again',
        );
      }
    }
  }

  private locate(path: string): string {
    return resolve(this.options.directory ?? '.', path);
  }

  /** Reads a file or a folder. A file that the user has named must be an export; others that are not are skipped. */
  private async readEntry(path: string, isNamed: boolean): Promise<void> {
    const location = this.locate(path);
    const stats = statSync(location, { throwIfNoEntry: isNamed });
    if (!stats || (!isNamed && !stats.isDirectory() && !(stats.isFile() && EXPORT_NAME.test(path)))) return;
    const realPath = stats.isFIFO() ? location : realpathSync(location);
    if (this.visited.has(realPath)) return;
    this.visited.add(realPath);

    if (!stats.isDirectory()) {
      checkSize(stats.size);
      const highWaterMark = Math.min(CHUNK_BYTES, stats.size + 1024);
      return this.readBytes(createReadStream(location, { highWaterMark }), path, isNamed);
    }
    if (existsSync(join(location, JOURNAL)))
      throw new ExportError('is being written, or that was cut short; run trueup snapshot again');
    for (const name of readdirSync(location).sort()) {
      if (!name.startsWith('.')) await this.attempt(join(path, name), () => this.readEntry(join(path, name), false));
    }
  }

  private async readBytes(packed: Bytes, name: string, isNamed: boolean, isInArchive = false): Promise<void> {
    const outer = await peek(packed);
    refuseOtherPacking(outer.head);
    const unpacked = isGzip(outer.head) ? gunzip(outer.all) : outer.all;
    const { head, all } = await peek(
      limited(unpacked, (size) => this.options.onProgress?.(`Reading ${name}: ${formatBytes(size)}`)),
    );
    if (isTar(head)) return isInArchive ? undefined : this.readArchive(all, name);

    let isEmpty = true;
    for await (const { value, line } of documentsIn(decode(head, all), this.collector.shrink)) {
      if (value == null) continue;
      isEmpty = false;
      if (!this.collector.add(value, `${name}:${line}`) && isNamed) {
        throw new ExportError(`is not a Kubernetes object or list. Export one: ${EXPORT_COMMAND}`, line);
      }
    }
    if (!isEmpty) return;
    if (name.endsWith(`.${INDEX_FILE}`)) throw new ExportError('is empty; run trueup snapshot again');
    if (isNamed) throw new ExportError(`is empty. Export again: ${EXPORT_COMMAND}`);
    this.options.onWarning?.({ where: name, message: 'is empty; if its export failed, its objects count as deleted' });
  }

  /** Reads a tar archive's entries as they stream by, without unpacking them to disk. */
  private async readArchive(bytes: Bytes, name: string): Promise<void> {
    const { extract } = await import('tar-stream');
    const archive = extract();
    pipeline(bytes, archive as unknown as NodeJS.WritableStream, () => {});
    for await (const entry of archive) {
      const { name: path, type } = entry.header;
      const isExport = type === 'file' && EXPORT_NAME.test(path) && !posix.basename(path).startsWith('.');
      if (isExport && !VELERO_OTHER_VERSION.test(path)) {
        const inner = `${name}/${path}`;
        const isRead = await this.attempt(inner, () => this.readBytes(entry as Bytes, inner, false, true));
        if (!isRead) return;
      }
      entry.resume();
    }
  }

  private async attempt(name: string, read: () => Promise<void>): Promise<boolean> {
    try {
      await read();
      return true;
    } catch (error) {
      this.collector.problems.push(...problemsOf(error, name));
      return false;
    }
  }
}

function problemsOf(error: unknown, name: string): readonly Problem[] {
  if (error instanceof InputError) return error.problems;
  if (error instanceof ExportError)
    return [{ where: error.line ? `${name}:${error.line}` : name, message: error.message }];
  const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
  return [
    { where: name, message: isMissing ? 'does not exist' : `cannot be read, or was cut short: ${messageOf(error)}` },
  ];
}
