import { readPackageFile } from '../../core/base/package.js';
import { formatProblem, type Problem } from '../../core/base/problems.js';
import { printable } from '../../core/base/text.js';
import { atMost } from '../../core/base/words.js';
import { createStyle, type Style, toJson } from '../../output/reports/style.js';
import type { RunOptions } from '../project/options.js';

interface Output {
  write(text: string): unknown;
  readonly isTTY?: boolean;
  readonly columns?: number;
}

/** All that the command line takes from its process. */
export interface Io {
  readonly directory: string;
  readonly env: NodeJS.ProcessEnv;
  readonly stdout: Output;
  readonly stderr: Output;
  readonly stdin?: AsyncIterable<Uint8Array> & { readonly isTTY?: boolean };
  /** A clock in milliseconds, in place of the process's own. */
  now?(): number;
}

export const EXIT = { done: 0, checkFailed: 1, error: 2 } as const;
export const VERSION: string = JSON.parse(readPackageFile('package.json')).version;

const MAX_PROBLEMS = 100;
/** A log keeps every line, so it gets progress only now and then. */
const LOG_INTERVAL_MS = 10_000;
const CLEAR_LINE = '\r\u001b[K';

/** Results go to standard output; progress, warnings and errors to standard error. */
export class Terminal {
  exitCode: number = EXIT.done;
  readonly style: Style;
  private readonly errorStyle: Style;
  private showsProgress = false;
  private loggedAt: number;

  constructor(readonly io: Io) {
    this.loggedAt = this.now();
    this.style = this.styleFor(io.stdout);
    this.errorStyle = this.styleFor(io.stderr);
  }

  /** The options of a run, from a command's flags. */
  options(flags: RunOptions): RunOptions {
    const { directory, env, stdin } = this.io;
    return {
      ...flags,
      directory,
      env,
      stdin,
      isInteractive: Boolean(stdin?.isTTY && this.io.stderr.isTTY),
      onProgress: (text) => this.progress(text),
      onWarning: (warning) => this.warn([warning]),
    };
  }

  /** Prints text as it is. The caller has to escape control characters, as `printable` does. */
  print(text: string): void {
    this.clearProgress();
    this.io.stdout.write(text);
  }

  printLines(lines: readonly string[]): void {
    this.print(lines.map((line) => `${printable(line)}\n`).join(''));
  }

  /** For the commands whose `--format` is `text` or `json`. */
  printAs(format: string, json: unknown, lines: readonly string[]): void {
    if (format === 'json') this.print(toJson(json));
    else this.printLines(lines);
  }

  /** Prints to standard error, so that the results on standard output can be piped. */
  note(lines: readonly string[]): void {
    this.clearProgress();
    this.io.stderr.write(lines.map((line) => `${printable(line)}\n`).join(''));
  }

  warn(warnings: readonly Problem[]): void {
    this.tell(this.errorStyle.yellow('warning:'), warnings);
  }

  fail(problems: readonly Problem[]): void {
    this.tell(this.errorStyle.red('error:'), problems);
    if (problems.length > 0) this.exitCode = EXIT.error;
  }

  failCheck(): void {
    this.exitCode = Math.max(this.exitCode, EXIT.checkFailed);
  }

  progress(text: string): void {
    const { stderr, env } = this.io;
    if (stderr.isTTY && env.TERM !== 'dumb') {
      stderr.write(CLEAR_LINE + printable(text).slice(0, (stderr.columns || 80) - 1));
      this.showsProgress = true;
    } else if (this.now() - this.loggedAt >= LOG_INTERVAL_MS) {
      this.note([text]);
      this.loggedAt = this.now();
    }
  }

  clearProgress(): void {
    if (this.showsProgress) this.io.stderr.write(CLEAR_LINE);
    this.showsProgress = false;
  }

  private now(): number {
    return this.io.now?.() ?? performance.now();
  }

  private tell(label: string, problems: readonly Problem[]): void {
    this.clearProgress();
    const lines = problems.map((problem) => printable(formatProblem(problem)));
    for (const line of atMost(MAX_PROBLEMS, lines, (more) => `and ${more} more`))
      this.io.stderr.write(`${label} ${line}\n`);
  }

  private styleFor({ isTTY }: Output): Style {
    const { NO_COLOR, FORCE_COLOR, TERM } = this.io.env;
    return createStyle(!NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : Boolean(isTTY) && TERM !== 'dumb'));
  }
}
