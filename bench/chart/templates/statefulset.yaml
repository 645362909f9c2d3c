{{- range $name, $key := include "database.roles" . | fromYaml }}
{{- $role := index $.Values $key }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "database.metadata" (dict "root" $ "name" $name "annotations" $role.annotations) | nindent 2 }}
spec:
  replicas: {{ $role.replicas }}
  serviceName: {{ $name }}-headless
  podManagementPolicy: {{ $role.podManagementPolicy }}
  updateStrategy: {{- toYaml $role.updateStrategy | nindent 4 }}
  selector:
    matchLabels: {{- include "database.selectorLabels" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $key }}
  template:
    metadata:
      labels: {{- include "database.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $key }}
        {{- with $role.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        checksum/configuration: {{ include (print $.Template.BasePath "/configmap.yaml") $ | sha256sum }}
        {{- with $role.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "database.podOptions" (dict "root" $ "pod" $role) | nindent 6 }}
      terminationGracePeriodSeconds: {{ $role.terminationGracePeriodSeconds }}
      affinity:
        {{- if $role.affinity }}
        {{- toYaml $role.affinity | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "database.selectorLabels" $ | nindent 20 }}
        {{- end }}
      {{- if or $.Values.volumePermissions.enabled $role.initContainers }}
      initContainers:
        {{- if $.Values.volumePermissions.enabled }}
        - name: volume-permissions
          {{- include "database.image" (dict "root" $ "image" $.Values.volumePermissions.image) | nindent 10 }}
          command: [chown, -R, {{ $.Values.podSecurityContext.runAsUser | quote }}, /data]
          securityContext: { runAsNonRoot: false, runAsUser: 0 }
          resources: {{- toYaml $.Values.volumePermissions.resources | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
        {{- end }}
        {{- with $role.initContainers }}
        {{- tpl (toYaml .) $ | nindent 8 }}
        {{- end }}
      {{- end }}
      containers:
        - name: db
          {{- include "database.image" (dict "root" $ "image" $.Values.image) | nindent 10 }}
          args: [-c, config_file=/etc/db/db.conf]
          securityContext: {{- toYaml $.Values.containerSecurityContext | nindent 12 }}
          env:
            {{- include "database.login" $ | nindent 12 }}
            - name: PGDATA
              value: /data/pg
            {{- with $role.extraEnv }}
            {{- tpl (toYaml .) $ | nindent 12 }}
            {{- end }}
          ports:
            - { name: sql, containerPort: 5432 }
          {{- range $probe := list "livenessProbe" "readinessProbe" "startupProbe" }}
          {{- if (index $role $probe).enabled }}
          {{ $probe }}: {{- omit (index $role $probe) "enabled" | toYaml | nindent 12 }}
            exec:
              command: [pg_isready]
          {{- end }}
          {{- end }}
          resources: {{- toYaml $role.resources | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
            - { name: configuration, mountPath: /etc/db }
            - { name: sockets, mountPath: /var/run/postgresql }
            {{- with $role.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- if $.Values.agent.enabled }}
        - name: agent
          {{- include "database.image" (dict "root" $ "image" $.Values.agent.image) | nindent 10 }}
          args: {{- prepend $.Values.agent.extraArgs (printf "--port=%v" $.Values.agent.port) | toYaml | nindent 12 }}
          securityContext: {{- toYaml $.Values.containerSecurityContext | nindent 12 }}
          env: {{- include "database.login" $ | nindent 12 }}
          ports:
            - { name: metrics, containerPort: {{ $.Values.agent.port }} }
          resources: {{- toYaml $.Values.agent.resources | nindent 12 }}
          volumeMounts:
            - { name: sockets, mountPath: /var/run/postgresql }
        {{- end }}
        {{- with $role.sidecars }}
        {{- tpl (toYaml .) $ | nindent 8 }}
        {{- end }}
      volumes:
        - name: configuration
          configMap:
            name: {{ include "database.fullname" $ }}
        - name: sockets
          emptyDir: {}
        {{- with $role.extraVolumes }}
        {{- tpl (toYaml .) $ | nindent 8 }}
        {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: {{- toYaml $role.persistence.accessModes | nindent 10 }}
        {{- with $role.persistence.storageClass | default $.Values.global.storageClass }}
        storageClassName: {{ . }}
        {{- end }}
        resources:
          requests:
            storage: {{ $role.persistence.size }}
{{- end }}
