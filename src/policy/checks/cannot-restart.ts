import { defineCheck } from '../api.js';

export const cannotRestart = defineCheck({
  name: 'cannot-restart',
  title: 'Pods that could not be made again',
  harm: 'goes-down',
  fix: 'Put back what its pods need.',
  reads: ['Node', 'Pod'],
  inspect(workload, _cluster, { report }) {
    const trouble = workload.restartTrouble();
    if (trouble) report(trouble.cause, { fix: trouble.fix });
  },
});
