image:
  repository: postgres
  tag: "16"
database: app
primary:
  replicas: 1
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
agent:
  image:
    repository: registry.example.com/agent
    tag: "2.0"
