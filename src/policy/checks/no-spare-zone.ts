import { defineCheck } from '../api.js';

export const noSpareZone = defineCheck({
  name: 'no-spare-zone',
  title: 'Pods for which the other zones have no room',
  harm: 'goes-down',
  fix: 'Add nodes in the other zones.',
  reads: ['Node', 'Pod'],
  follows: ['cannot-restart', 'fleeting-data', 'no-spare-node'],
  inspect(workload, _cluster, { report }) {
    const worstFirst = workload.outages('zone').toSorted((a, b) => Number(b.isLasting) - Number(a.isLasting));
    for (const { lost, stranded, isLasting } of worstFirst) {
      // A pod with a zonal volume stays with its zone in any cluster, so only a lack of room counts.
      const trouble = stranded.find(({ reason }) => reason === 'no-room');
      const harm = isLasting ? 'goes-down' : 'other';
      if (trouble)
        report(
          trouble.cause.replace(/^Its/, () => `Without zone ${lost}, its`),
          { harm },
        );
    }
  },
});
