# Repository secrets:
#   TRUEUP_KUBECONFIG         A kubeconfig with read-only rights. Each context is a cluster, and names its folder
#                             under snapshots/. Without it, the snapshots in the repository are used.
#   TRUEUP_TOKEN              A token that may write contents, pull requests and issues. No check runs by itself on a
#                             pull request that GitHub's built-in token opens.
#   TRUEUP_VERIFY_KUBECONFIG  Optional. A kubeconfig that may dry-run patches, for `trueup verify`.
#   TRUEUP_HASH_KEY           Optional. A long random key, for policies that watch Secrets or read env values, args or
#                             ConfigMap data. Without it, as on a fork, the check reports those readers as not evaluated.
# Keep helm and kustomize near the versions that your controller builds with.
name: trueup

on:
  schedule:
    - cron: "23 * * * *"
  workflow_dispatch:
  pull_request:
  merge_group:

permissions: {}

# A group keeps one waiting run and cancels the others, so each entry of a merge queue has its own.
concurrency:
  group: trueup-${{ github.event.pull_request.number || github.event.merge_group.head_sha || 'propose' }}

jobs:
  propose:
    # The secrets are for the default branch's policies alone, also in a run by hand.
    if: >-
      github.event_name == 'schedule' ||
      (github.event_name == 'workflow_dispatch' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch))
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      # id-token: write
    steps:
      - uses: actions/checkout@v6
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: 22 }
      - uses: azure/setup-kubectl@v5
        with: { version: v1.34.3 }
      - uses: azure/setup-helm@v5
        with: { version: v4.2.0 }
      - uses: fluxcd/pkg/actions/kustomize@87379ce910ee01de9b40d187a2956c564c5e40cf
        with: { version: 5.8.1 }
      - uses: actions/cache@v5
        with: { path: ~/.cache/trueup, key: "trueup-${{ github.run_id }}", restore-keys: trueup- }
      - run: npm ci
      # A login by OIDC, for a kubeconfig that runs `aws eks get-token`. It needs id-token above.
      # - uses: aws-actions/configure-aws-credentials@v5
      #   with: { role-to-assume: "arn:aws:iam::123456789012:role/trueup-read", aws-region: eu-west-1 }
      - run: npx --no trueup propose
        env:
          TRUEUP_KUBECONFIG: ${{ secrets.TRUEUP_KUBECONFIG }}
          TRUEUP_TOKEN: ${{ secrets.TRUEUP_TOKEN }}
          TRUEUP_HASH_KEY: ${{ secrets.TRUEUP_HASH_KEY }}

  check:
    if: github.event_name == 'pull_request' || github.event_name == 'merge_group'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: 22 }
      - uses: azure/setup-kubectl@v5
        with: { version: v1.34.3 }
      - uses: azure/setup-helm@v5
        with: { version: v4.2.0 }
      - uses: fluxcd/pkg/actions/kustomize@87379ce910ee01de9b40d187a2956c564c5e40cf
        with: { version: 5.8.1 }
      - uses: actions/cache/restore@v5
        with: { path: ~/.cache/trueup, key: "trueup-${{ github.run_id }}", restore-keys: trueup- }
      - run: npm ci
      - run: npx --no trueup check
        env:
          # A fork gets no secrets, and a token that cannot comment. Its result is in the job's summary.
          TRUEUP_COMMENT_TOKEN: ${{ github.token }}
          TRUEUP_VERIFY_KUBECONFIG: ${{ secrets.TRUEUP_VERIFY_KUBECONFIG }}
          TRUEUP_HASH_KEY: ${{ secrets.TRUEUP_HASH_KEY }}
