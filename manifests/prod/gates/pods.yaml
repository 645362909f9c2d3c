# Written by trueup. To undo a change, change the policy and run trueup synth.
apiVersion: trueup.internal/v1
kind: Gate
metadata:
  name: trueup.prod.pods
