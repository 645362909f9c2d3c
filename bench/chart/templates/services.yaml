{{- range $name, $key := include "database.roles" . | fromYaml }}
{{- $service := (index $.Values $key).service }}
{{- range $suffix := list "" "-headless" }}
---
apiVersion: v1
kind: Service
metadata: {{- include "database.metadata" (dict "root" $ "name" (print $name $suffix) "annotations" $service.annotations) | nindent 2 }}
spec:
  {{- if $suffix }}
  clusterIP: None
  publishNotReadyAddresses: true
  {{- else }}
  type: {{ $service.type }}
  {{- end }}
  selector: {{- include "database.selectorLabels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $key }}
  ports:
    - { name: sql, port: {{ $service.port }}, targetPort: sql }
    {{- if and $suffix $.Values.agent.enabled }}
    - { name: metrics, port: {{ $.Values.agent.port }}, targetPort: metrics }
    {{- end }}
{{- end }}
{{- end }}
