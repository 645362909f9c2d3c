# Written by trueup. To undo a change, change the policy and run trueup synth.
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
    trueup/object: PersistentVolume/pvc-67514876-8ef7-4579-91b3-3b9136b09862
    trueup/reviewed: |
      0 /spec/csi/volumeHandle =vol-67514876
      0 /metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration -
      0 /spec/persistentVolumeReclaimPolicy =Delete
    trueup/revision: "1-ef6e467f"
    trueup/route: overlay
  name: pvc-67514876-8ef7-4579-91b3-3b9136b09862
spec:
  persistentVolumeReclaimPolicy: Retain
