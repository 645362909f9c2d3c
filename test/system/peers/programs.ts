import { describe } from 'vitest';
import { missingAmong } from './path.js';

/** A suite for programs that no package registry has. Without them it is skipped, and says what is missing. */
export function describeWith(programs, name, suite) {
  const missing = missingAmong(programs);
  if (missing.length === 0) return describe(name, suite);
  console.warn(`Skipped "${name}": not on the PATH: ${missing.join(', ')}.`);
  return describe.skip(name, suite);
}
