import { defineCheck } from '../api.js';
import { worstStranding } from './strandings.js';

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
    const worst = worstStranding(workload, 'node', REASONS);
    if (worst) report(worst.cause, worst);
  },
});
