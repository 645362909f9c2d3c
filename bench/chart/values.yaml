global:
  # Replaces the registry of every image.
  imageRegistry: ""
  imagePullSecrets: []
  storageClass: ""

fullnameOverride: ""
commonLabels: {}
commonAnnotations: {}

image:
  registry: registry.example.com
  repository: postgres
  # The chart's appVersion if empty.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent

auth:
  database: app
  username: app
  # A Secret with the key `password`. It has the release's name if this is empty.
  existingSecret: ""

configuration:
  max_connections: 100
  shared_buffers: 256MB
  effective_cache_size: 768MB
  wal_level: replica
  max_wal_senders: 10
  checkpoint_timeout: 15min
  log_min_duration_statement: 500

podSecurityContext:
  fsGroup: 999
  runAsNonRoot: true
  runAsUser: 999
containerSecurityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# The server that takes writes.
primary:
  enabled: true
  replicas: 1
  podManagementPolicy: OrderedReady
  updateStrategy:
    type: RollingUpdate
  annotations: {}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  schedulerName: ""
  terminationGracePeriodSeconds: 30
  nodeSelector: {}
  tolerations: []
  topologySpreadConstraints: []
  # Replaces the rule that keeps the pods on different nodes.
  affinity: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  initContainers: []
  sidecars: []
  resources:
    requests:
      cpu: 250m
      memory: 1Gi
    limits:
      memory: 1Gi
  livenessProbe:
    enabled: true
    initialDelaySeconds: 30
    periodSeconds: 10
    timeoutSeconds: 5
    failureThreshold: 6
  readinessProbe:
    enabled: true
    initialDelaySeconds: 5
    periodSeconds: 10
    timeoutSeconds: 5
    failureThreshold: 6
  startupProbe:
    enabled: false
    periodSeconds: 10
    failureThreshold: 60
  persistence:
    size: 10Gi
    storageClass: ""
    accessModes: [ReadWriteOnce]
  service:
    type: ClusterIP
    port: 5432
    annotations: {}
  disruptionBudget:
    enabled: true
    maxUnavailable: 1

# Servers that follow the primary.
readReplicas:
  enabled: false
  replicas: 2
  podManagementPolicy: OrderedReady
  updateStrategy:
    type: RollingUpdate
  annotations: {}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  schedulerName: ""
  terminationGracePeriodSeconds: 30
  nodeSelector: {}
  tolerations: []
  topologySpreadConstraints: []
  # Replaces the rule that keeps the pods on different nodes.
  affinity: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  initContainers: []
  sidecars: []
  resources:
    requests:
      cpu: 250m
      memory: 1Gi
    limits:
      memory: 1Gi
  livenessProbe:
    enabled: true
    initialDelaySeconds: 30
    periodSeconds: 10
    timeoutSeconds: 5
    failureThreshold: 6
  readinessProbe:
    enabled: true
    initialDelaySeconds: 5
    periodSeconds: 10
    timeoutSeconds: 5
    failureThreshold: 6
  startupProbe:
    enabled: false
    periodSeconds: 10
    failureThreshold: 60
  persistence:
    size: 10Gi
    storageClass: ""
    accessModes: [ReadWriteOnce]
  service:
    type: ClusterIP
    port: 5432
    annotations: {}
  disruptionBudget:
    enabled: true
    maxUnavailable: 1

# A sidecar that exports metrics.
agent:
  enabled: true
  image:
    registry: registry.example.com
    repository: agent
    tag: "1.0"
    digest: ""
    pullPolicy: IfNotPresent
  port: 9187
  extraArgs: []
  resources:
    requests:
      cpu: 50m
      memory: 64Mi
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}

# Gives the volume to the database's user, for storage that ignores fsGroup.
volumePermissions:
  enabled: false
  image:
    registry: registry.example.com
    repository: shell
    tag: "12"
    digest: ""
    pullPolicy: IfNotPresent
  resources: {}

backup:
  enabled: false
  schedule: "0 3 * * *"
  destination: ""
  image:
    registry: registry.example.com
    repository: backup
    tag: "4.2"
    digest: ""
    pullPolicy: IfNotPresent
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  resources: {}

serviceAccount:
  create: true
  name: ""
  annotations: {}

networkPolicy:
  enabled: true
  # Who may connect. Everyone in the namespace if empty.
  from: []
