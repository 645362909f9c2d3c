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
    trueup/object: PersistentVolume/pvc-858c4d12-9a7c-4e15-ada2-af2916cd8df9
    trueup/reviewed: |
      0 /spec/csi/volumeHandle =vol-858c4d12
      0 /metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration -
      0 /spec/persistentVolumeReclaimPolicy =Delete
    trueup/revision: "1-ef6e467f"
    trueup/route: overlay
  name: pvc-858c4d12-9a7c-4e15-ada2-af2916cd8df9
spec:
  persistentVolumeReclaimPolicy: Retain
