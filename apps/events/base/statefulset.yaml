apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: events
  labels:
    app: events
    tier: database
spec:
  replicas: 2
  serviceName: events
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: events
  template:
    metadata:
      labels:
        app: events
        tier: database
    spec:
      containers:
        - name: db
          image: postgres:16
          ports:
            - name: sql
              containerPort: 5432
          volumeMounts:
            - name: data
              mountPath: /var/lib/postgresql/data
        - name: agent
          image: registry.example.com/agent:1.0
          resources:
            requests:
              cpu: 100m
  volumeClaimTemplates:
    - metadata:
        name: data
        labels:
          app: events
          tier: database
      spec:
        accessModes:
          - ReadWriteOnce
        storageClassName: standard
        resources:
          requests:
            storage: 10Gi
