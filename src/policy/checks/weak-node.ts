import { type Cluster, defineCheck } from '../api.js';

const FAULTS = ['MemoryPressure', 'DiskPressure', 'PIDPressure', 'NetworkUnavailable'];

const counts = new WeakMap<Cluster, number>();

export const weakNode = defineCheck({
  name: 'weak-node',
  title: 'Nodes that are unwell or alone',
  harm: 'goes-down',
  fix: 'Repair or replace it.',
  kind: 'Node',
  inspect(node, cluster, { report }) {
    for (const { type, status } of node.status?.conditions ?? []) {
      if (type === 'Ready' && status !== 'True') report('It is not ready.');
      if (FAULTS.includes(type) && status === 'True') report(`It reports ${type}.`);
    }
    if (!counts.has(cluster)) counts.set(cluster, cluster.list('Node').length);
    if (counts.get(cluster) === 1) report('It is the only node, so all goes down with it.', { fix: 'Add a node.' });
  },
});
