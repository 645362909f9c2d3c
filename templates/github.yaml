# Repository secrets:
#   TRUEUP_KUBECONFIG         A kubeconfig with read-only rights. Each context is a cluster, and names its folder
#                             under snapshots/.
#   TRUEUP_TOKEN              A token that may write contents and pull requests. No check runs by itself on a pull
#                             request that GitHub's built-in token opens.
#   TRUEUP_VERIFY_KUBECONFIG  Optional. A kubeconfig that may dry-run patches, for `trueup verify`.
#   TRUEUP_HASH_KEY           Optional. A long random key, for policies that watch Secrets or read env values, args or
#                             ConfigMap data. Without it, as on a fork, the check reports those readers as not evaluated.
name: trueup

on:
  schedule:
    - cron: "23 * * * *"
  workflow_dispatch:
  pull_request:

permissions: {}

concurrency:
  group: trueup-${{ github.event.pull_request.number || 'propose' }}

jobs:
  propose:
    # Run by hand on another branch, it would push that branch into the open pull requests.
    if: >-
      github.event_name == 'schedule' ||
      (github.event_name == 'workflow_dispatch' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch))
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      # id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/cache@v4
        with:
          path: ~/.cache/trueup
          key: trueup-${{ github.run_id }}
          restore-keys: trueup-
      - run: bash .ci/trueup.sh install
      - run: npm ci
      # A login by OIDC, for a kubeconfig that runs `aws eks get-token`. It needs id-token above.
      # Other clouds have google-github-actions/auth and azure/login.
      # - uses: aws-actions/configure-aws-credentials@v4
      #   with:
      #     role-to-assume: arn:aws:iam::123456789012:role/trueup-read
      #     aws-region: eu-west-1
      - run: bash .ci/trueup.sh propose
        env:
          TRUEUP_KUBECONFIG: ${{ secrets.TRUEUP_KUBECONFIG }}
          TRUEUP_TOKEN: ${{ secrets.TRUEUP_TOKEN }}
          TRUEUP_HASH_KEY: ${{ secrets.TRUEUP_HASH_KEY }}

  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/trueup
          key: trueup-${{ github.run_id }}
          restore-keys: trueup-
      - run: bash .ci/trueup.sh install
      - run: npm ci
      - run: bash .ci/trueup.sh check
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          NUMBER: ${{ github.event.pull_request.number }}
          # A fork's token cannot comment, and a fork gets no secrets.
          TRUEUP_COMMENT_TOKEN: ${{ github.event.pull_request.head.repo.full_name == github.repository && github.token || '' }}
          TRUEUP_VERIFY_KUBECONFIG: ${{ secrets.TRUEUP_VERIFY_KUBECONFIG }}
          TRUEUP_HASH_KEY: ${{ secrets.TRUEUP_HASH_KEY }}
