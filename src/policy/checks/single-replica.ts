import { defineCheck } from '../api.js';

export const singleReplica = defineCheck({
  name: 'single-replica',
  title: 'Workloads with one replica',
  harm: 'goes-down',
  fix: 'Add a replica if the program can run as two, or accept the downtime with an exception.',
  inspect({ replicas }, _cluster, { report }) {
    if (replicas === 1) report('It has one replica, so it is down whenever that pod moves.');
  },
});
