// See "Mutation testing" in docs/testing.md.
import { defineConfig } from 'vitest/config';
import { instrument } from './instrument.js';

const MUTATED = new RegExp(`src/.*/(${process.env.TRUEUP_FOLDERS ?? 'guards|gates|proof'})/.*\\.ts$`);

export default defineConfig({
  plugins: [
    {
      name: 'mutate',
      enforce: 'pre',
      transform: (source, path) => (MUTATED.test(path) ? instrument(source, MUTATED.exec(path)[0]) : undefined),
    },
  ],
  test: {
    include: [
      'test/{deliver,engine,memory,policy}/**/*.test.ts',
      'test/system/cluster/{helm,kustomize,releases}.test.ts',
    ],
    runner: 'test/system/mutation/runner.js',
    isolate: false,
    maxWorkers: 1,
    testTimeout: 120_000,
  },
});
