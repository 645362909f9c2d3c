import { defineCheck } from '../api.js';
import { SPREAD_REPLICAS } from './remedies.js';

export const oneZone = defineCheck({
  name: 'one-zone',
  title: 'Replicas that share a zone',
  harm: 'goes-down',
  fix: 'Spread its pods over zones. A replica with a zonal volume has to be rebuilt in the other zone.',
  remedy: SPREAD_REPLICAS,
  movesPods: true,
  reads: ['Node', 'Pod'],
  follows: ['not-ready', 'one-node'],
  inspect(workload, _cluster, { report }) {
    if ((workload.replicas ?? 0) < 2) return;
    for (const { lost, harm, outOf, stranded } of workload.outages('zone')) {
      const isByHand = stranded.some(({ reason }) => reason === 'volume-out-of-reach');
      if (harm === 'down') report(`All its ready pods are in zone ${lost}.`, { isByHand });
      // With only two zones, one of them has to have the majority. Two members lose it wherever they are.
      if (harm === 'loses-majority' && outOf > 2 && workload.replicas !== 2)
        report(`It loses its majority with zone ${lost}.`, { isByHand });
    }
  },
});
