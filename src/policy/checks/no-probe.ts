import { defineCheck } from '../api.js';

export const noProbe = defineCheck({
  name: 'no-probe',
  title: 'Servers without probes',
  harm: 'other',
  fix: 'Add the probe.',
  inspect({ replicated, isOperated, isDatabase, spec: { containers } }, _cluster, { report }) {
    if (!replicated || isOperated || !containers.some(({ ports }) => ports?.length)) return;
    if (!containers.some(({ readinessProbe }) => readinessProbe))
      report('It has no readiness probe, so a rollout or a drain goes on before a new pod can serve.');
    // A liveness probe may kill a database in the middle of its recovery, so many do without on purpose.
    else if (!isDatabase && !containers.some(({ livenessProbe }) => livenessProbe))
      report('It has no liveness probe, so nothing restarts a pod that hangs.');
  },
});
