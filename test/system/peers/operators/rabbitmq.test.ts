import { join } from 'node:path';
import { PLACEMENT, POOL } from './cases/common.ts';
import { rabbitMq } from './cases/rabbitmq.ts';
import { describeOperator } from './lab/index.ts';
import { tryCases, tryDefaultLimit, tryLargerClaim, tryUndo } from './lab/try-cases.ts';
import { useWebhooks } from './lab/webhooks.ts';

const RABBITMQ = {
  program: 'rabbitmq-cluster-operator',
  runsAs: 'manager',
  launch: (cluster) => ({
    args: ['--metrics-bind-address=0', '--health-probe-bind-address=0'],
    env: { OPERATOR_NAMESPACE: 'default', TMPDIR: cluster.folder, DISABLE_DEPRECATED_FEATURES_CHECK: 'true' },
    ready: useWebhooks(cluster, rabbitMq.resource, 9443, {
      folder: join(cluster.folder, 'k8s-webhook-server/serving-certs'),
      name: 'tls',
    }),
  }),
};

describeOperator(RABBITMQ, (lab) => {
  tryCases(lab, rabbitMq);
  tryDefaultLimit(lab, rabbitMq, 'containers[rabbitmq].resources', '2');
  tryUndo(lab, rabbitMq, { ...PLACEMENT, ...POOL });
  tryLargerClaim(lab, rabbitMq, (storage) => ({ persistence: { storage } }));
});
