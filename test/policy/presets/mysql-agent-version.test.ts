import { testPolicy } from '../../../src/engine/testing/index.js';
import { mysqlAgentVersion } from '../../../src/index.js';
import { kubeblocks, mysqlCluster, mysqlStatefulSet } from '../../support/operators.ts';

const MYSQL = 'StatefulSet/default/mysql';
const corrected = (image) => ({
  [MYSQL]: {
    'metadata.labels["v1alpha1.mysql.oracle.com/version"]': '0.3.0',
    'spec.template.spec.containers[mysql-agent].image': image,
  },
});
const labelled = (version) =>
  mysqlStatefulSet({
    labels: { 'v1alpha1.mysql.oracle.com/cluster': 'mysql', 'v1alpha1.mysql.oracle.com/version': version },
  });

testPolicy(mysqlAgentVersion({ name: 'agent', version: '0.3.0' }), [
  {
    name: 'sets the image and the label',
    state: [mysqlStatefulSet()],
    corrections: corrected('iad.ocir.io/oracle/mysql-agent:0.3.0'),
  },
  {
    name: "brings a StatefulSet that lags to the operator's own version",
    state: [mysqlCluster('0.3.0'), labelled('0.2.0')],
    corrections: corrected('iad.ocir.io/oracle/mysql-agent:0.3.0'),
  },
  ...['0.2.0', '0.4.0'].map((version) => ({
    name: `holds what operator ${version} would roll back`,
    state: [mysqlCluster(version), labelled('0.3.0')],
    held: { [MYSQL]: 'policy' },
  })),
  {
    name: "goes by the StatefulSet's label where the Cluster was not exported",
    state: [labelled('0.2.0')],
    unlisted: ['Cluster.mysql.oracle.com'],
    held: { [MYSQL]: 'policy' },
  },
  {
    name: 'reports a missing container instead of claiming the version',
    state: [mysqlStatefulSet({ containers: { mysql: 'mysql:8.0' } })],
    findings: { [MYSQL]: 'It has no container "mysql-agent", only mysql.' },
  },
  {
    name: "leaves another group's Cluster alone",
    state: [mysqlStatefulSet({ owner: kubeblocks().cluster })],
    selectsNothing: true,
  },
  {
    name: 'copes with no labels',
    state: [{ ...mysqlStatefulSet(), metadata: { name: 'mysql', namespace: 'default' } }],
    selectsNothing: true,
  },
]);

testPolicy(mysqlAgentVersion({ name: 'mirror', version: '0.3.0', repository: 'mirror:5000/agent' }), [
  { name: 'takes another repository', state: [mysqlStatefulSet()], corrections: corrected('mirror:5000/agent:0.3.0') },
]);
