import { DEDICATED } from '../../../../support/policies.ts';
import {
  annotates,
  claimOf,
  GROW,
  grows,
  isPaused,
  labels,
  limitsMemory,
  losesToleration,
  movesToPool,
  NODE_AFFINITY,
  prioritizes,
  removes,
  sets,
  tolerates,
  upgrades,
} from './common.ts';

const OVERRIDE = 'override.statefulSet.spec';
const POD = `${OVERRIDE}.template.spec`;
const GRACE = 'terminationGracePeriodSeconds';
const [OLD, NEW] = ['example.com/rabbitmq:4.1.0', 'example.com/rabbitmq:4.1.1'];
const overriding = (spec) => ({ override: { statefulSet: { spec } } });
const overridingPod = (spec) => overriding({ template: { spec: { containers: [], ...spec } } });
const claimsOf = (volume) => [`${volume}-db-server-0`, `${volume}-db-server-1`];
const templateOf = (name, size) => ({ metadata: { name }, spec: claimOf(size) });

export const rabbitMq = {
  resource: { apiVersion: 'rabbitmq.com/v1beta1', kind: 'RabbitmqCluster', spec: { replicas: 2, image: OLD } },
  cases: [
    tolerates('tolerations'),
    tolerates(`${POD}.tolerations`, { spec: overridingPod({ tolerations: [DEDICATED] }) }, [DEDICATED]),
    losesToleration('tolerations', (tolerations) => ({ tolerations })),
    sets(`spec.${GRACE}`, 90, GRACE),
    sets(`spec.${GRACE}`, 90, `${POD}.${GRACE}`, { spec: overridingPod({ [GRACE]: 60 }) }),
    sets('spec.affinity.nodeAffinity', NODE_AFFINITY, 'affinity'),
    isPaused('tolerations', { metadata: { labels: { 'rabbitmq.com/pauseReconciliation': 'true' } } }),
    movesToPool(`${POD}.nodeSelector`),
    prioritizes(`${POD}.priorityClassName`),
    labels(`${OVERRIDE}.template.metadata.labels`),
    annotates(`${OVERRIDE}.template.metadata.annotations`),
    removes('metadata.labels.team', [], overriding({ template: { metadata: { labels: { team: 'data' } } } })),
    removes(
      'metadata.annotations.team',
      [],
      overriding({ template: { metadata: { annotations: { team: 'data' } } } }),
      {
        restarts: 0,
        stays: true,
        note: /does not take/,
      },
    ),
    upgrades('rabbitmq', NEW, 'image', {
      pods: { 'spec.containers[rabbitmq].image': NEW, 'spec.initContainers[setup-container].image': NEW },
    }),
    upgrades('rabbitmq', 'rabbitmq:4.9.0-management', 'image', {
      name: 'raises the tag of the default image',
      spec: { image: undefined },
    }),
    upgrades('rabbitmq', NEW, `${POD}.containers[rabbitmq].image`, {
      spec: overridingPod({ containers: [{ name: 'rabbitmq', image: OLD }] }),
    }),
    sets('spec.initContainers[setup-container].image', NEW, `${POD}.initContainers[setup-container].image`, {
      spec: overridingPod({ initContainers: [{ name: 'setup-container', image: OLD }] }),
    }),
    limitsMemory('rabbitmq', 'resources'),
    removes('spec.containers[rabbitmq].resources.limits.cpu', 'resources', {
      resources: { limits: { cpu: '2', memory: '1Gi' } },
    }),
    tolerates('tolerations', {
      name: 'restarts nothing under OnDelete',
      spec: overriding({ updateStrategy: { type: 'OnDelete' } }),
      restarts: 0,
      stays: true,
      isTemplateOnly: true,
      note: /restarts no pod/,
    }),
    grows(claimsOf('persistence'), 'persistence.storage'),
    grows(claimsOf('persistence'), 'persistence.storage', {
      name: 'restarts as it grows, if a new configuration has once restarted it',
      earlier: { patch: { spec: { rabbitmq: { additionalConfig: 'heartbeat = 30' } } }, restarts: 2 },
      restarts: 2,
    }),
    grows(
      [...claimsOf('persistence'), ...claimsOf('logs')],
      `${OVERRIDE}.volumeClaimTemplates[0].spec.resources.requests.storage`,
      {
        policy: { ...GROW, allowOwners: ['RabbitmqCluster.rabbitmq.com'] },
        spec: overriding({ volumeClaimTemplates: [templateOf('persistence', '10Gi'), templateOf('logs', '10Gi')] }),
      },
    ),
  ],
};
