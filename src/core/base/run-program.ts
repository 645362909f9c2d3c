import { type ExecFileException, execFile } from 'node:child_process';

export interface ProgramCall {
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
  readonly input?: string;
  readonly signal?: AbortSignal;
  /** The most bytes of output. */
  readonly maxBuffer?: number;
}

/** Runs a program for at most some seconds. Its failure is part of the result, for the caller to word. */
export function runProgram(program: string, args: readonly string[], seconds: number, { input, ...call }: ProgramCall) {
  const options = { ...call, timeout: seconds * 1000, killSignal: 'SIGKILL' } as const;
  return new Promise<{ error: ExecFileException | null; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(program, args, options, (error, stdout, stderr) => resolve({ error, stdout, stderr }));
    // With its input closed, a program cannot wait for an answer. One that fails may close it before it has read all.
    child.stdin?.on('error', () => {}).end(input);
  });
}
