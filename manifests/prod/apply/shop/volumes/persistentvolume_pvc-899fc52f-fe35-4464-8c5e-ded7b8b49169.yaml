# Written by trueup. Do not edit or revert it: change the policy, or run trueup undo.
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: ServerSideApply=true,Validate=false,Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: Merge
    kustomize.toolkit.fluxcd.io/substitute: disabled
    trueup/fields: |
      keep-database-volumes spec.persistentVolumeReclaimPolicy
    trueup/object: PersistentVolume/pvc-899fc52f-fe35-4464-8c5e-ded7b8b49169
    trueup/reviewed: |
      0 /spec/claimRef/uid =899fc52f-fe35-4464-8c5e-ded7b8b49169
      0 /metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration -
      0 /spec/persistentVolumeReclaimPolicy =Delete
    trueup/revision: "1-ef6e467f"
    trueup/route: overlay
  name: pvc-899fc52f-fe35-4464-8c5e-ded7b8b49169
spec:
  persistentVolumeReclaimPolicy: Retain
