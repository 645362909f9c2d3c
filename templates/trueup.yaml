# yaml-language-server: $schema=node_modules/trueup/schemas/settings.json
gitops:
  controller: argocd

# How many workloads may be restarting at once. The others wait for a later pull request.
rollout:
  maxWorkloads: 3

# Where the manifests of other apps live in this repository, so that they are corrected there.
# sources:
#   - { owner: shop, path: apps/shop }

# exceptions:
#   - { policy: time-to-flush, match: { names: [legacy] }, reason: shuts down at once, until: 2030-01-31 }
