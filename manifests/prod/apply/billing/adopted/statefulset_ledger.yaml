# Written by trueup. Do not edit or revert it: change the policy, or run trueup undo.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: ServerSideApply=true,Validate=false,Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: Merge
    kustomize.toolkit.fluxcd.io/substitute: disabled
    trueup/fields: |
      - metadata.labels.app
      - metadata.labels.tier
      - spec.podManagementPolicy
      - spec.replicas
      - spec.selector
      - spec.serviceName
      - spec.template.metadata.labels.app
      - spec.template.metadata.labels.tier
      agent-version spec.template.spec.containers[agent].image
      - spec.template.spec.containers[agent].imagePullPolicy
      - spec.template.spec.containers[agent].name
      - spec.template.spec.containers[agent].resources.requests.cpu
      - spec.template.spec.containers[db].image
      - spec.template.spec.containers[db].imagePullPolicy
      - spec.template.spec.containers[db].name
      - spec.template.spec.containers[db].ports[5432,TCP].containerPort
      - spec.template.spec.containers[db].ports[5432,TCP].name
      - spec.template.spec.containers[db].ports[5432,TCP].protocol
      - spec.template.spec.containers[db].volumeMounts[/var/lib/postgresql/data].mountPath
      - spec.template.spec.containers[db].volumeMounts[/var/lib/postgresql/data].name
      time-to-flush spec.template.spec.terminationGracePeriodSeconds
      - spec.volumeClaimTemplates
    trueup/object: StatefulSet/billing/ledger
    trueup/reviewed: |
      0 /metadata/generation @1,1
      0 /status/updateRevision =ledger-66b674cf96
      0 /spec/minReadySeconds -
      0 /spec/ordinals -
      0 /spec/persistentVolumeClaimRetentionPolicy #2
      0 /spec/persistentVolumeClaimRetentionPolicy/whenDeleted =Retain
      0 /spec/persistentVolumeClaimRetentionPolicy/whenScaled =Retain
      0 /spec/revisionHistoryLimit =10
      0 /spec/updateStrategy #2
      0 /spec/updateStrategy/rollingUpdate #1
      0 /spec/updateStrategy/rollingUpdate/partition =0
      0 /spec/updateStrategy/type =RollingUpdate
      0 /metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration #839
      0 /spec !template
      0 /spec/template !spec
      0 /spec/template/spec !containers/terminationGracePeriodSeconds
      0 /spec/template/spec/containers !1
      0 /spec/template/spec/containers/1 !image
      0 /spec/template/spec/containers/1/name =agent
      0 /spec/template/spec/containers/1/image =registry.example.com/agent:1.0
      0 /spec/template/spec/terminationGracePeriodSeconds =30
      0 /metadata/labels/app ~
      0 /metadata/labels/tier ~
      0 /spec/podManagementPolicy ~
      0 /spec/replicas ~
      0 /spec/selector ~
      0 /spec/serviceName ~
      0 /spec/template/metadata/labels/app ~
      0 /spec/template/metadata/labels/tier ~
      0 /spec/template/spec/containers/1/imagePullPolicy ~
      0 /spec/template/spec/containers/1/name ~
      0 /spec/template/spec/containers/1/resources/requests/cpu ~
      0 /spec/template/spec/containers/0/name =db
      0 /spec/template/spec/containers/0/image ~
      0 /spec/template/spec/containers/0/imagePullPolicy ~
      0 /spec/template/spec/containers/0/name ~
      0 /spec/template/spec/containers/0/ports/0/containerPort =5432
      0 /spec/template/spec/containers/0/ports/0/containerPort ~
      0 /spec/template/spec/containers/0/ports/0/name ~
      0 /spec/template/spec/containers/0/ports/0/protocol ~
      0 /spec/template/spec/containers/0/volumeMounts/0/mountPath =/var/lib/postgresql/data
      0 /spec/template/spec/containers/0/volumeMounts/0/mountPath ~
      0 /spec/template/spec/containers/0/volumeMounts/0/name ~
      0 /spec/volumeClaimTemplates ~
    trueup/revision: "1-5d16a0e0"
    trueup/route: adopt
  labels:
    app: ledger
    tier: database
  name: ledger
  namespace: billing
  uid: ad946861-c927-4e3d-b7f3-efa58f91c99e
spec:
  podManagementPolicy: Parallel
  replicas: 1
  selector:
    matchLabels:
      app: ledger
  serviceName: ledger
  template:
    metadata:
      labels:
        app: ledger
        tier: database
    spec:
      containers:
        - image: postgres:16
          imagePullPolicy: IfNotPresent
          name: db
          ports:
            - containerPort: 5432
              name: sql
              protocol: TCP
          volumeMounts:
            - mountPath: /var/lib/postgresql/data
              name: data
        - image: registry.example.com/agent:2.0
          imagePullPolicy: IfNotPresent
          name: agent
          resources:
            requests:
              cpu: "100m"
      terminationGracePeriodSeconds: 120
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        labels:
          app: ledger
          tier: database
        name: data
      spec:
        accessModes:
          - ReadWriteOnce
        resources:
          requests:
            storage: "10Gi"
        storageClassName: standard
        volumeMode: Filesystem
      status:
        phase: Pending
