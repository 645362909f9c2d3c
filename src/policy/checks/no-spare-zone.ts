import { defineCheck } from '../api.js';
import { worstStranding } from './strandings.js';

export const noSpareZone = defineCheck({
  name: 'no-spare-zone',
  title: 'Pods for which the other zones have no room',
  harm: 'goes-down',
  fix: 'Add nodes in the other zones.',
  reads: ['Node', 'Pod'],
  follows: ['cannot-restart', 'fleeting-data', 'no-spare-node'],
  inspect(workload, _cluster, { report }) {
    // A pod with a zonal volume stays with its zone in any cluster, so only a lack of room counts.
    const worst = worstStranding(workload, 'zone', ['no-room']);
    if (worst) report(worst.cause, { harm: worst.harm });
  },
});
