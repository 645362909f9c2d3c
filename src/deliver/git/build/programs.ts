import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { withoutCiSecrets } from '../../../core/base/ci-secrets.js';
import { lazy, memoized } from '../../../core/base/collections.js';
import { isInside } from '../../../core/base/paths.js';
import type { ProgramCall } from '../../../core/base/run-program.js';
import { runProgram } from '../../../core/base/run-program.js';

export class BuildFailure extends Error {
  constructor(
    message: string,
    /** The app's own files are at fault, so its controller would fail too. */
    readonly isBroken = false,
  ) {
    super(message);
  }
}

export interface ProgramOptions {
  readonly env?: NodeJS.ProcessEnv;
  /** In seconds, for one call. @default 120 */
  readonly buildTimeout?: number;
  onProgress?(message: string): void;
}

type Call = Pick<ProgramCall, 'input' | 'cwd'>;

const MAX_OUTPUT_BYTES = 2 ** 28;

/** Runs the user's own helm and kustomize, a few at a time, in a scratch folder. */
export class Programs {
  private readonly limit = lazy(async () => (await import('p-limit')).default(availableParallelism()));

  private scratch?: string;

  constructor(readonly options: ProgramOptions) {}

  /** Undefined if the program is not on the PATH. */
  readonly versionOf = memoized((program: 'helm' | 'kustomize' | 'kubectl'): Promise<string | undefined> => {
    const args = program === 'kubectl' ? ['version', '--client'] : ['version'];
    return this.runNow(program, args).catch(() => undefined);
  });

  /** Asks for the versions, which every build needs first, so that the answers come while other work goes on. */
  warmUp(): void {
    void this.limit();
    for (const program of ['helm', 'kustomize'] as const) void this.versionOf(program);
  }

  /** @throws BuildFailure */
  async run(program: string, args: readonly string[], call: Call = {}): Promise<string> {
    return (await this.limit())(() => this.runNow(program, args, call));
  }

  private async runNow(program: string, args: readonly string[], call: Call = {}): Promise<string> {
    const { env: given = process.env, buildTimeout = 120 } = this.options;
    // By default Go spends a third of such a short run on collecting garbage.
    const env = { GOGC: '400', ...withoutCiSecrets(given) };
    const { error, stdout, stderr } = await runProgram(program, args, buildTimeout, {
      ...call,
      env,
      maxBuffer: MAX_OUTPUT_BYTES,
    });
    if (!error) return stdout;
    if (error.killed) throw new BuildFailure(`${program} did not finish within ${buildTimeout} seconds`);
    throw new BuildFailure(`${program} says: ${stderr.trim() || error.code}`, typeof error.code === 'number');
  }

  /** A new folder with these files. It lasts until `close`. */
  folderWith(files: Iterable<[string, Buffer | string]> = []): string {
    this.scratch ??= mkdtempSync(join(tmpdir(), 'trueup-'));
    const folder = mkdtempSync(join(this.scratch, 'build-'));
    const made = new Set([folder]);
    for (const [path, content] of files) {
      const file = join(folder, path);
      if (!isInside(file, folder)) throw new BuildFailure(`its file ${path} lies outside it`);
      if (!made.has(dirname(file))) mkdirSync(dirname(file), { recursive: true });
      made.add(dirname(file));
      writeFileSync(file, content);
    }
    return folder;
  }

  close(): void {
    if (this.scratch) rmSync(this.scratch, { recursive: true, force: true });
  }
}
