import { defineCheck } from '../api.js';
import { SPREAD_REPLICAS } from './remedies.js';

export const oneNode = defineCheck({
  name: 'one-node',
  title: 'Replicas that share a node',
  harm: 'goes-down',
  fix: 'Spread its pods over nodes.',
  remedy: SPREAD_REPLICAS,
  movesPods: true,
  reads: ['Node', 'Pod'],
  follows: ['not-ready'],
  inspect(workload, _cluster, { report }) {
    if ((workload.replicas ?? 0) < 2) return;
    for (const { lost, harm, outOf } of workload.outages('node')) {
      // The loss of data is the worse harm, and hides that it goes down too.
      const hasAll = harm === 'loses-data' && workload.pods.every(({ node, isReady }) => !isReady || node === lost);
      if (harm === 'down' || hasAll) report(`All its ready pods are on node ${lost}.`);
      // With only two nodes, one of them has to have the majority. Two members lose it wherever they are.
      if (harm === 'loses-majority' && outOf > 2 && workload.replicas !== 2)
        report(`It loses its majority with node ${lost}.`);
    }
  },
});
