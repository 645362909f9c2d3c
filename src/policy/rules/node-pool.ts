import {
  defineRule,
  mergeTolerations,
  type PolicyOptions,
  podTemplateOf,
  WORKLOAD_KINDS,
  type Workload,
} from '../api.js';
import { checkLabels } from './label-options.js';
import { checkTolerations, type TolerationOption, tolerationsSchema, toTolerations } from './toleration-options.js';

export interface NodePoolOptions extends PolicyOptions {
  /** The labels of the pool's nodes. Other keys of a workload's own selector stay. */
  readonly nodeSelector: Readonly<Record<string, string>>;
  /** For the pool's taints. */
  readonly tolerations?: readonly TolerationOption[];
}

export const nodePool = defineRule<NodePoolOptions, Workload>({
  name: 'nodePool',
  description: 'Moves each selected workload to a pool of nodes.',
  kinds: WORKLOAD_KINDS,
  options: {
    nodeSelector: {
      type: 'object',
      minProperties: 1,
      additionalProperties: { type: 'string' },
      description: "The labels of the pool's nodes.",
    },
    tolerations: tolerationsSchema("For the pool's taints."),
  },
  required: ['nodeSelector'],
  normalize: (options) => ({ ...options, tolerations: toTolerations(options.tolerations) }),
  validate: ({ nodeSelector, tolerations }) => [
    ...checkLabels('nodeSelector', nodeSelector),
    ...checkTolerations('tolerations', tolerations),
  ],
  behaviour: ({ nodeSelector, tolerations, match: { kinds, names } = {} }) => ({
    defaultKinds: WORKLOAD_KINDS.filter((kind) => kind !== 'DaemonSet' || names),
    correct(workload, _cluster, context) {
      // A DaemonSet serves the nodes that it runs on, so a selector would take its agent away from all other pools.
      if (workload.kind === 'DaemonSet' && !kinds && !names?.includes(workload.metadata.name))
        return context.skip('a DaemonSet is moved only if match has its kind or its whole name');
      const spec = podTemplateOf(workload)?.spec;
      if (!spec) return;
      spec.nodeSelector = { ...spec.nodeSelector, ...nodeSelector };
      if (tolerations) spec.tolerations = mergeTolerations(spec.tolerations, tolerations);
    },
  }),
});
