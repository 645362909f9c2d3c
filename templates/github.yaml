# Repository secrets:
#   TRUEUP_KUBECONFIG         A kubeconfig with read-only rights. Its context names the cluster, so call
#                             that what the folder under snapshots/ is called.
#   TRUEUP_VERIFY_KUBECONFIG  Optional. A kubeconfig that may dry-run patches, for `trueup verify`.
#   TRUEUP_HASH_KEY           Optional. For policies that watch Secrets.
#   TRUEUP_TOKEN              Optional. GitHub runs no checks on a pull request that its built-in token opens,
#                             and lets that token open one only if the repository's Actions settings allow it.
name: trueup

on:
  schedule:
    - cron: "23 * * * *"
  workflow_dispatch:
  pull_request:

permissions: {}

concurrency:
  group: trueup-${{ github.event.pull_request.number || 'propose' }}

defaults:
  run:
    shell: bash

jobs:
  propose:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - name: Read the cluster
        env:
          KUBECONFIG_TEXT: ${{ secrets.TRUEUP_KUBECONFIG }}
          TRUEUP_HASH_KEY: ${{ secrets.TRUEUP_HASH_KEY }}
        run: |
          trap 'rm -f "$RUNNER_TEMP/kubeconfig"' EXIT
          (umask 077 && printf '%s\n' "$KUBECONFIG_TEXT" > "$RUNNER_TEMP/kubeconfig")
          npx --no trueup snapshot --kubeconfig "$RUNNER_TEMP/kubeconfig"
      - name: Synthesize
        run: |
          npx --no trueup plan --format markdown > "$RUNNER_TEMP/plan.md"
          npx --no trueup synth
          cat "$RUNNER_TEMP/plan.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ secrets.TRUEUP_TOKEN || github.token }}
          BASE: ${{ github.ref_name }}
          BRANCH: trueup/corrections
        run: |
          number=$(gh pr list --head "$BRANCH" --state open --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          git add --all && git reset --quiet -- node_modules
          if git diff --cached --quiet -- . ':!snapshots'; then
            if [ -n "$number" ]; then gh pr close "$number" --comment 'The cluster no longer needs these corrections.'; fi
            exit 0
          fi
          gh auth setup-git
          # Pushing the same corrections again would dismiss the reviews that they have.
          if [ -z "$number" ] || ! git fetch --depth 1 origin "$BRANCH" || ! git diff --cached --quiet FETCH_HEAD -- . ':!snapshots'; then
            git -c user.name=trueup -c user.email=trueup@users.noreply.github.com commit --quiet --message 'Correct the cluster'
            git push --force origin "HEAD:refs/heads/$BRANCH"
          fi
          if [ -n "$number" ]; then
            gh pr edit "$number" --body-file "$RUNNER_TEMP/plan.md"
          else
            gh pr create --base "$BASE" --head "$BRANCH" --title 'Correct the cluster' --body-file "$RUNNER_TEMP/plan.md"
          fi

  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - name: Plan
        run: |
          npx --no trueup plan --format markdown --base "$BASE" > "$RUNNER_TEMP/plan.md"
          cat "$RUNNER_TEMP/plan.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Post the plan
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/plan.md"
      - name: Check that the output is current
        run: npx --no trueup synth --check --base "$BASE"
      - name: Verify against the cluster
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          KUBECONFIG_TEXT: ${{ secrets.TRUEUP_VERIFY_KUBECONFIG }}
        run: |
          if [ -z "$KUBECONFIG_TEXT" ]; then echo 'Not verified: TRUEUP_VERIFY_KUBECONFIG is not set.'; exit 0; fi
          trap 'rm -f "$RUNNER_TEMP/kubeconfig"' EXIT
          (umask 077 && printf '%s\n' "$KUBECONFIG_TEXT" > "$RUNNER_TEMP/kubeconfig")
          npx --no trueup verify --kubeconfig "$RUNNER_TEMP/kubeconfig"
