import { spawnSync } from 'node:child_process';
import { describe } from 'vitest';

/** A suite for programs that no package registry has. Without them it is skipped, and says what is missing. */
export function describeWith(programs, name, suite) {
  const missing = programs.filter((program) => spawnSync('which', [program]).status !== 0);
  if (missing.length === 0) return describe(name, suite);
  console.warn(`Skipped "${name}": not on the PATH: ${missing.join(', ')}.`);
  return describe.skip(name, suite);
}
