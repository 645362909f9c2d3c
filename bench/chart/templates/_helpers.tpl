{{- define "database.fullname" -}}
{{- default .Release.Name .Values.fullnameOverride | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{/* The enabled roles by the names of their objects. */}}
{{- define "database.roles" -}}
{{- $name := include "database.fullname" . -}}
{{- if .Values.primary.enabled }}
{{ $name }}: primary
{{- end }}
{{- if .Values.readReplicas.enabled }}
{{ $name }}-read: readReplicas
{{- end }}
{{- end -}}

{{- define "database.selectorLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end -}}

{{- define "database.labels" -}}
{{ include "database.selectorLabels" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
tier: database
{{- with .Values.commonLabels }}
{{ tpl (toYaml .) $ }}
{{- end }}
{{- end -}}

{{- define "database.metadata" -}}
name: {{ .name | default (include "database.fullname" .root) }}
namespace: {{ .root.Release.Namespace }}
labels: {{- include "database.labels" .root | nindent 2 }}
{{- with merge (dict) (.annotations | default dict) .root.Values.commonAnnotations }}
annotations: {{- tpl (toYaml .) $.root | nindent 2 }}
{{- end }}
{{- end -}}

{{- define "database.image" -}}
{{- $name := printf "%s/%s" (.root.Values.global.imageRegistry | default .image.registry) .image.repository -}}
{{- if .image.digest -}}
image: {{ $name }}@{{ .image.digest }}
{{- else -}}
image: {{ $name }}:{{ .image.tag | default .root.Chart.AppVersion }}
{{- end }}
imagePullPolicy: {{ .image.pullPolicy }}
{{- end -}}

{{- define "database.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (ternary (include "database.fullname" .) "default" .Values.serviceAccount.create) -}}
{{- end -}}

{{- define "database.login" -}}
- name: PGDATABASE
  value: {{ required "auth.database is required" .Values.auth.database | quote }}
- name: PGUSER
  value: {{ .Values.auth.username | quote }}
- name: PGPASSWORD
  valueFrom:
    secretKeyRef:
      name: {{ .Values.auth.existingSecret | default (include "database.fullname" .) }}
      key: password
{{- end -}}

{{- define "database.podOptions" -}}
serviceAccountName: {{ include "database.serviceAccount" .root }}
securityContext: {{- toYaml .root.Values.podSecurityContext | nindent 2 }}
{{- with .root.Values.global.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .pod.priorityClassName }}
priorityClassName: {{ . }}
{{- end }}
{{- with .pod.schedulerName }}
schedulerName: {{ . }}
{{- end }}
{{- with .pod.nodeSelector }}
nodeSelector: {{- tpl (toYaml .) $.root | nindent 2 }}
{{- end }}
{{- with .pod.tolerations }}
tolerations: {{- tpl (toYaml .) $.root | nindent 2 }}
{{- end }}
{{- with .pod.topologySpreadConstraints }}
topologySpreadConstraints: {{- tpl (toYaml .) $.root | nindent 2 }}
{{- end }}
{{- end -}}
