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
    trueup/object: PersistentVolume/pvc-123b85ce-9044-45f5-aeb4-760c6db5967e
    trueup/reviewed: |
      0 /spec/csi/volumeHandle =vol-123b85ce
      0 /metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration -
      0 /spec/persistentVolumeReclaimPolicy =Delete
    trueup/revision: "1-ef6e467f"
    trueup/route: overlay
  name: pvc-123b85ce-9044-45f5-aeb4-760c6db5967e
spec:
  persistentVolumeReclaimPolicy: Retain
