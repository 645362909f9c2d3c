# yaml-language-server: $schema=schemas/settings.json
gitops:
  controller: argocd
  repoURL: https://git.example.com/platform.git
  revision: main
  path: manifests
sources:
  - { owner: catalog, path: apps/catalog }
  - { owner: events, path: apps/events }
takeOver:
  - { namespaces: [billing] }
