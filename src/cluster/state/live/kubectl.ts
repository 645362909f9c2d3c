import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { InputError } from '../../../core/base/problems.js';
import type { ProgramCall } from '../../../core/base/run-program.js';
import { runProgram } from '../../../core/base/run-program.js';
import { redactText } from '../../../core/kube/redact.js';
import { WARNING_LINE } from '../export/kubectl-noise.js';

export interface Connection {
  /** @default the current one */
  readonly context?: string;
  /** @default what kubectl would use */
  readonly kubeconfig?: string;
  /** For one call of kubectl, login included. @default 30 */
  readonly requestTimeoutSeconds?: number;
  readonly env?: NodeJS.ProcessEnv;
  readonly directory?: string;
  /** Someone is at the terminal, so a login plugin may prompt. */
  readonly isInteractive?: boolean;
}

export class KubectlError extends InputError {
  readonly isForbidden: boolean;
  readonly isExpired: boolean;
  readonly isUnauthorized: boolean;

  constructor(
    where: string,
    readonly said: string,
    doing: string,
  ) {
    super({ where, message: `cannot ${doing}: ${said}${adviceOn(said)}` });
    this.isForbidden = FORBIDDEN.test(said);
    this.isExpired = /\((Expired|Gone)\)/.test(said);
    this.isUnauthorized = UNAUTHORIZED.test(said);
  }
}

const FORBIDDEN = /\(Forbidden\)/;
const UNAUTHORIZED = /Unauthorized|must be logged in|provide credentials|getting credentials/;
const MAX_OUTPUT_BYTES = 500 * 2 ** 20;

function adviceOn(cause: string): string {
  if (FORBIDDEN.test(cause)) return '. The account needs the rights in docs/state.md';
  if (cause.includes('current-context must exist'))
    return '. Choose one with kubectl config use-context, or pass --context';
  return UNAUTHORIZED.test(cause) ? '. Log in again' : '';
}

type CallOptions = Pick<ProgramCall, 'input' | 'signal'>;

interface Kubeconfig {
  contexts?: { name: string }[];
  clusters?: { cluster?: { server?: string } }[];
  users?: { user?: { exec?: unknown } }[];
}

/** Runs kubectl against one context. It is the user's own kubectl, so that their login plugins and proxies work. */
export class Kubectl {
  private constructor(
    private readonly connection: Connection,
    readonly context: string,
    private readonly server: string,
  ) {}

  /** Reads only the kubeconfig. Without a context kubectl would try a default address, so that is an error. */
  static async connect(connection: Connection): Promise<Kubectl> {
    const unchecked = new Kubectl(connection, connection.context ?? '', '');
    const text = await unchecked.run(['config', 'view', '--minify', '--output=json'], 'find the context to use');
    const config = unchecked.parse<Kubeconfig>(text, 'read it');
    const name = config.contexts?.[0]?.name;
    const server = config.clusters?.[0]?.cluster?.server;
    if (!name || !server)
      throw new InputError({ where: unchecked.where, message: 'names no server; choose a context with --context' });
    const kubectl = new Kubectl(connection, name, server);
    if (config.users?.[0]?.user?.exec && connection.isInteractive) await kubectl.logIn();
    return kubectl;
  }

  get where(): string {
    return this.context ? `context ${this.context}` : 'kubeconfig';
  }

  async run(args: readonly string[], doing: string, options: CallOptions = {}): Promise<string> {
    const { env, directory: cwd, requestTimeoutSeconds: seconds = 30 } = this.connection;
    const call = { ...options, env, cwd, maxBuffer: MAX_OUTPUT_BYTES };
    const { error, stdout, stderr } = await runProgram('kubectl', this.withChoice(args), seconds, call);
    if (!error) return stdout;
    const words = stderr.replace(WARNING_LINE, '').trim().split('\n').map(redactText).join(' ').slice(0, 1000);
    const silence = `no answer within ${seconds} seconds; ${words ? `it may be waiting for a login, and says: ${words}` : 'check the connection, or raise --request-timeout'}`;
    const said = error.killed ? silence : words || error.message;
    const cause = error.code === 'ENOENT' ? 'kubectl is not installed, or not on the PATH' : said;
    throw new KubectlError(this.where, cause, doing);
  }

  /** Up to 1.33, `kubectl get --raw` drops a path in the server's URL, such as Rancher's, so this adds it again. */
  raw<T>(url: string, doing: string, signal?: AbortSignal): Promise<T> {
    const [, origin, path] = /^(\w+:\/\/[^/]+)(\/.*?)\/*$/.exec(this.server) ?? [];
    const args = path && path !== '/' ? [`--server=${origin}`, 'get', '--raw', path + url] : ['get', '--raw', url];
    return this.json(args, doing, { signal });
  }

  async json<T>(args: readonly string[], doing: string, options?: CallOptions): Promise<T> {
    return this.parse(await this.run(args, doing, options), doing);
  }

  /** Lets a login plugin prompt at the terminal once. It caches its token, so the calls that follow need no terminal. */
  private async logIn(): Promise<void> {
    const { env, directory: cwd } = this.connection;
    await once(
      spawn('kubectl', this.withChoice(['version']), { env, cwd, stdio: ['inherit', 'ignore', 'inherit'] }),
      'exit',
    );
  }

  private withChoice(args: readonly string[]): string[] {
    const choice = Object.entries({ kubeconfig: this.connection.kubeconfig, context: this.context });
    return [...choice.flatMap(([flag, value]) => (value ? `--${flag}=${value}` : [])), ...args];
  }

  private parse<T>(text: string, doing: string): T {
    try {
      return JSON.parse(text || '{}');
    } catch {
      throw new KubectlError(this.where, 'the answer is not JSON, or was cut short', doing);
    }
  }
}
