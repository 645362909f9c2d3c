apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: catalog
  labels:
    app: catalog
    tier: database
spec:
  replicas: 2
  serviceName: catalog
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: catalog
  template:
    metadata:
      labels:
        app: catalog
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
          image: registry.example.com/agent:2.0
          resources:
            requests:
              cpu: 100m
      tolerations:
        - key: maintenance
          operator: Exists
          effect: NoSchedule
  volumeClaimTemplates:
    - metadata:
        name: data
        labels:
          app: catalog
          tier: database
      spec:
        accessModes:
          - ReadWriteOnce
        storageClassName: standard
        resources:
          requests:
            storage: 10Gi
