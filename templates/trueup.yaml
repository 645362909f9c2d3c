# yaml-language-server: $schema=node_modules/trueup/schemas/settings.json
gitops:
  controller: argocd

# How many workloads may be restarting at once. The others wait for a later pull request.
rollout:
  maxWorkloads: 3

# Checkouts of other repositories whose apps are to be corrected too.
# repositories:
#   - { url: https://git.example.com/warehouse.git, path: ../warehouse }

# exceptions:
#   - { policy: time-to-flush, match: { names: [legacy] }, reason: shuts down at once, until: 2030-01-31 }
