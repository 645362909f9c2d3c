import { defineCheck } from '../api.js';

export const singleReplica = defineCheck({
  name: 'single-replica',
  title: 'Workloads without a spare replica',
  harm: 'goes-down',
  fix: 'Add a replica if the program can run as two, or accept the downtime with an exception.',
  inspect({ replicas, needsMajority }, _cluster, { report }) {
    if (replicas === 1) report('It has one replica, so it is down whenever that pod moves.');
    if (replicas === 2 && needsMajority)
      report('It needs both its members for a majority, so it is down whenever either moves.', {
        fix: 'Add a third member.',
      });
  },
});
