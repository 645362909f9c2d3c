import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { InputError } from '../../../core/base/problems.js';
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
  constructor(
    where: string,
    readonly said: string,
    doing: string,
  ) {
    super({ where, message: `cannot ${doing}: ${said}${adviceOn(said)}` });
  }

  get isForbidden(): boolean {
    return FORBIDDEN.test(this.said);
  }

  get isExpired(): boolean {
    return /\((Expired|Gone)\)/.test(this.said);
  }

  get isUnauthorized(): boolean {
    return UNAUTHORIZED.test(this.said);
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

/** Runs kubectl against one context. It is the user's own kubectl, so that their login plugins and proxies work. */
export class Kubectl {
  private constructor(
    private readonly connection: Connection,
    readonly context: string,
    private readonly server: string,
  ) {}

  /** Reads only the kubeconfig. Without a context kubectl would try a default address, so that is an error. */
  static async connect(connection: Connection): Promise<Kubectl> {
    const where = connection.context ? `context ${connection.context}` : 'kubeconfig';
    const choice = connection.context ? [`--context=${connection.context}`] : [];
    const args = [...choice, 'config', 'view', '--minify', '--output=json'];
    const text = await run(connection, args, where, 'find the context to use');
    const config = parse<{
      contexts?: { name: string }[];
      clusters?: { cluster?: { server?: string } }[];
      users?: { user?: { exec?: unknown } }[];
    }>(text, where, 'read it');
    const name = config.contexts?.[0]?.name;
    const server = config.clusters?.[0]?.cluster?.server;
    if (!name || !server) throw new InputError({ where, message: 'names no server; choose a context with --context' });
    if (config.users?.[0]?.user?.exec && connection.isInteractive) await logIn(connection, name);
    return new Kubectl(connection, name, server);
  }

  run(args: readonly string[], doing: string, options: CallOptions = {}): Promise<string> {
    return run(this.connection, [`--context=${this.context}`, ...args], `context ${this.context}`, doing, options);
  }

  /** Up to 1.33, `kubectl get --raw` drops a path in the server's URL, such as Rancher's, so this adds it again. */
  raw<T>(url: string, doing: string, signal?: AbortSignal): Promise<T> {
    const [, origin, path] = /^(\w+:\/\/[^/]+)(\/.*?)\/*$/.exec(this.server) ?? [];
    const args = path && path !== '/' ? [`--server=${origin}`, 'get', '--raw', path + url] : ['get', '--raw', url];
    return this.json(args, doing, { signal });
  }

  async json<T>(args: readonly string[], doing: string, options?: CallOptions): Promise<T> {
    return parse(await this.run(args, doing, options), `context ${this.context}`, doing);
  }
}

/** Lets a login plugin prompt at the terminal once. It caches its token, so the calls that follow need no terminal. */
async function logIn({ kubeconfig, env, directory: cwd }: Connection, context: string): Promise<void> {
  const args = withKubeconfig(kubeconfig, [`--context=${context}`, 'version']);
  await once(spawn('kubectl', args, { env, cwd, stdio: ['inherit', 'ignore', 'inherit'] }), 'exit');
}

function withKubeconfig(kubeconfig: string | undefined, args: readonly string[]): readonly string[] {
  return kubeconfig ? [`--kubeconfig=${kubeconfig}`, ...args] : args;
}

interface CallOptions {
  readonly input?: string;
  readonly signal?: AbortSignal;
}

function parse<T>(text: string, where: string, doing: string): T {
  try {
    return JSON.parse(text || '{}');
  } catch {
    throw new KubectlError(where, 'the answer is not JSON, or was cut short', doing);
  }
}

function run(
  connection: Connection,
  args: readonly string[],
  where: string,
  doing: string,
  { input, signal }: CallOptions = {},
) {
  const { kubeconfig, env, directory: cwd, requestTimeoutSeconds: seconds = 30 } = connection;
  const options = {
    env,
    cwd,
    signal,
    timeout: seconds * 1000,
    killSignal: 'SIGKILL',
    maxBuffer: MAX_OUTPUT_BYTES,
  } as const;
  return new Promise<string>((resolve, reject) => {
    const child = execFile('kubectl', withKubeconfig(kubeconfig, args), options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const words = stderr.replace(WARNING_LINE, '').trim().split('\n').map(redactText).join(' ').slice(0, 1000);
      const said = words || error.message;
      const silence = `no answer within ${seconds} seconds; ${words ? `it may be waiting for a login, and says: ${words}` : 'check the connection, or raise --request-timeout'}`;
      const cause =
        error.code === 'ENOENT' ? 'kubectl is not installed, or not on the PATH' : error.killed ? silence : said;
      reject(new KubectlError(where, cause, doing));
    });
    // Without credentials kubectl prompts for a user name. Closing its input turns that wait into an error.
    child.stdin?.on('error', () => {}).end(input);
  });
}
