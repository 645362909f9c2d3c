import { defineOperator } from '../operator.js';

const image = { tag: 'version if !podSpec.containers[mysql].image' };

/** The operator does not act on a change to `podSpec` or `datadirVolumeClaimTemplate`, so those are left out. */
export const innoDbCluster = defineOperator({
  name: 'MySQL Operator',
  kind: 'InnoDBCluster.mysql.oracle.com',
  components: [
    {
      at: 'spec',
      children: {
        kind: 'StatefulSet',
        labels: { 'mysql.oracle.com/cluster': '{name}', 'mysql.oracle.com/instance-type': 'group-member' },
      },
      replicas: 'instances',
      podLabels: 'podLabels',
      podAnnotations: 'podAnnotations',
      containers: { mysql: { image }, initmysql: { image } },
      dataVolume: 'datadir',
      needsMajority: true,
      volumes: [{ claims: 'datadir-{name}-{n}' }],
    },
  ],
});
