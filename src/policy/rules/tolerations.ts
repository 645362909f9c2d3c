import {
  defineRule,
  mergeTolerations,
  type Pod,
  type PolicyOptions,
  podTemplateOf,
  ROLLING_KINDS,
  WORKLOAD_KINDS,
  type Workload,
  withoutTolerations,
} from '../api.js';
import { checkTolerations, type TolerationOption, tolerationsSchema, toTolerations } from './toleration-options.js';

export interface TolerationsOptions extends PolicyOptions {
  /** Tolerations, or cdk8s-plus's `NodeTaintQuery`s. */
  readonly add?: readonly TolerationOption[];
  /** From templates only: a running pod cannot lose a toleration. */
  readonly remove?: readonly TolerationOption[];
  /** Also correct the pods of controllers, in place. @default false */
  readonly runningPods?: boolean;
  /** Correct workload templates, which restarts their pods. @default true */
  readonly templates?: boolean;
}

export const tolerations = defineRule<TolerationsOptions, Workload | Pod>({
  name: 'tolerations',
  description: 'Adds tolerations to workload templates and pods, or removes them from templates.',
  kinds: [...WORKLOAD_KINDS, 'Pod'],
  options: {
    add: tolerationsSchema('Appended unless a broader one covers it; one that is there gets these seconds.'),
    remove: tolerationsSchema('From templates only: a running pod cannot lose a toleration.'),
    runningPods: { type: 'boolean', default: false, description: 'Also correct the pods of controllers, in place.' },
    templates: {
      type: 'boolean',
      default: true,
      description: 'Correct workload templates, which restarts their pods.',
    },
  },
  normalize: (options) => ({ ...options, add: toTolerations(options.add), remove: toTolerations(options.remove) }),
  validate({ add = [], remove = [], templates = true, runningPods, match }) {
    const faults = [
      add.length + remove.length === 0 && 'give add or remove',
      remove.length > 0 && !templates && 'remove works on templates only, so it needs templates: true',
      withoutTolerations(add, remove).length < add.length && 'a toleration is in both add and remove',
      !templates &&
        !runningPods &&
        match?.kinds?.includes('Pod') === false &&
        'templates: false needs runningPods: true',
    ];
    const contradictions = faults.flatMap((message) => (message ? [{ location: [], message }] : []));
    return [...contradictions, ...checkTolerations('add', add)];
  },
  behaviour: ({ add = [], remove = [], templates = true, runningPods }) => ({
    defaultKinds: [...(templates ? ROLLING_KINDS : []), ...(add.length > 0 ? ['Pod'] : [])],
    runningPods,
    keepsPlacement: remove.length === 0,
    correct(subject, _cluster, context) {
      const isPod = subject.kind === 'Pod';
      const spec = podTemplateOf(subject)?.spec;
      if (!spec || !(isPod || templates)) return context.skip('the policy says templates: false');
      spec.tolerations = mergeTolerations(withoutTolerations(spec.tolerations ?? [], isPod ? [] : remove), add);
    },
  }),
});
