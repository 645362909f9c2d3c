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
      agent-version spec.template.spec.containers[agent].image
      tolerate-maintenance spec.template.spec.tolerations
    trueup/object: StatefulSet/shop/orders
    trueup/reviewed: |
      0 /metadata/generation @1,3
      0 /status/updateRevision =orders-77b77cf7b4
      0 /metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration -
      0 /spec/template/spec/containers/1/name =agent
      0 /spec/template/spec/containers/1/image =registry.example.com/agent:1.0
      0 /spec/template/spec/tolerations -
    trueup/revision: "1-e9cf68eb"
    trueup/route: overlay
  name: orders
  namespace: shop
  uid: "55ae0492-4f97-49fe-b46e-3f9063182a6b"
spec:
  selector:
    matchLabels:
      app: orders
  serviceName: orders
  template:
    spec:
      containers:
        - image: registry.example.com/agent:2.0
          name: agent
      tolerations:
        - effect: NoSchedule
          key: maintenance
          operator: Exists
