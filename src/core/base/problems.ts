/** Something wrong with the input: where it is, what it is, and what to do next. */
export interface Problem {
  /** `file:line`, a flag or `Kind/namespace/name`. */
  readonly where: string;
  readonly message: string;
}

/** Bad input. The command line prints every problem, without a stack trace, and exits 2. */
export class InputError extends Error {
  override readonly name = 'InputError';
  readonly problems: readonly Problem[];

  constructor(problems: Problem | readonly Problem[]) {
    const all = [problems].flat();
    super(all.map(formatProblem).join('\n'));
    this.problems = all;
  }
}

export function formatProblem({ where, message }: Problem): string {
  return `${where}: ${message}`;
}

export function throwProblems(problems: readonly Problem[]): void {
  if (problems.length > 0) throw new InputError(problems);
}

/** Runs one step, and adds its problems to the list instead of stopping, so that the user sees them all at once. */
export async function collecting<T>(problems: Problem[], step: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    for (const problem of error.problems) problems.push(problem);
    return undefined;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Runs a step on each item in turn. One that has problems gives no result, and does not stop the others. */
export async function collectingEach<T, Result>(problems: Problem[], items: Iterable<T>, step: (item: T) => Result) {
  const results: Awaited<Result>[] = [];
  for (const item of items) await collecting(problems, async () => results.push(await step(item)));
  return results;
}
