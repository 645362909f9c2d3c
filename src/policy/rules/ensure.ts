import { createRequire } from 'node:module';
import type { Chart } from 'cdk8s';
import {
  type Cluster,
  definePolicy,
  type KubeObject,
  type Match,
  type Policy,
  type PolicyOptions,
  type Read,
  type Reporter,
} from '../api.js';

export interface EnsureOptions extends Omit<PolicyOptions, 'match' | 'allowOwners'> {
  readonly match?: Pick<Match, 'clusters'>;
  /** The kinds that `build` looks up, and those that it builds, since trueup has to see whether those objects exist. */
  readonly reads: readonly (string | Read)[];
  /** Adds the objects that should exist to the chart, as cdk8s or cdk8s-plus constructs. */
  build(chart: Chart, cluster: Cluster, context: Reporter): void;
}

/** Creates objects that are missing, and keeps those that it created as they are built. */
export function ensure({ build, ...options }: EnsureOptions): Policy {
  return definePolicy({
    ...options,
    create(cluster, context) {
      // Every run loads the rules, and most have no use for cdk8s.
      const cdk8s = createRequire(import.meta.url)('cdk8s') as typeof import('cdk8s');
      const chart = new cdk8s.Chart(new cdk8s.App(), options.name, { disableResourceNameHashes: true });
      const result: unknown = build(chart, cluster, context);
      // Pass a promise on, so that the run refuses it. Otherwise an async `build` would seem to have built nothing.
      return result instanceof Promise ? (result as never) : (chart.toJson() as KubeObject[]);
    },
  });
}
