import { defineCheck } from '../api.js';
import { blockageBy } from '../rules/blocking-budgets.js';
import { ONE_AT_A_TIME } from './remedies.js';

export const blockingBudget = defineCheck({
  name: 'blocking-budget',
  title: 'Budgets that never allow an eviction',
  harm: 'blocks-maintenance',
  fix: 'Let one pod be unavailable.',
  remedy: ONE_AT_A_TIME,
  movesPods: true,
  reads: ['PodDisruptionBudget'],
  inspect({ replicated }, cluster, { report }) {
    if (!replicated) return;
    for (const budget of cluster.budgetsOf(replicated)) {
      const blockage = blockageBy(budget, replicated, cluster);
      if (blockage) report(blockage.cause, { at: budget, fix: blockage.fix });
    }
  },
});
