#!/usr/bin/env bash
# The steps of trueup's CI jobs, for GitHub and GitLab: install, propose and check.
set -euo pipefail
shopt -s inherit_errexit

SNAPSHOTS=snapshots
QUIET_BRANCH=trueup/corrections
RESTART_BRANCH=trueup/restarts
COMMENT_MARK='<!-- trueup plan -->'

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
token=${TRUEUP_TOKEN:-}
tools=$HOME/.trueup/bin
PATH=$tools:$PATH

trueup() { npx --no -- trueup "$@"; }
fail() { echo "$1" >&2 && exit 1; }

download() { # URL SHA-256
  curl --fail --silent --show-error --location --retry 3 --output "$work/download" "$1"
  echo "$2  $work/download" | sha256sum --check --quiet
}

# For Linux on x86-64. Keep helm and kustomize near the versions that your controller builds with.
install_tools() {
  mkdir -p "$tools"
  download https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kubectl \
    ab60ca5f0fd60c1eb81b52909e67060e3ba0bd27e55a8ac147cbc2172ff14212
  install "$work/download" "$tools/kubectl"
  download https://get.helm.sh/helm-v4.2.0-linux-amd64.tar.gz \
    97dbeb971be4ac4b27e3839976d9564c0fb35c6f3b1da89dd1e292d236af4096
  tar -xzf "$work/download" -C "$tools" --strip-components=1 linux-amd64/helm
  download https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv5.8.1/kustomize_v5.8.1_linux_amd64.tar.gz \
    029a7f0f4e1932c52a0476cf02a0fd855c0bb85694b82c338fc648dcb53a819d
  tar -xzf "$work/download" -C "$tools" kustomize
}

# Each value stays text, whatever is in it. One whose key starts with @ is read from that file.
api() { # METHOD PATH [KEY=VALUE]...
  local body=()
  if [ $# -gt 2 ]; then
    node -p 'JSON.stringify(Object.fromEntries(process.argv.slice(1).map((pair) => {
      const [, isFile, key, value] = /^(@?)(\w+)=(.*)$/s.exec(pair);
      return [key, isFile ? fs.readFileSync(value, "utf8") : value];
    })))' "${@:3}" > "$work/request"
    body=(--header 'Content-Type: application/json' --data-binary "@$work/request")
  fi
  curl --fail --silent --show-error --header @<(echo "Authorization: Bearer $token") --request "$1" "${body[@]}" "$api_url/$2"
}
pick() { node -p "const list = JSON.parse(fs.readFileSync(0)); $1 ?? ''" "${@:2}"; }
own_comment() { pick 'list.find((one) => one.body.startsWith(process.argv[1]))?.id' "$COMMENT_MARK"; }

if [ -n "${GITLAB_CI:-}" ]; then
  api_url=$CI_API_V4_URL/projects/$CI_PROJECT_ID
  remote=$CI_PROJECT_URL.git
  branch=${CI_MERGE_REQUEST_SOURCE_BRANCH_NAME:-$CI_COMMIT_BRANCH}
  find_request() {
    api GET "merge_requests?state=opened&source_branch=$(node -p 'encodeURIComponent(process.argv[1])' "$1")" |
      pick 'list.find((one) => one.source_project_id === one.target_project_id)?.iid'
  }
  open_request() { api POST merge_requests "source_branch=$1" "target_branch=$branch" "title=$2" "@description=$3"; }
  edit_request() { api PUT "merge_requests/$1" "title=$2" "@description=$3"; }
  close_request() { api PUT "merge_requests/$1" state_event=close; }
  find_comment() { api GET "merge_requests/$1/notes?per_page=100&sort=asc" | own_comment; }
  add_comment() { api POST "merge_requests/$1/notes" "@body=$2"; }
  edit_comment() { api PUT "merge_requests/$1/notes/$2" "@body=$3"; }
else
  api_url=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY
  remote=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git
  branch=${GITHUB_HEAD_REF:-$GITHUB_REF_NAME}
  find_request() { api GET "pulls?state=open&head=${GITHUB_REPOSITORY%/*}:$1" | pick 'list[0]?.number'; }
  open_request() { api POST pulls "head=$1" "base=$branch" "title=$2" "@body=$3"; }
  edit_request() { api PATCH "pulls/$1" "title=$2" "@body=$3"; }
  close_request() { api PATCH "pulls/$1" state=closed; }
  find_comment() { api GET "issues/$1/comments?per_page=100" | own_comment; }
  add_comment() { api POST "issues/$1/comments" "@body=$2"; }
  edit_comment() { api PATCH "issues/comments/$2" "@body=$3"; }
fi

# Runs a command on every context of a kubeconfig, which is a file on GitLab and a text on GitHub.
on_clusters() { # COMMAND KUBECONFIG [FLAG]
  local file=$2 contexts
  if [ ! -f "$file" ]; then file=$work/kubeconfig && printf '%s\n' "$2" > "$file"; fi
  mapfile -t contexts < <(kubectl --kubeconfig "$file" config get-contexts --output name)
  [ ${#contexts[@]} -gt 0 ] || fail 'The kubeconfig has no context.'
  trueup "$1" --kubeconfig "$file" "${contexts[@]/#/--context=}" "${@:3}"
}

git_with_token() {
  # shellcheck disable=SC2016
  TRUEUP_TOKEN=$token git -c credential.helper= \
    -c credential.helper='!f() { echo username=trueup; echo "password=$TRUEUP_TOKEN"; }; f' "$@"
}
restore_tree() { git read-tree --reset -u "$1"; }
same_corrections() { git diff --quiet "$1" "$2" -- . ":!$SNAPSHOTS"; }

# Whether merging a branch as it is would give these corrections, and a snapshot that explains them.
is_current() { # BRANCH TREE [FLAG]
  local merged status=0
  git_with_token fetch --quiet "$remote" "refs/heads/$1" || return 1
  merged=$(git merge-tree --write-tree HEAD FETCH_HEAD) || return 1
  same_corrections "$merged" "$2" && restore_tree "$merged" || return 1
  trueup synth --check "${@:3}" > /dev/null || status=$?
  [ $status != 1 ]
}

# Synthesizes from the new snapshot, and opens, updates or closes the pull request of a branch. It sets `tree`.
offer() { # BRANCH TREE-THAT-IS-OFFERED-ALREADY [FLAG]
  local title number commit plan=$work/plan.md
  restore_tree "$snapshot"
  title=$(trueup plan --format title "${@:3}") || failed=1
  trueup plan --format markdown "${@:3}" > "$plan" || failed=1
  trueup synth --git-add "${@:3}" || failed=1
  tree=$(git write-tree)
  number=$(find_request "$1")

  if same_corrections "$tree" HEAD || same_corrections "$tree" "$2"; then
    # A cluster that has failed may still need what is in it.
    if [ -n "$number" ] && [ $failed = 0 ]; then close_request "$number" > /dev/null; fi
    return
  fi
  # Pushing the same corrections again would dismiss their reviews.
  if [ -z "$number" ] || ! is_current "$1" "$tree" "${@:3}"; then
    commit=$(git -c user.name=trueup -c user.email=trueup@noreply.invalid commit-tree -p HEAD -m "$title" "$tree")
    git_with_token push --quiet --force "$remote" "$commit:refs/heads/$1"
  fi
  if [ -n "$number" ]; then edit_request "$number" "$title" "$plan"; else open_request "$1" "$title" "$plan"; fi > /dev/null
}

propose() {
  [ -n "$token" ] || fail 'Set TRUEUP_TOKEN. No check runs by itself on a pull request that the built-in token opens.'
  [ -n "${TRUEUP_KUBECONFIG:-}" ] || fail 'Set TRUEUP_KUBECONFIG.'
  failed=0
  # A cloud login can leave its credentials in the workspace, so only what trueup adds to the index is committed.
  git reset --quiet
  on_clusters snapshot "$TRUEUP_KUBECONFIG" --git-add || failed=1
  snapshot=$(git write-tree)
  offer "$QUIET_BRANCH" HEAD --no-restarts
  offer "$RESTART_BRANCH" "$tree"
  [ $failed = 0 ] || fail 'Not every cluster could be read and synthesized. The errors are above.'
}

post_plan() { # FILE
  local number comment
  number=${NUMBER:-${CI_MERGE_REQUEST_IID:-$(find_request "$branch")}}
  [ -n "$number" ] || return 0
  { echo "$COMMENT_MARK" && echo && cat "$1"; } > "$work/comment.md"
  comment=$(find_comment "$number")
  if [ -n "$comment" ]; then edit_comment "$number" "$comment" "$work/comment.md"; else add_comment "$number" "$work/comment.md"; fi
}

check() {
  local base flags
  base=${BASE:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}
  if [ -z "$base" ]; then
    git fetch --quiet origin "$CI_DEFAULT_BRANCH"
    base=$(git merge-base HEAD FETCH_HEAD)
  fi
  flags=(--base "$base")
  # The base's snapshot may call for restarts, which only their own branch has to hold.
  [ "$branch" = "$RESTART_BRANCH" ] || flags+=(--no-restarts)

  trueup plan --format markdown "${flags[@]}" > "$work/plan.md"
  cat "$work/plan.md" >> "${GITHUB_STEP_SUMMARY:-/dev/null}"
  token=${TRUEUP_COMMENT_TOKEN:-}
  if [ -n "$token" ]; then post_plan "$work/plan.md" > /dev/null; fi
  trueup synth --check "${flags[@]}"
  if [ -n "${TRUEUP_VERIFY_KUBECONFIG:-}" ]; then
    on_clusters verify "$TRUEUP_VERIFY_KUBECONFIG"
  else
    echo 'Not verified: this job has no TRUEUP_VERIFY_KUBECONFIG.'
  fi
}

case ${1:-} in
  install) install_tools ;;
  propose) propose ;;
  check) check ;;
  *) fail "Usage: $0 install|propose|check" ;;
esac
