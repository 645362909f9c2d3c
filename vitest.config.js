import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/cluster/**', 'test/peers/**', 'test/install/**'],
          // No test changes a module, so each worker loads the source once.
          isolate: false,
          maxWorkers: '100%',
          testTimeout: 2 * MINUTE,
        },
      },
      ...['cluster', 'peers'].map((name) => ({
        test: {
          name,
          include: [`test/${name}/**/*.test.ts`],
          // Each file starts a control plane of its own.
          fileParallelism: false,
          testTimeout: 5 * MINUTE,
          hookTimeout: 5 * MINUTE,
        },
      })),
      { test: { name: 'install', include: ['test/install/**/*.test.ts'], testTimeout: 10 * MINUTE } },
    ],
  },
});
