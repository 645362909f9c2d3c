import { existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { CI_SECRETS, withoutCiSecrets } from '../../core/base/ci-secrets.js';
import { InputError } from '../../core/base/problems.js';
import { runProgram } from '../../core/base/run-program.js';
import type { RunOptions } from '../project/options.js';

export interface JobOptions extends RunOptions {
  /** `NAME` or `NAME=URL`. @default what the CI job's variables or the Git remote show */
  readonly forge?: string;
}

/** What `propose` and `check` share: secrets that nothing else gets, and a folder outside the checkout. */
export interface CiJob {
  /** Without the secrets. */
  readonly options: JobOptions & { readonly env: NodeJS.ProcessEnv };
  readonly secrets: Partial<Record<(typeof CI_SECRETS)[number], string>>;
  /** It is removed when the job ends. */
  readonly scratch: string;
}

export async function inJob<Result>(given: JobOptions, work: (job: CiJob) => Promise<Result>): Promise<Result> {
  const { env = process.env } = given;
  // A secret that was pasted often ends in a line break, and one that is not set arrives as an empty text.
  const secrets = Object.fromEntries(CI_SECRETS.map((name) => [name, env[name]?.trim() || undefined]));
  const options = { ...given, env: withoutCiSecrets(env) };
  // Policies, and the Git that planning runs, see this process's own variables.
  for (const name of CI_SECRETS) delete process.env[name];
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'trueup-')));
  try {
    return await work({ options, secrets, scratch });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/**
 * The options that read every context of a kubeconfig. GitLab passes a file's path, and GitHub its text.
 * @throws InputError
 */
export async function clustersIn(
  { options, secrets, scratch }: CiJob,
  name: 'TRUEUP_KUBECONFIG' | 'TRUEUP_VERIFY_KUBECONFIG',
): Promise<Pick<RunOptions, 'kubeconfig' | 'context'> | undefined> {
  const secret = secrets[name];
  if (!secret) return undefined;
  const isText = /[\n{]/.test(secret);
  const kubeconfig = isText ? join(scratch, name) : resolve(options.directory ?? '.', secret);
  if (isText) writeFileSync(kubeconfig, secret, { mode: 0o600 });
  // No message may quote the secret, as kubectl's would if it cannot parse it.
  const refusal = (fault: string) =>
    new InputError({ where: name, message: `${fault}; it takes the text of a kubeconfig, or the path of one` });
  if (!existsSync(kubeconfig)) throw refusal('is one line that names no file');
  const args = [`--kubeconfig=${kubeconfig}`, 'config', 'get-contexts', '--output=name'];
  const { error, stdout } = await runProgram('kubectl', args, 30, { env: options.env });
  if (error?.code === 'ENOENT') throw new InputError({ where: name, message: 'needs kubectl on the PATH' });
  const context = stdout.split('\n').filter(Boolean);
  if (context.length === 0) throw refusal(error ? 'cannot be read by kubectl' : 'has no context');
  return { kubeconfig, context };
}
