import { database, testPolicy } from 'trueup/testing';
import timeToFlush from './time-to-flush.js';

const labels = { tier: 'database' };

testPolicy(timeToFlush, [
  {
    name: 'gives a database two minutes',
    state: database('orders', { labels }),
    corrections: { 'StatefulSet/default/orders': { 'spec.template.spec.terminationGracePeriodSeconds': 120 } },
  },
  {
    name: 'leaves a longer time alone',
    state: database('orders', { labels, podSpec: { terminationGracePeriodSeconds: 600 } }),
  },
  {
    name: 'leaves other StatefulSets alone',
    state: database('cache'),
    selectsNothing: true,
  },
]);
