{{- define "library.deployment" }}
{{- $values := deepCopy .Values }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels: { app: {{ .Release.Name }} }
  template:
    metadata:
      labels: { app: {{ .Release.Name }} }
    spec:
      {{- with $values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      terminationGracePeriodSeconds: {{ $values.terminationGracePeriodSeconds | default 30 }}
      containers:
        - name: {{ .Release.Name }}
          image: {{ $values.image }}
          env:
            {{- range $name, $value := $values.environment }}
            - { name: {{ $name }}, value: {{ quote $value }} }
            {{- end }}
          resources:
            requests: { memory: {{ $values.memoryRequests }}, cpu: {{ $values.cpuRequests }} }
            limits: { memory: {{ $values.memoryLimits }} }
{{- end }}

{{- define "library.service" }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: { app: {{ .Release.Name }} }
  ports:
    - port: {{ .Values.port }}
{{- end }}
