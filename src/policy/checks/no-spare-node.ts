import { defineCheck } from '../api.js';

/** A pod that waits because of its own spread or anti-affinity does what it was told to. */
const REASONS = ['no-node', 'no-room', 'volume-out-of-reach'];

export const noSpareNode = defineCheck({
  name: 'no-spare-node',
  title: 'Pods that the loss of a node strands',
  harm: 'goes-down',
  fix: 'Add a node.',
  reads: ['Node', 'Pod'],
  follows: ['cannot-restart', 'fleeting-data'],
  inspect(workload, _cluster, { report }) {
    const worstFirst = workload.outages('node').toSorted((a, b) => Number(b.isLasting) - Number(a.isLasting));
    for (const { lost, stranded, isLasting } of worstFirst) {
      const trouble = stranded.find(({ reason }) => REASONS.includes(reason));
      const harm = isLasting ? 'goes-down' : 'other';
      if (trouble)
        report(
          trouble.cause.replace(/^Its/, () => `Without node ${lost}, its`),
          { fix: trouble.fix, harm },
        );
    }
  },
});
