# For Gitea and Forgejo. Set runs-on to the label of a runner that can start containers, and add these secrets:
#   TRUEUP_KUBECONFIG         A kubeconfig with read-only rights. Each context is a cluster, and names its folder
#                             under snapshots/. Without it, the snapshots in the repository are used.
#   TRUEUP_TOKEN              A token with the scopes write:repository, write:issue and read:user, of an account that may
#                             write to the repository. No check runs on a pull request that the built-in token opens.
#   TRUEUP_VERIFY_KUBECONFIG  Optional. A kubeconfig that may dry-run patches, for `trueup verify`.
#   TRUEUP_HASH_KEY           Optional. A long random key, for policies that watch Secrets or read env values, args or
#                             ConfigMap data. Without it, as on a fork, the check reports those readers as not evaluated.
# The release of Alpine sets the versions of helm and kustomize. Keep them near those that your controller builds with.
name: trueup

on:
  schedule:
    - cron: "23 * * * *"
  workflow_dispatch:
  pull_request:

concurrency:
  group: trueup-${{ github.event.pull_request.number || 'propose' }}

jobs:
  propose:
    # The secrets are for the default branch's policies alone, also in a run by hand.
    if: >-
      github.event_name == 'schedule' ||
      (github.event_name == 'workflow_dispatch' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch))
    runs-on: ubuntu-latest
    container: node:22-alpine3.23
    steps:
      # Without Git, the checkout would be an archive with no history.
      - run: apk add --no-cache git kubectl helm kustomize
      - uses: actions/checkout@v4
        with: { fetch-depth: 0, persist-credentials: false }
      - run: npm ci
      - run: npx --no trueup propose
        env:
          TRUEUP_KUBECONFIG: ${{ secrets.TRUEUP_KUBECONFIG }}
          TRUEUP_TOKEN: ${{ secrets.TRUEUP_TOKEN }}
          TRUEUP_HASH_KEY: ${{ secrets.TRUEUP_HASH_KEY }}

  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    container: node:22-alpine3.23
    steps:
      - run: apk add --no-cache git kubectl helm kustomize
      - uses: actions/checkout@v4
        with: { fetch-depth: 0, persist-credentials: false }
      - run: npm ci
      - run: npx --no trueup check
        env:
          TRUEUP_COMMENT_TOKEN: ${{ github.token }}
          TRUEUP_VERIFY_KUBECONFIG: ${{ secrets.TRUEUP_VERIFY_KUBECONFIG }}
          TRUEUP_HASH_KEY: ${{ secrets.TRUEUP_HASH_KEY }}
