{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "database.metadata" (dict "root" .) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "database.selectorLabels" . | nindent 6 }}
  ingress:
    - ports:
        - port: sql
      from: {{- .Values.networkPolicy.from | default (list (dict "podSelector" dict)) | toYaml | nindent 8 }}
    {{- if .Values.agent.enabled }}
    - ports:
        - port: metrics
    {{- end }}
{{- end }}
