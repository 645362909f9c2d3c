import { afterAll, beforeAll } from 'vitest';
import { inFolder } from './chart-servers.ts';
import { isFlux, useLab } from './index.ts';
import { NodeLab, POD_CONTROLLERS, ZONE } from './nodes/index.ts';
import { eventually } from './processes.ts';

/** A cluster with a GitOps controller and with nodes. */
export function useLabWithNodes() {
  const lab = useLab({ controllers: [...POD_CONTROLLERS, 'clusterrole-aggregation-controller'] });
  const nodes = new NodeLab(lab.cluster);
  beforeAll(() => nodes.start());
  afterAll(() => nodes.stop());
  return Object.assign(lab, { nodes });
}

/** A database whose budget needs both its pods, and whose volumes go with their claims. */
export const ORDERS_CHART = {
  'Chart.yaml': 'apiVersion: v2\nname: orders\nversion: 1.0.0\n',
  'values.yaml': 'replicas: 2\nbudget:\n  minAvailable: 2\ntopologySpreadConstraints: []\n',
  'templates/budget.yaml': `apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: orders }
spec:
  selector: { matchLabels: { app: orders } }
  {{- with .Values.budget.maxUnavailable }}
  maxUnavailable: {{ . }}
  {{- else }}
  minAvailable: {{ .Values.budget.minAvailable }}
  {{- end }}
`,
  'templates/statefulset.yaml': `apiVersion: apps/v1
kind: StatefulSet
metadata: { name: orders, labels: { app: orders } }
spec:
  replicas: {{ .Values.replicas }}
  serviceName: orders
  selector: { matchLabels: { app: orders } }
  template:
    metadata: { labels: { app: orders } }
    spec:
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: db
          image: postgres:16
          resources: { requests: { cpu: 500m, memory: 1Gi } }
          volumeMounts: [{ name: data, mountPath: /var/lib/postgresql/data }]
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], storageClassName: network, resources: { requests: { storage: 10Gi } } }
`,
};

const deployment = (name) => `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
  labels: { app: ${name} }
spec:
  replicas: 2
  selector:
    matchLabels: { app: ${name} }
  template:
    metadata:
      labels: { app: ${name} }
    spec:
      containers:
        - name: main
          image: registry.example.com/${name}:1.0
          resources:
            requests: { cpu: 100m, memory: 128Mi }
`;

/** A chart whose budget is switched off. */
const MAIL_CHART = {
  'Chart.yaml': 'apiVersion: v2\nname: mail\nversion: 1.0.0\n',
  'values.yaml': 'pdb:\n  create: false\ntopologySpreadConstraints: []\n',
  'templates/deployment.yaml': `${deployment('mail')}      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints: {{- toYaml . | nindent 8 }}
      {{- end }}
`,
  'templates/budget.yaml': `{{- if .Values.pdb.create }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: mail-pdb }
spec: { selector: { matchLabels: { app: mail } }, maxUnavailable: 1 }
{{- end }}
`,
};

export const APPS = {
  orders: ORDERS_CHART,
  mail: MAIL_CHART,
  web: { 'web.yaml': deployment('web'), 'kustomization.yaml': 'resources:\n  - web.yaml\n' },
  api: { 'api.yaml': deployment('api') },
};

/** Deploys some of the apps to `shop` while the cluster has one node, and then adds two in other zones. */
export async function deployNeglected({ cluster, controller, nodes }, project, names) {
  await nodes.addNode({ name: 'a1', labels: { [ZONE]: 'a' } });
  for (const name of names) project.write(inFolder(`apps/${name}`, APPS[name]));
  const released = names.filter((name) => isFlux && 'Chart.yaml' in APPS[name]);
  for (const name of released) project.write({ [`releases/${name}/release.yaml`]: controller.releaseOf(name, 'shop') });
  project.commit();
  for (const name of names)
    controller.deploy(project, name, 'shop', released.includes(name) ? { path: `releases/${name}` } : {});
  await controller.settle(project);
  await eventually(() => cluster.get('pod', 'orders-1', 'shop'));
  await nodes.settle('shop');
  for (const { metadata } of cluster.list('pv'))
    cluster.patch('pv', metadata.name, undefined, { spec: { persistentVolumeReclaimPolicy: 'Delete' } });
  for (const name of ['b1', 'c1']) await nodes.addNode({ name, labels: { [ZONE]: name[0] } });
}
