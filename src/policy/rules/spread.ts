import {
  type Cluster,
  type Deployment,
  defineRule,
  isSelectedBy,
  labelFault,
  type PodSpec,
  type PolicyOptions,
  type StatefulSet,
} from '../api.js';
import { HOST, strandingFault } from './stranding.js';

export interface SpreadOptions extends PolicyOptions {
  /** `zone`, `host`, or the key of any other label of nodes. */
  readonly across: readonly string[];
  /** A pod waits rather than upset the spread. @default false */
  readonly required?: boolean;
}

type Workload = StatefulSet | Deployment;
type Constraint = NonNullable<PodSpec['topologySpreadConstraints']>[number];

const KEYS = new Map([
  ['zone', 'topology.kubernetes.io/zone'],
  ['host', HOST],
]);

export const spread = defineRule<SpreadOptions, Workload>({
  name: 'spread',
  description: "Spreads each selected workload's pods evenly over zones or nodes.",
  kinds: ['StatefulSet', 'Deployment'],
  options: {
    across: {
      type: 'array',
      items: { type: 'string' },
      minItems: 1,
      description: 'zone, host, or the key of any other label of nodes.',
    },
    required: { type: 'boolean', description: 'A pod waits rather than upset the spread.' },
  },
  required: ['across'],
  validate: ({ across }) =>
    across.flatMap((name, i) => {
      const isKnown = KEYS.has(name) || (name.includes('/') && !labelFault(name, []));
      return isKnown
        ? []
        : { location: ['across', i], message: 'must be zone, host, or a label key such as example.com/rack' };
    }),
  behaviour: ({ across, required = false }) => ({
    keepsDrains: true,
    reads: ['Node', ...(required ? ['PersistentVolumeClaim', 'PersistentVolume'] : [])].map((kind) => ({
      kind,
      optional: true,
      sameNamespaces: true,
    })),
    correct(workload, cluster, context) {
      if ((workload.spec.replicas ?? 1) < 2) return context.skip('it has nothing to spread');
      const pod = workload.spec.template.spec;
      const keys = [...new Set(across.map((name) => KEYS.get(name) ?? name))].filter((key) => {
        if (isSpread(workload, key)) return false;
        // kube-scheduler passes over a node that lacks one of the keys, and would then not spread by the others either.
        const isUnused = isOnNoNode(key, cluster);
        if (isUnused) context.report(`No node has the label ${key}, so it cannot be spread by that.`);
        return !isUnused;
      });
      if (keys.length === 0) return;
      const fault = required && strandingFault(workload, keys, cluster);
      if (fault) context.hold(`${fault} Without required, the spread is a preference and strands no pod.`);
      pod.topologySpreadConstraints = [
        ...(pod.topologySpreadConstraints ?? []),
        ...keys.map((key) => constraintFor(workload, key, required)),
      ];
    },
  }),
});

/** Whether the workload has a constraint for a key already, or an anti-affinity that keeps its own pods apart by it. */
function isSpread({ spec: { template } }: Workload, key: string): boolean {
  const { topologySpreadConstraints = [], affinity } = template.spec;
  const terms = affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const apart = terms.filter(
    ({ labelSelector }) => labelSelector && isSelectedBy(labelSelector, template.metadata?.labels),
  );
  return [...topologySpreadConstraints, ...apart].some(({ topologyKey }) => topologyKey === key);
}

/** It asks first for the nodes without the label. Mostly there are none, and a snapshot then keeps no node for this. */
function isOnNoNode(key: string, cluster: Cluster): boolean {
  return cluster.list('Node', { labels: `!${key}` }).length > 0 && cluster.list('Node', { labels: key }).length === 0;
}

function constraintFor({ kind, spec }: Workload, topologyKey: string, required: boolean): Constraint {
  return {
    topologyKey,
    maxSkew: 1,
    whenUnsatisfiable: required ? 'DoNotSchedule' : 'ScheduleAnyway',
    labelSelector: structuredClone(spec.selector),
    // Otherwise a drained node counts as an empty one, and no other may take its pod.
    ...(required && { nodeTaintsPolicy: 'Honor' }),
    // Otherwise a rollout balances new pods against old ones, and leaves them uneven once those are gone.
    ...(kind === 'Deployment' && { matchLabelKeys: ['pod-template-hash'] }),
  };
}
