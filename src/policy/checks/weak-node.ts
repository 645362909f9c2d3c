import { defineCheck } from '../api.js';

const FAULTS = ['MemoryPressure', 'DiskPressure', 'PIDPressure', 'NetworkUnavailable'];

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
    if (cluster.list('Node').length === 1)
      report('It is the only node, so all goes down with it.', { fix: 'Add a node.' });
  },
});
