import { Testing } from 'cdk8s';
import { GuardBinding, GuardPolicy } from '../../src/output/files/guard.js';

/** The guard's policy and binding, for a cluster where any app may apply the manifests. */
export function guardObjects() {
  const chart = Testing.chart();
  new GuardBinding(chart, new GuardPolicy(chart, undefined));
  return chart.toJson();
}
