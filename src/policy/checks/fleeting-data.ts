import { defineCheck } from '../api.js';

export const fleetingData = defineCheck({
  name: 'fleeting-data',
  title: "Data in a pod or on a node's disk",
  harm: 'loses-data',
  fix: 'Move the data to a volume that outlasts the pod and its node.',
  inspect(workload, _cluster, { report }) {
    const loss = workload.dataLoss();
    if (!loss) return;
    // Replicas on their nodes' own disks are a common design. What it costs is a rebuild for each node that is replaced.
    const hasCopies = loss.reason === 'data-on-node' && new Set(workload.pods.map(({ node }) => node)).size > 1;
    report(loss.cause, { fix: loss.fix, harm: hasCopies ? 'blocks-maintenance' : 'loses-data' });
  },
});
