import { podManifest, volumeManifest, workloadManifests } from './workloads.ts';

const object = (apiVersion, kind, name, namespace, content) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...content,
});

/** One object of each kind that gets an overlay under Flux. Those without a namespace have its name. */
export function overlaidKinds(namespace) {
  const workloads = workloadManifests(namespace);
  const [, { spec: rolling }, , { spec: cron }] = workloads;
  const labels = { kind: 'ReplicaSet' };
  const inNamespace = (apiVersion, kind, content) => object(apiVersion, kind, 'db', namespace, content);
  const clusterWide = (apiVersion, kind, content) => object(apiVersion, kind, namespace, undefined, content);
  const backend = { service: { name: 'db', port: { number: 80 } } };
  return [
    ...workloads.map((one) => ({ ...one, spec: { ...one.spec, ...(one.kind === 'StatefulSet' && { replicas: 0 }) } })),
    inNamespace('apps/v1', 'ReplicaSet', {
      spec: { replicas: 0, selector: { matchLabels: labels }, template: { ...rolling.template, metadata: { labels } } },
    }),
    inNamespace('batch/v1', 'Job', { spec: { ...cron.jobTemplate.spec, suspend: true } }),
    podManifest('db', namespace),
    volumeManifest(namespace, namespace),
    inNamespace('v1', 'PersistentVolumeClaim', {
      spec: { accessModes: ['ReadWriteOnce'], storageClassName: 'none', resources: { requests: { storage: '1Gi' } } },
    }),
    inNamespace('v1', 'ConfigMap', { data: { size: '1' } }),
    inNamespace('v1', 'Service', { spec: { selector: { app: 'db' }, ports: [{ port: 80, targetPort: 8080 }] } }),
    inNamespace('v1', 'ServiceAccount', { automountServiceAccountToken: true }),
    inNamespace('policy/v1', 'PodDisruptionBudget', { spec: { maxUnavailable: 1, selector: rolling.selector } }),
    inNamespace('networking.k8s.io/v1', 'Ingress', { spec: { defaultBackend: backend } }),
    inNamespace('v1', 'ResourceQuota', { spec: { hard: { secrets: '10' } } }),
    clusterWide('storage.k8s.io/v1', 'StorageClass', { provisioner: 'disk.example.com', parameters: { type: 'ssd' } }),
    clusterWide('v1', 'Node', { spec: { unschedulable: true } }),
  ];
}

/** Objects that the blanks of Flux's Go types would empty, or make invalid. */
export function blankedKinds(namespace) {
  const inNamespace = (apiVersion, kind, content) => object(apiVersion, kind, 'db', namespace, content);
  return [
    inNamespace('networking.k8s.io/v1', 'NetworkPolicy', { spec: { podSelector: { matchLabels: { app: 'db' } } } }),
    inNamespace('autoscaling/v2', 'HorizontalPodAutoscaler', {
      spec: { maxReplicas: 5, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'absent' } },
    }),
    inNamespace('rbac.authorization.k8s.io/v1', 'RoleBinding', {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
      subjects: [{ apiGroup: 'rbac.authorization.k8s.io', kind: 'Group', name: 'developers' }],
    }),
    inNamespace('v1', 'LimitRange', { spec: { limits: [{ type: 'Pod', max: { memory: '1Ti' } }] } }),
  ];
}
