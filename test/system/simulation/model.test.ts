import fc from 'fast-check';
import { expect, it } from 'vitest';
import { runs } from '../../support/arbitraries.ts';
import { histories } from './histories.ts';
import { ModelCluster } from './model-cluster.ts';
import { Simulation } from './simulation.ts';

it('keeps the promises through every generated history', { timeout: 30 * 60_000 }, () => {
  fc.assert(
    fc.property(histories, (history) => void new Simulation(new ModelCluster(), 'shop', history).run()),
    runs(300),
  );
});

it('keeps them if a revert has retained a volume again, and its policy then asks for Delete once more', () => {
  const merge = (policy) => ({ type: 'merge', policies: [policy], snapshot: 'fresh', syncs: true });
  const steps = [merge('retain'), merge('allowedDelete'), { type: 'pushRevert' }, merge('allowedDelete')];
  const history = { origins: { a: { by: 'script' }, b: { by: 'script' } }, reclaimPolicy: 'Delete', steps };
  const trace = new Simulation(new ModelCluster(), 'shop', history).run();
  expect(trace.map((seen) => /Retain|Delete/.exec(seen.join())[0])).toEqual([
    'Retain',
    'Delete',
    'Retain',
    'Delete',
    'Delete',
  ]);
});
