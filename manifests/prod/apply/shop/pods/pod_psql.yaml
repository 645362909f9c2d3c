# Written by trueup. Do not edit or revert it: change the policy, or run trueup undo.
apiVersion: v1
kind: Pod
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: ServerSideApply=true,Validate=false,Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: Merge
    kustomize.toolkit.fluxcd.io/substitute: disabled
    trueup/fields: |
      tolerate-maintenance spec.tolerations
    trueup/object: Pod/shop/psql
    trueup/reviewed: |
      0 /metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration -
      0 /spec/tolerations #2
      0 /spec/tolerations/0 #4
      0 /spec/tolerations/0/effect =NoExecute
      0 /spec/tolerations/0/key =node.kubernetes.io/not-ready
      0 /spec/tolerations/0/operator =Exists
      0 /spec/tolerations/0/tolerationSeconds =300
      0 /spec/tolerations/1 #4
      0 /spec/tolerations/1/effect =NoExecute
      0 /spec/tolerations/1/key =node.kubernetes.io/unreachable
      0 /spec/tolerations/1/operator =Exists
      0 /spec/tolerations/1/tolerationSeconds =300
    trueup/revision: "1-821acc52"
    trueup/route: overlay
  name: psql
  namespace: shop
  uid: "8c5b0670-1110-40d8-b12c-f17748075fb2"
spec:
  tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    - effect: NoSchedule
      key: maintenance
      operator: Exists
