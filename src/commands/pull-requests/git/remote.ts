import { join } from 'node:path';
import pRetry, { AbortError } from 'p-retry';
import { InputError, messageOf } from '../../../core/base/problems.js';
import { runProgram } from '../../../core/base/run-program.js';
import type { ForgeAddress } from '../../forges/forge.js';
import type { Committer } from './committer.js';

/** Under a URL, Git would find the checkout's own remote, and move its branches to commits that the checkout lacks. */
const NAME = 'trueup-forge';
const SECONDS = 600;
const RETRIES = 2;
const PASSING = /error: (429|5\d\d)|HTTP (429|5\d\d)|unexpected disconnect|early EOF|Empty reply|Connection reset/;
const NO_RIGHT = /Authentication failed|could not read Username|error: 40[13]|not found|denied/i;
const OVERTAKEN = /stale info|cannot lock ref|failed to update ref|incorrect old value|reference already exists/;

/** The commit of each branch. */
export type Heads = ReadonlyMap<string, string>;

/** A repository on the forge, as Git reaches it with the token. */
export class Remote {
  private readonly url: string;
  private readonly login: string;

  constructor(
    private readonly address: ForgeAddress,
    private readonly token: string,
    private readonly committer: Committer,
  ) {
    this.url = `${address.server}/${address.path}.git`;
    // A GitHub App's token needs this user name, and every other token takes any.
    this.login = Buffer.from(`x-access-token:${token}`).toString('base64');
  }

  async defaultBranch(): Promise<string | undefined> {
    const listing = await this.call('read', ['ls-remote', '--symref', NAME, 'HEAD']);
    return /^ref: refs\/heads\/(\S+)/.exec(listing)?.[1];
  }

  /** `patterns` may end in `*`. */
  async heads(...patterns: string[]): Promise<Heads> {
    const refs = patterns.map((pattern) => `refs/heads/${pattern}`);
    const listing = await this.call('read', ['ls-remote', '--heads', NAME, ...refs]);
    return new Map(
      [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, head = '', name = '']) => [name, head]),
    );
  }

  async fetch(commits: readonly string[]): Promise<void> {
    const answers = this.committer.run(['cat-file', '--batch-check'], commits.map((one) => `${one}\n`).join(''));
    const missing = commits.filter((commit) => answers.includes(`${commit} missing`));
    const quiet = ['--no-tags', '--no-recurse-submodules', '--no-write-fetch-head', '--no-auto-maintenance'];
    if (missing.length > 0) await this.call('read', ['fetch', ...quiet, NAME, ...missing]);
  }

  /** A shallow checkout cannot tell where a pull request left its base. */
  async fetchHistory(branch: string): Promise<void> {
    const folder = join(this.committer.folder, 'history');
    const own = Object.keys(this.committer.env).filter((name) => /^GIT_(DIR|WORK|INDEX|OBJECT|ALTERNATE)/.test(name));
    const args = ['clone', '--bare', '--single-branch', `--branch=${branch}`, this.url, folder];
    await this.call('read', args, Object.fromEntries(own.map((name) => [name, undefined])));
    this.committer.borrowHistory(folder);
  }

  /** False if the branch is no longer at `seen`, since a person or another run has pushed to it. */
  async push(commit: string, branch: string, seen = ''): Promise<boolean> {
    const [ref, plain] = [`refs/heads/${branch}`, ['--no-verify', '--no-follow-tags', '--recurse-submodules=no']];
    try {
      await this.call('write', ['push', ...plain, `--force-with-lease=${ref}:${seen}`, NAME, `${commit}:${ref}`]);
      return true;
    } catch (error) {
      if (OVERTAKEN.test(messageOf(error)) && ((await this.heads(branch)).get(branch) ?? '') !== seen) return false;
      throw error;
    }
  }

  private call(right: 'read' | 'write', args: readonly string[], more: NodeJS.ProcessEnv = {}): Promise<string> {
    const { top: cwd, env: given } = this.committer;
    const env = { ...given, ...more, ...this.settingsFor(given), GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };
    const attempt = async () => {
      const { error, stdout, stderr } = await runProgram('git', args, SECONDS, { cwd, env, maxBuffer: 2 ** 30 });
      if (!error) return stdout;
      const said = error.killed ? `no answer within ${SECONDS} seconds` : stderr.replace(/\s+/g, ' ').trim();
      // Git asks for a login when the forge has refused the token.
      const safe = said
        .replace(/fatal: could not read Username.*/, 'the token was refused')
        .replaceAll(this.token, '***')
        .replaceAll(this.login, '***');
      const advice = NO_RIGHT.test(said)
        ? `TRUEUP_TOKEN has to be valid, and to ${right} this repository's contents. `
        : '';
      const failure = new InputError({
        where: this.address.path,
        message: `git ${args[0]} failed. ${advice}Git says: ${safe}`,
      });
      throw PASSING.test(said) ? failure : new AbortError(failure);
    };
    return pRetry(attempt, { retries: RETRIES });
  }

  /** Anyone on the machine can see a process's arguments, so the login goes into its variables. */
  private settingsFor({ GIT_CONFIG_COUNT }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    const settings = [
      [`remote.${NAME}.url`, this.url],
      // An empty value drops the login that the job's checkout step may have left.
      [`http.${this.url}.extraHeader`, ''],
      [`http.${this.url}.extraHeader`, `Authorization: Basic ${this.login}`],
      ['http.followRedirects', 'false'],
      ['credential.helper', ''],
      ['core.hooksPath', join(this.committer.folder, 'no-hooks')],
    ];
    const first = Number(GIT_CONFIG_COUNT ?? 0);
    const variables = settings.flatMap(([key, value], i) => [
      [`GIT_CONFIG_KEY_${first + i}`, key],
      [`GIT_CONFIG_VALUE_${first + i}`, value],
    ]);
    return { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(first + settings.length) };
  }
}
