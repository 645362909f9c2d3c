apiVersion: v1
kind: ConfigMap
metadata: {{- include "database.metadata" (dict "root" .) | nindent 2 }}
data:
  db.conf: |
    {{- range $setting, $value := .Values.configuration }}
    {{ $setting }} = {{ $value }}
    {{- end }}
