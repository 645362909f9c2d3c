import { setMaxListeners } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { TestRunner } from 'vitest';

const SCORES = process.env.TRUEUP_MUTANTS ?? 'mutants.json';
const BUDGET_MS = 1000 * Number(process.env.TRUEUP_SECONDS ?? 10);
const MAX_CALLS = 1_000_000;

/** By mutant, the test that killed it, or else how long the tests take whose course it changes. */
const mutants = existsSync(SCORES) ? JSON.parse(readFileSync(SCORES, 'utf8')) : {};
const costs = new Map(Object.entries(mutants).map(([name, { cost }]) => [name, cost]));
for (const mutant of Object.values(mutants)) Object.assign(mutant, { cost: 0 });

/** The ways through its file on which a mutant has been tried. */
const tried = new Set();

let [active, reached, calls] = [undefined, new Set(), 0];

globalThis.mutable = (place, kind, value) => {
  const off = kind === 'check' ? undefined : false;
  if (active) {
    if (++calls > MAX_CALLS) throw new Error('it never ends');
    return active === `${place} => ${off}` ? off : active === `${place} => true` ? true : value;
  }
  // Only a boolean can be forced to true without breaking its type.
  const [on, never] = [`${place} => true`, `${place} => ${off}`];
  for (const name of typeof value === 'boolean' ? [on, never] : [never]) mutants[name] ??= { cost: 0 };
  if (value === false && kind !== 'check') reached.add(on);
  else if (kind === 'check' ? value != null : value) reached.add(never);
  return value;
};

async function passes(run, mutant) {
  [active, calls] = [mutant, 0];
  try {
    await run();
    return true;
  } catch {
    return false;
  } finally {
    active = undefined;
  }
}

/** Runs a test again with each mutant that would change its course, if it takes a new way or the budget has room. */
export default class MutationRunner extends TestRunner {
  async runTask(test) {
    const run = TestRunner.getTestFn(test);
    setMaxListeners(0, test.context.signal);
    reached = new Set();
    const start = performance.now();
    await run();
    const cost = performance.now() - start;
    const alive = [...reached].filter((name) => !mutants[name].killedBy);
    for (const name of alive) mutants[name].cost += cost;
    const due = alive.filter((name) => {
      const file = name.split(':')[0];
      const way = [name, ...[...reached].filter((other) => other.startsWith(file)).sort()].join();
      const isNew = !tried.has(way);
      tried.add(way);
      return isNew || Math.random() * costs.get(name) < BUDGET_MS;
    });
    // A test that cannot run twice would seem to kill them all.
    const isRepeatable = due.length > 0 && (await passes(run));
    for (const name of isRepeatable ? due : []) if (!(await passes(run, name))) mutants[name].killedBy = test.name;
    writeFileSync(SCORES, JSON.stringify(mutants, null, 2));
  }
}
