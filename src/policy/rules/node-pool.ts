import {
  defineRule,
  mergeTolerations,
  type PolicyOptions,
  podTemplateOf,
  ROLLING_KINDS,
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
  behaviour: ({ nodeSelector, tolerations }) => ({
    defaultKinds: ROLLING_KINDS,
    correct(workload) {
      const spec = podTemplateOf(workload)?.spec;
      if (!spec) return;
      spec.nodeSelector = { ...spec.nodeSelector, ...nodeSelector };
      if (tolerations) spec.tolerations = mergeTolerations(spec.tolerations, tolerations);
    },
  }),
});
