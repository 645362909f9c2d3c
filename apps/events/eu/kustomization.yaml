namePrefix: eu-
resources:
  - ../base
patches:
  - target: { kind: StatefulSet, name: events }
    patch: |
      - { op: test, path: /spec/template/spec/containers/1/name, value: agent } # trueup keeps this patch up to date.
      - op: replace
        path: /spec/template/spec/containers/1/image
        value: registry.example.com/agent:2.0
