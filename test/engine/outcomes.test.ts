import { expect, it } from 'vitest';
import { Stops } from '../../src/deliver/stops.js';
import { outcomeOf } from '../../src/engine/plan/outcomes.js';
import { statefulSet } from '../../src/engine/testing/index.js';

const live = statefulSet('db');
const [READY, HISTORY] = ['minReadySeconds', 'revisionHistoryLimit'].map((key) => ({ path: ['spec', key], to: 5 }));
const intent = { policy: { name: 'calm' }, differencesFrom: () => [READY, HISTORY] };
const target = { live, standing: { baseline: live }, intents: [intent] };

/** The outcome if no route has anything to deliver, and one calls some changes drift. */
function outcomeWith(changes) {
  const driftOf = () => changes && { reason: 'drifted', message: 'Someone has set it.', changes };
  return outcomeOf(intent, target, { attempts: new Map(), stops: new Stops(new Map()), driftOf });
}

it('a missing change is held as drifted if its route says so', () => {
  expect(outcomeWith([READY, HISTORY])).toMatchObject({ hold: { reason: 'drifted' }, missing: [READY, HISTORY] });
});

it.each([
  [undefined, 'spec.minReadySeconds'],
  [[READY], 'spec.revisionHistoryLimit'],
])('one that nothing accounts for is an internal error', (changes, field) => {
  expect(() => outcomeWith(changes)).toThrow(`${field} by calm is neither delivered nor held`);
});
