import fc from 'fast-check';
import { expect, it } from 'vitest';
import { tryPolicies } from '../../../src/engine/testing/index.js';
import { spread } from '../../../src/index.js';
import { apart, HOST, nodes, plain, play, workload, ZONE } from '../../rehearsal/estate.ts';
import { runs } from '../../support/arbitraries.ts';

const estates = fc.record({
  zones: fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 2, maxLength: 3 }),
  places: fc.array(fc.nat(11), { minLength: 2, maxLength: 6 }),
  kind: fc.constantFrom(['Deployment'], ['StatefulSet', ZONE], ['StatefulSet', HOST]),
  isApart: fc.boolean(),
  across: fc.constantFrom(['zone'], ['host'], ['zone', 'host']),
});

it('a required spread that is written strands no pod that a drain would otherwise move', () => {
  let written = 0;
  const property = fc.property(estates, ({ zones, places, kind: [kind, disks], isApart, across }) => {
    const names = zones.flatMap((size, zone) => Array.from({ length: size }, (_, i) => `${'abc'[zone]}${i}`));
    const chosen = places.map((place) => names[place % names.length]);
    // Pods that are even today pass the rollout, so only a drain can show a fault.
    const on = isApart || disks ? [...new Set(chosen)] : chosen;
    const state = plain([
      workload(kind, 'db', on, { disks, cpu: '100m', ...(isApart && apart('db')) }),
      nodes(...names),
    ]);
    state[0].metadata.uid = 'uid';
    const { plan, synced } = tryPolicies(spread({ name: 'spread', across, required: true }), state);
    if (plan.changes.length === 0) return;
    written++;
    for (const name of names) {
      const causesAfter = (...updates) =>
        play(state, { type: 'drain', nodes: [name] }, { updates }).pods.flatMap(({ cause }) => cause ?? []);
      const isStranding = causesAfter({ before: state[0], after: synced[0] }).join().includes('spread');
      expect(isStranding && causesAfter().length === 0, `drain of ${name}`).toBe(false);
    }
  });
  fc.assert(property, runs(120));
  expect(written).toBeGreaterThan(15);
});
