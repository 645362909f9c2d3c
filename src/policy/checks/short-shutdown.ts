import { defineCheck } from '../api.js';

const KUBERNETES_DEFAULT = 30;

export const shortShutdown = defineCheck({
  name: 'short-shutdown',
  title: 'Databases with too little time to shut down',
  harm: 'goes-down',
  fix: 'Raise its terminationGracePeriodSeconds.',
  remedy: {
    name: 'time-to-shut-down',
    rule: 'fields',
    options: { atLeast: { 'pod.terminationGracePeriodSeconds': 60 } },
    why: 'A database that is killed before it has shut down has to recover at its next start. A quick one does not use the time.',
    restarts: true,
  },
  inspect({ isDatabase, isOperated, replicated, spec }, _cluster, { report }) {
    const seconds = spec.terminationGracePeriodSeconds ?? KUBERNETES_DEFAULT;
    if (isDatabase && replicated && !isOperated && seconds < KUBERNETES_DEFAULT)
      report(`Its pods are killed ${seconds} s after they are told to stop.`);
  },
});
