# Kustomize can neither follow a claim to its volume nor merge tolerations, so it sets both everywhere.
resources: [fleet.yaml]
patches:
  - target: { kind: PersistentVolume }
    patch: '[{"op": "replace", "path": "/spec/persistentVolumeReclaimPolicy", "value": "Retain"}]'
  - target: { kind: StatefulSet, labelSelector: tier=database }
    patch: |
      - { op: replace, path: /spec/template/spec/containers/1/image, value: "registry.example.com/agent:2.0" }
      - { op: add, path: /spec/template/spec/tolerations, value: [{ key: maintenance, operator: Exists, effect: NoSchedule }] }
