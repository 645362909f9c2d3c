import { defineCheck } from '../api.js';

export const idleBudget = defineCheck({
  name: 'idle-budget',
  title: 'Budgets that cover no pod',
  harm: 'other',
  fix: 'Correct its selector, or delete it.',
  kind: 'PodDisruptionBudget',
  reads: ['Pod'],
  inspect(budget, cluster, { report }) {
    if (!budget.metadata.ownerReferences?.length && cluster.coveredBy(budget).length === 0)
      report('Its selector fits no pod and no workload, so it protects nothing.');
  },
});
