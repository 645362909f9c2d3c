import { defineCheck } from '../api.js';

export const notReady = defineCheck({
  name: 'not-ready',
  title: 'Pods that are not ready',
  harm: 'goes-down',
  fix: 'Unless it is being rolled out, kubectl describe tells why.',
  reads: ['Pod'],
  follows: ['cannot-restart'],
  inspect({ pods, replicas = pods.length }, _cluster, { report }) {
    const ready = pods.filter(({ isReady }) => isReady).length;
    if (ready < replicas) report(`It has ${ready} of ${replicas} pods ready.`, { harm: ready ? 'other' : 'goes-down' });
  },
});
