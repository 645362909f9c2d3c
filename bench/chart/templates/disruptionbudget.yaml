{{- range $name, $key := include "database.roles" . | fromYaml }}
{{- $budget := (index $.Values $key).disruptionBudget }}
{{- if $budget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "database.metadata" (dict "root" $ "name" $name) | nindent 2 }}
spec:
  maxUnavailable: {{ $budget.maxUnavailable }}
  selector:
    matchLabels: {{- include "database.selectorLabels" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $key }}
{{- end }}
{{- end }}
