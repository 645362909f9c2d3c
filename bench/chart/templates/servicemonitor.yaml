{{- if and .Values.agent.enabled .Values.agent.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "database.fullname" . }}
  labels: {{- merge (dict) .Values.agent.serviceMonitor.labels (include "database.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "database.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.agent.serviceMonitor.interval }}
{{- end }}
