resources:
  - statefulset.yaml
