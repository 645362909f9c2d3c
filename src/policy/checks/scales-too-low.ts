import { AUTOSCALER, defineCheck } from '../api.js';
import { horizontalAutoscalersOf } from '../rules/autoscalers.js';
import { blockingFault } from '../rules/blocking-budgets.js';

export const scalesTooLow = defineCheck({
  name: 'scales-too-low',
  title: 'Autoscalers that may leave too few replicas',
  harm: 'other',
  fix: 'Raise its minReplicas.',
  reads: [AUTOSCALER],
  follows: ['single-replica', 'blocking-budget'],
  inspect({ replicated }, cluster, { report }) {
    if (!replicated) return;
    for (const at of horizontalAutoscalersOf(replicated, cluster)) {
      const least = at.spec.minReplicas ?? 1;
      const blocking = cluster.budgetsOf(replicated).find((budget) => {
        const [covered, other] = cluster.coveredBy(budget);
        return covered && !other && blockingFault(budget.spec, [{ ...covered, pods: least, replicas: least }]);
      });
      if (blocking) {
        const cause = `At its minReplicas of ${least}, the budget ${blocking.metadata.name} allows no eviction.`;
        report(cause, { at, harm: 'blocks-maintenance' });
      }
      if (least === 1) report(`It may scale ${replicated.metadata.name} down to one replica.`, { at });
    }
  },
});
