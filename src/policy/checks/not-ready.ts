import { defineCheck } from '../api.js';

export const notReady = defineCheck({
  name: 'not-ready',
  title: 'Pods that are not ready',
  harm: 'goes-down',
  fix: 'Unless it is being rolled out, kubectl describe tells why.',
  reads: ['Pod'],
  follows: ['cannot-restart', 'missing-secret'],
  inspect({ pods, needsMajority, replicas = pods.length }, _cluster, { report }) {
    const ready = pods.filter(({ isReady }) => isReady).length;
    if (ready >= replicas) return;
    const has = `It has ${ready} of ${replicas} pods ready`;
    if (ready === 0) report(`${has}.`);
    else if (needsMajority && 2 * ready <= replicas) report(`${has}, which is no majority.`);
    else if (needsMajority && 2 * (ready - 1) <= replicas) report(`${has}, and loses its majority with one more.`);
    else report(`${has}.`, { harm: 'other' });
  },
});
