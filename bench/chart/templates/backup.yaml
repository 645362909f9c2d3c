{{- if .Values.backup.enabled }}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "database.metadata" (dict "root" .) | nindent 2 }}
spec:
  schedule: {{ .Values.backup.schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          {{- include "database.podOptions" (dict "root" . "pod" .Values.backup) | nindent 10 }}
          restartPolicy: OnFailure
          containers:
            - name: backup
              {{- include "database.image" (dict "root" . "image" .Values.backup.image) | nindent 14 }}
              args:
                - --host={{ include "database.fullname" . }}
                - --to={{ required "backup.destination is required" .Values.backup.destination }}
              env: {{- include "database.login" . | nindent 16 }}
              resources: {{- toYaml .Values.backup.resources | nindent 16 }}
{{- end }}
