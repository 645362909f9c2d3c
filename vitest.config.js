import { defineConfig } from 'vitest/config';
import { FLUX_PROGRAMS, missingAmong } from './test/system/peers/path.js';

const MINUTE = 60_000;

// Each file starts a control plane of its own.
const ON_A_CLUSTER = { fileParallelism: false, testTimeout: 5 * MINUTE, hookTimeout: 5 * MINUTE };
const FOR_BOTH_CONTROLLERS =
  'test/system/cluster/{audit,delivery,everyday,memory,merge,leaving,once,rules,sources,upgrade-apps}.test.ts';

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/system/cluster/**', 'test/system/peers/**', 'test/system/install/**'],
          // No test changes a module, so each worker loads the source once.
          isolate: false,
          maxWorkers: '100%',
          testTimeout: 2 * MINUTE,
        },
      },
      { test: { name: 'cluster', include: ['test/system/cluster/**/*.test.ts'], ...ON_A_CLUSTER } },
      {
        test: {
          name: 'flux',
          include: [
            'test/system/peers/flux/*.test.ts',
            ...(missingAmong(FLUX_PROGRAMS).length ? [] : [FOR_BOTH_CONTROLLERS]),
          ],
          provide: { controller: 'flux' },
          ...ON_A_CLUSTER,
        },
      },
      { test: { name: 'peers', include: ['test/system/peers/operators/**/*.test.ts'], ...ON_A_CLUSTER } },
      {
        test: {
          name: 'install',
          include: ['test/system/install/**/*.test.ts'],
          testTimeout: 10 * MINUTE,
          // Each test ends by removing a whole node_modules.
          hookTimeout: 2 * MINUTE,
        },
      },
    ],
  },
});
