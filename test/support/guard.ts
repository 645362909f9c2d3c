import { App } from 'cdk8s';
import { ClusterChart } from '../../src/output/files/cluster-chart.js';

/** The guard's policy and binding, for a cluster where any app may apply the manifests. */
export function guardObjects() {
  const chart = new ClusterChart(new App(), 'guard');
  chart.addGuard(undefined);
  return chart.toJson();
}
