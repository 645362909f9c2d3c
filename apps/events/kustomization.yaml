namespace: analytics
namePrefix: eu-
resources:
  - statefulset.yaml
transformers:
  - ../../manifests/prod/patches/events
