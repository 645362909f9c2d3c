// See "Mutation testing" in docs/architecture.md.
import { defineConfig } from 'vitest/config';
import { instrument } from './instrument.js';

const MUTATED = new RegExp(`src/(${process.env.TRUEUP_FOLDERS ?? 'guards|gates|prove'})/.*\\.ts$`);

export default defineConfig({
  plugins: [
    {
      name: 'mutate',
      enforce: 'pre',
      transform: (source, path) => (MUTATED.test(path) ? instrument(source, MUTATED.exec(path)[0]) : undefined),
    },
  ],
  test: {
    include: ['test/{engine,rules,operators,routes}/*.test.ts', 'test/cluster/{helm,kustomize,releases}.test.ts'],
    runner: 'test/mutation/runner.js',
    isolate: false,
    maxWorkers: 1,
    testTimeout: 120_000,
  },
});
