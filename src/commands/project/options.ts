import type { Problem } from '../../core/base/problems.js';
import type { ProjectDefinition } from '../../policy/define/policy.js';

/** What a run works on. Each key is the flag of the same name. */
export interface RunOptions {
  /** The project. Relative paths start here. @default the current directory */
  readonly directory?: string;
  /** Files and folders, or policies, operators and checks themselves. @default the folder `policies` */
  readonly policies?: readonly (string | ProjectDefinition)[];
  /** Exports of one cluster; `-` is standard input. @default every cluster under `snapshots` */
  readonly state?: readonly string[];
  readonly live?: boolean;
  readonly context?: readonly string[];
  readonly kubeconfig?: string;
  /** In seconds, for one call of kubectl. @default 30 */
  readonly requestTimeout?: number;
  /** In seconds, for one call of helm or kustomize. @default 120 */
  readonly buildTimeout?: number;
  /** Picks one cluster, or names the one that `state` or `live` gives. */
  readonly cluster?: string;
  /** @default the folder `manifests` */
  readonly out?: string;
  /** A Git ref whose record is read too. */
  readonly base?: string;
  /** Only these policies are delivered. The rest of the output stays as it is. */
  readonly only?: readonly string[];
  /** Only the objects of these stages are corrected. */
  readonly stage?: readonly string[];
  /** With `false`, what would restart pods is left for another run. @default true */
  readonly restarts?: boolean;
  /** Deleted policies whose fields are written back. Nothing else is delivered, unless `only` says so. */
  readonly undo?: readonly string[];
  /** Lets `undo` take a database back a version, in this run and in its later waves. @default false */
  readonly allowDowngrade?: boolean;
  /** The cluster was rebuilt: accept its state although its uid is not the one that the project has under that name. */
  readonly rebuilt?: boolean;
  /** Adds the files that the run has written to Git's index, and no others. @default false */
  readonly gitAdd?: boolean;
  /** Lets a login plugin ask at the terminal. @default false */
  readonly isInteractive?: boolean;
  /** Decides which exceptions have expired. @default now */
  readonly now?: Date;
  /** For `TRUEUP_HASH_KEY`, and for the programs that trueup runs. @default process.env */
  readonly env?: NodeJS.ProcessEnv;
  readonly stdin?: AsyncIterable<Uint8Array>;
  onProgress?(message: string): void;
  onWarning?(warning: Problem): void;
}

export function hashKeyOf({ env = process.env }: RunOptions): string | undefined {
  return env.TRUEUP_HASH_KEY || undefined;
}

/** `YYYY-MM-DD`, in UTC. */
export function todayOf({ now = new Date() }: RunOptions): string {
  return now.toISOString().slice(0, 10);
}
