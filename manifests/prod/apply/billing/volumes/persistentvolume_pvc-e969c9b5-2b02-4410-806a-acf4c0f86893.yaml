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
    trueup/object: PersistentVolume/pvc-e969c9b5-2b02-4410-806a-acf4c0f86893
    trueup/reviewed: |
      0 /spec/claimRef/uid =e969c9b5-2b02-4410-806a-acf4c0f86893
      0 /metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration -
      0 /spec/persistentVolumeReclaimPolicy =Delete
    trueup/revision: "1-ef6e467f"
    trueup/route: overlay
  name: pvc-e969c9b5-2b02-4410-806a-acf4c0f86893
spec:
  persistentVolumeReclaimPolicy: Retain
