import { defineCheck } from '../api.js';

export const stuckUpgrade = defineCheck({
  name: 'stuck-upgrade',
  title: 'Pods at which a node upgrade gets stuck',
  harm: 'blocks-maintenance',
  fix: 'trueup rehearse upgrade tells more.',
  reads: ['Node', 'Pod'],
  follows: ['blocking-budget', 'two-budgets', 'cannot-restart', 'fleeting-data', 'not-ready', 'no-spare-node'],
  inspect(workload, _cluster, { report }) {
    const { stuck } = workload.upgrade();
    if (stuck) report(stuck.cause, { fix: stuck.fix });
  },
});
