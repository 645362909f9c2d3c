import fc from 'fast-check';
import { it } from 'vitest';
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
