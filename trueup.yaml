# yaml-language-server: $schema=schemas/settings.json
gitops:
  controller: argocd
  repoURL: https://git.example.com/platform.git
  revision: main
  path: manifests
takeOver:
  - { namespaces: [billing] }
