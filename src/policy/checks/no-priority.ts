import { defineCheck } from '../api.js';

export const noPriority = defineCheck({
  name: 'no-priority',
  title: 'Databases without a priority',
  harm: 'other',
  fix: 'Create a PriorityClass for databases, and set pod.priorityClassName with the rule fields.',
  inspect({ isDatabase, replicated, spec, pods }, _cluster, { report }) {
    if (isDatabase && replicated && !spec.priorityClassName && !pods.some(({ priority }) => priority > 0))
      report('It has no priority class, so on full nodes it waits for room like any other pod.');
  },
});
