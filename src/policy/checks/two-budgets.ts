import { defineCheck } from '../api.js';
import { doubledAmong } from '../rules/blocking-budgets.js';

export const twoBudgets = defineCheck({
  name: 'two-budgets',
  title: 'Pods with two budgets',
  harm: 'blocks-maintenance',
  fix: 'Delete one.',
  movesPods: true,
  reads: ['PodDisruptionBudget'],
  inspect({ replicated }, cluster, { report }) {
    for (const { budget, cause } of replicated ? doubledAmong(cluster.budgetsOf(replicated), cluster) : [])
      report(cause, { at: budget });
  },
});
