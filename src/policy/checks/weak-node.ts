import { type Cluster, defineCheck } from '../api.js';

const FAULTS = ['MemoryPressure', 'DiskPressure', 'PIDPressure', 'NetworkUnavailable'];
const CONTROL_PLANE = 'node-role.kubernetes.io/control-plane';

/** Listing all nodes for each node would take quadratic time. */
const counts = new WeakMap<Cluster, number>();

export const weakNode = defineCheck({
  name: 'weak-node',
  title: 'Nodes that are unwell, alone or cordoned',
  harm: 'goes-down',
  fix: 'Repair or replace it.',
  kind: 'Node',
  inspect({ metadata, spec, status }, cluster, { report }) {
    for (const condition of status?.conditions ?? []) {
      if (condition.type === 'Ready' && condition.status !== 'True') report('It is not ready.');
      if (FAULTS.includes(condition.type) && condition.status === 'True') report(`It reports ${condition.type}.`);
    }
    if (!counts.has(cluster)) counts.set(cluster, cluster.list('Node').length);
    if (counts.get(cluster) === 1) report('It is the only node, so all goes down with it.', { fix: 'Add a node.' });
    if (
      metadata.labels?.[CONTROL_PLANE] !== undefined &&
      cluster.list('Node', { labels: CONTROL_PLANE }).length === 1
    ) {
      const fix = 'Run the control plane on three nodes.';
      report('It has the only control plane, so without it no pod is replaced.', { harm: 'other', fix });
    }
    if (spec?.unschedulable) {
      const fix = 'Unless it is being drained, run kubectl uncordon.';
      report('It is cordoned, so it takes no pod that has to move.', { harm: 'other', fix });
    }
  },
});
