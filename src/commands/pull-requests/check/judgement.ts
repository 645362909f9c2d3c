import type { Problem } from '../../../core/base/problems.js';
import { formatProblem } from '../../../core/base/problems.js';

/** What one way of checking finds in one checkout. */
export interface Faults {
  /** What is wrong with the output. */
  readonly failures: readonly Problem[];
  /** Bad input, which has kept something from being checked. */
  readonly errors: readonly Problem[];
}

/** Sorts what is wrong into what a pull request has to answer for, and what its base has too. */
export class Judgement {
  readonly failures: Problem[] = [];
  readonly errors: Problem[] = [];
  readonly notes: Problem[] = [];

  /** Output that a pull request writes must never pass unchecked, whoever has caused the error. */
  constructor(private readonly writesOutput: boolean) {}

  /** The base is looked at only if there is a fault. Those that `isOwn` picks count whatever it has. */
  async weigh(found: Faults, onBase: () => Promise<Faults>, isOwn: (failure: Problem) => boolean): Promise<void> {
    if (found.failures.length + found.errors.length === 0) return;
    const { failures, errors } = await onBase();
    const known = new Set([...failures, ...errors].map(formatProblem));
    const sort = (problem: Problem, counts: boolean, own: Problem[]) => {
      if (counts || !known.has(formatProblem(problem))) own.push(problem);
      else this.notes.push({ ...problem, message: `${problem.message} (the base has this too)` });
    };
    for (const failure of found.failures) sort(failure, isOwn(failure), this.failures);
    for (const error of found.errors) sort(error, this.writesOutput, this.errors);
  }
}

export function whereOf(cluster: string, id: string): string {
  return `${cluster}: ${id}`;
}
