# Written by trueup. Do not edit or revert it: change the policy, or run trueup undo.
apiVersion: trueup.internal/v1
kind: Gate
metadata:
  name: trueup.prod.workloads
