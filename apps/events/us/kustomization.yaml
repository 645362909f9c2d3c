namePrefix: us-
resources:
  - ../base
