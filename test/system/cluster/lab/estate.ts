import { inFolder } from './chart-servers.ts';

/** The files of a chart with one StatefulSet, named after the release. */
export const databaseChart = (name = 'database', version = '1.2.0') => ({
  'Chart.yaml': `apiVersion: v2\nname: ${name}\nversion: ${version}\n`,
  'values.yaml': `image:
  repository: postgres
  tag: "16"
database: app
primary:
  replicas: 1
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
agent:
  image:
    repository: registry.example.com/agent
    tag: "1.0"
`,
  'templates/statefulset.yaml': `apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  labels:
    tier: database
    helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}
spec:
  replicas: {{ .Values.primary.replicas }}
  serviceName: {{ .Release.Name }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      {{- with .Values.primary.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      {{- with .Values.primary.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.primary.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: db
          image: {{ .Values.image.repository }}:{{ .Values.image.tag }}
          env:
            - name: POSTGRES_DB
              value: {{ .Values.database | quote }}
        - name: agent
          image: {{ .Values.agent.image.repository }}:{{ .Values.agent.image.tag }}
`,
});

/** The same chart with a ConfigMap that shows what it is told of the cluster. */
export const inquisitiveChart = () => ({
  ...databaseChart(),
  'templates/cluster.yaml': `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  version: {{ .Capabilities.KubeVersion.Version }}
  builtInKind: "{{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}"
  olderVersion: "{{ .Capabilities.APIVersions.Has "autoscaling/v1/HorizontalPodAutoscaler" }}"
  removedVersion: "{{ .Capabilities.APIVersions.Has "policy/v1beta1" }}"
  argo: "{{ .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/AppProject" }}"
  flux: "{{ .Capabilities.APIVersions.Has "source.toolkit.fluxcd.io/v1" }}"
`,
});

const statefulSet = (name) => `# The ${name} database.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ${name}
  labels:
    tier: database
spec:
  serviceName: ${name}
  selector:
    matchLabels:
      app: ${name}
  template:
    metadata:
      labels:
        app: ${name}
    spec:
      containers:
        - name: db
          image: postgres:16
        - name: agent
          image: registry.example.com/agent:1.0
`;

const indent = (text, spaces) => text.replace(/^(?=.)/gm, ' '.repeat(spaces));

const applicationSpec = (source, namespace) => `project: default
${source}
destination:
  server: https://kubernetes.default.svc
  namespace: ${namespace}
syncPolicy:
  automated:
    selfHeal: true
`;

const application = (name, source, namespace = 'estate') => ({
  [`argocd/${name}.yaml`]: `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: ${name}
  namespace: argocd
spec:
${indent(applicationSpec(source, namespace), 2)}`,
});

/**
 * A repository with an app for each kind of Argo CD source, all declared in `argocd/`. They deploy to the namespace
 * `estate`, except for one overlay, which deploys to `sandbox`. `charts` serves `databaseChart()`.
 */
export function estateFiles(repoURL, charts) {
  const folder = (path) => `source:
  repoURL: ${repoURL}
  targetRevision: main
  path: ${path}`;

  const plain = {
    ...application('plain', folder('apps/plain')),
    'apps/plain/statefulset.yaml': statefulSet('plain'),
  };

  const overlays = {
    ...application('overlay', folder('apps/overlay/production')),
    ...application('overlay-sandbox', folder('apps/overlay/sandbox'), 'sandbox'),
    'apps/overlay/base/statefulset.yaml': statefulSet('overlay'),
    'apps/overlay/base/kustomization.yaml': 'resources:\n  - statefulset.yaml\n',
    'apps/overlay/production/kustomization.yaml': 'namespace: estate\nresources:\n  - ../base\n',
    'apps/overlay/sandbox/kustomization.yaml': 'namespace: sandbox\nresources:\n  - ../base\n',
  };

  const images = {
    ...application('images', folder('apps/images')),
    'apps/images/statefulset.yaml': statefulSet('images'),
    'apps/images/kustomization.yaml': `resources:
  - statefulset.yaml
images:
  - name: registry.example.com/agent
    newName: mirror.example.com/agent
    newTag: "1.1"
`,
  };

  const valueFiles = {
    ...application(
      'value-files',
      `${folder('charts/database')}
  helm:
    valueFiles:
      - ../../values/value-files.yaml`,
    ),
    'values/value-files.yaml': `database: orders
primary:
  # These nodes have local disks.
  tolerations:
    - key: dedicated
      operator: Equal
      value: db
      effect: NoSchedule
`,
  };

  const helmRepository = {
    ...application(
      'helm-repository',
      `sources:
  - repoURL: ${charts.repoURL}
    chart: database
    targetRevision: 1.2.0
    helm:
      valueFiles:
        - $values/values/helm-repository.yaml
  - repoURL: ${repoURL}
    targetRevision: main
    ref: values`,
    ),
    'values/helm-repository.yaml': 'database: invoices\nagent:\n  image:\n    tag: "1.1" # the sidecar\n',
  };

  const ociRegistry = application(
    'oci-registry',
    `source:
  repoURL: ${charts.registry}
  chart: database
  targetRevision: 1.2.0
  helm:
    valuesObject:
      database: stock`,
  );

  const inlineText = application(
    'inline-text',
    `${folder('charts/database')}
  helm:
    values: |
      # Reports read from here.
      database: reports
      primary:
        replicas: 2`,
  );

  const parameters = application(
    'parameters',
    `${folder('charts/database')}
  helm:
    parameters:
      - name: agent.image.tag
        value: "1.1"`,
  );

  const umbrella = {
    ...application('umbrella', folder('apps/umbrella')),
    'apps/umbrella/Chart.yaml': `apiVersion: v2
name: umbrella
version: 0.1.0
dependencies:
  - name: database
    version: 1.2.0
    repository: file://../../charts/database
`,
    'apps/umbrella/values.yaml': 'database:\n  database: accounts\n',
  };

  const regionSource = `${folder('charts/database')}
  helm:
    values: |
      database: events_{{ .region }}
      primary:
        replicas: {{ .replicas }}`;
  const applicationSet = {
    'argocd/regions.yaml': `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: regions
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - list:
        elements:
          - { region: east, replicas: "1" }
          - { region: west, replicas: "2" }
  template:
    metadata:
      name: region-{{ .region }}
    spec:
${indent(applicationSpec(regionSource, 'estate'), 6)}`,
  };

  // The last file that the pattern finds is `b/z.yaml`, and the one that is also named comes after that.
  const patterns = {
    ...application(
      'patterns',
      `${folder('charts/database')}
  helm:
    valueFiles:
      - /values/patterns/**/*.yaml
      - /values/patterns/a.yaml`,
    ),
    'values/patterns/a.yaml': 'database: named\n',
    'values/patterns/b/z.yaml': 'database: nested\nagent:\n  image:\n    tag: "1.2"\n',
    'values/patterns/c.yaml': 'agent:\n  image:\n    tag: "1.1"\n',
  };
  const variables = application(
    'variables',
    `${folder('charts/database')}
  helm:
    parameters:
      - name: database
        value: $ARGOCD_APP_NAME.$ARGOCD_APP_PROJECT_NAME.$ARGOCD_APP_SOURCE_TARGET_REVISION$UNSET.$$`,
  );
  const tenantSource = `${folder('charts/database')}
  helm:
    values: |
      {{- toYaml .values | nindent 0 }}`;
  const tenants = {
    'argocd/tenants.yaml': `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: tenants
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: ${repoURL}
        revision: main
        requeueAfterSeconds: 2
        files:
          - path: tenants/*/tenant.yaml
  template:
    metadata:
      name: tenant-{{ .path.basename }}
    spec:
${indent(applicationSpec(tenantSource, 'estate'), 6)}`,
    'tenants/acme/tenant.yaml': 'values:\n  database: acme\n  agent:\n    image:\n      tag: "1.0"\n',
  };
  return {
    ...inFolder('charts/database', inquisitiveChart()),
    ...plain,
    ...overlays,
    ...images,
    ...valueFiles,
    ...helmRepository,
    ...ociRegistry,
    ...inlineText,
    ...parameters,
    ...umbrella,
    ...applicationSet,
    ...patterns,
    ...variables,
    ...tenants,
  };
}
