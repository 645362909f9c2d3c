# The programs that the cluster tests run.
channels: [conda-forge]
dependencies:
  - kubernetes-server=1.34.3
  - kubernetes-client=1.34.3
  - etcd
  - argocd-cli=3.4.3 # The same binary is Argo CD's controller and repo server.
  - redis-server
  - flux=2.8.8
  - kustomize=5.8.1
  - kubernetes-helm
  - openssl
  - actionlint

  - gitea=1.25.5
