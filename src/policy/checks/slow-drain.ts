import { defineCheck } from '../api.js';

export const slowDrain = defineCheck({
  name: 'slow-drain',
  title: "Pods in the way of an autoscaler or a cloud's upgrade",
  harm: 'other',
  fix: 'Drain their nodes with kubectl first.',
  movesPods: true,
  reads: ['Node', 'Pod'],
  inspect(workload, _cluster, { report }) {
    const { hindrance } = workload.upgrade();
    // Operators allow for a long shutdown by default, and seldom need it.
    if (hindrance && !(workload.isOperated && hindrance.reason === 'slow-shutdown'))
      report(hindrance.cause, { fix: hindrance.fix });
  },
});
