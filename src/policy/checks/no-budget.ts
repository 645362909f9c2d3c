import { defineCheck } from '../api.js';
import { ONE_AT_A_TIME } from './remedies.js';

export const noBudget = defineCheck({
  name: 'no-budget',
  title: 'Workloads without a disruption budget',
  harm: 'blocks-maintenance',
  fix: 'Give it a PodDisruptionBudget with maxUnavailable: 1.',
  remedy: ONE_AT_A_TIME,
  reads: ['PodDisruptionBudget'],
  inspect({ replicated, replicas = 0 }, cluster, { report }) {
    if (!replicated || replicas < 2 || cluster.budgetsOf(replicated).length > 0) return;
    // Such an operator may delete a budget that has the name of its own, or add a second one later.
    const setting = cluster.operatorOf(replicated)?.drain?.budgetSetting;
    const fix = setting && `Have its operator make the budget, with ${setting}.`;
    report('Nothing keeps a drain from evicting all its pods at once.', { fix, isByHand: setting !== undefined });
  },
});
