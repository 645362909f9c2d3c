image: registry.example.com/service:1.0
replicas: 2
port: 8080
memoryRequests: 128Mi
memoryLimits: 1Gi
cpuRequests: 50m
environment: {}
