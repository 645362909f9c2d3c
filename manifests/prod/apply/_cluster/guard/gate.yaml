# Written by trueup. Do not edit or revert it: change the policy, or run trueup undo.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gates.trueup.internal
spec:
  group: trueup.internal
  names:
    kind: Gate
    plural: gates
  scope: Cluster
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          type: object
      served: true
      storage: true
