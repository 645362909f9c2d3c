# A Kyverno rule cannot follow a claim to its volume offline, so the first takes every volume.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: databases
  annotations:
    pod-policies.kyverno.io/autogen-controllers: none
spec:
  rules:
    - name: retain
      match:
        any: [{ resources: { kinds: [PersistentVolume] } }]
      mutate:
        patchStrategicMerge:
          spec: { persistentVolumeReclaimPolicy: Retain }
    - name: agent
      match:
        any: [{ resources: { kinds: [StatefulSet], selector: { matchLabels: { tier: database } } } }]
      mutate:
        patchStrategicMerge:
          spec:
            template:
              spec:
                containers: [{ (name): agent, image: "registry.example.com/agent:2.0" }]
    - name: tolerate
      match:
        any: [{ resources: { kinds: [StatefulSet], selector: { matchLabels: { tier: database } } } }]
      mutate:
        patchStrategicMerge:
          spec:
            template:
              spec:
                +(tolerations): [{ key: maintenance, operator: Exists, effect: NoSchedule }]
