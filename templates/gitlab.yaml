# Add a pipeline schedule, and these CI/CD variables:
#   TRUEUP_KUBECONFIG         File, protected. A kubeconfig with read-only rights. Its context names the cluster,
#                             so call that what the folder under snapshots/ is called.
#   TRUEUP_TOKEN              Masked, protected. A project token with the role Developer and the scopes api and
#                             write_repository.
#   TRUEUP_COMMENT_TOKEN      Optional, masked. A project token with the role Reporter and the scope api, to post plans.
#                             Every branch can read it, as it can the next one.
#   TRUEUP_VERIFY_KUBECONFIG  Optional, file. A kubeconfig that may dry-run patches, for `trueup verify`.
#   TRUEUP_HASH_KEY           Optional, masked, protected. For policies that watch Secrets.
.trueup:
  image: node:22
  variables:
    GIT_DEPTH: 0
    KUBECTL: https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kubectl
  before_script:
    - |
      if ! command -v kubectl > /dev/null; then
        curl --fail --silent --show-error --location --output /usr/local/bin/kubectl "$KUBECTL"
        echo "$(curl --fail --silent --location "$KUBECTL.sha256")  /usr/local/bin/kubectl" | sha256sum --check
        chmod +x /usr/local/bin/kubectl
      fi
    - npm ci
    - |
      plan=$(mktemp)
      api() {
        curl --fail --silent --show-error --header "PRIVATE-TOKEN: $TRUEUP_TOKEN" --request "$1" \
          "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests$2" "${@:3}"
      }

trueup:propose:
  extends: .trueup
  resource_group: trueup
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - npx --no trueup snapshot --kubeconfig "$TRUEUP_KUBECONFIG"
    - npx --no trueup plan --format markdown > "$plan"
    - npx --no trueup synth
    - |
      branch=trueup/corrections
      number=$(api GET "?state=opened&source_branch=$branch" |
        node -p 'JSON.parse(fs.readFileSync(0)).find((one) => one.source_project_id === one.target_project_id)?.iid ?? ""')
      git add --all && git reset --quiet -- node_modules
      if git diff --cached --quiet -- . ':!snapshots'; then
        if [ -n "$number" ]; then api PUT "/$number" --data state_event=close > /dev/null; fi
        exit 0
      fi
      # Pushing the same corrections again would reset the approvals that they have.
      if [ -z "$number" ] || ! git fetch origin "$branch" || ! git diff --cached --quiet FETCH_HEAD -- . ':!snapshots'; then
        git -c user.name=trueup -c user.email="trueup@$CI_SERVER_HOST" commit --quiet --message 'Correct the cluster'
        git -c credential.helper= -c credential.helper='!f() { echo username=trueup; echo "password=$TRUEUP_TOKEN"; }; f' \
          push --force "$CI_PROJECT_URL.git" "HEAD:refs/heads/$branch"
      fi
      if [ -n "$number" ]; then
        api PUT "/$number" --data-urlencode "description@$plan" > /dev/null
      else
        api POST '' --data-urlencode "source_branch=$branch" --data-urlencode "target_branch=$CI_COMMIT_BRANCH" \
          --data-urlencode 'title=Correct the cluster' --data-urlencode "description@$plan" > /dev/null
      fi

trueup:check:
  extends: .trueup
  # A maintainer can run a fork's pipeline with this project's variables, so there is no job for one.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  script:
    - npx --no trueup plan --format markdown --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" | tee "$plan"
    - if [ -n "${TRUEUP_COMMENT_TOKEN:-}" ]; then TRUEUP_TOKEN=$TRUEUP_COMMENT_TOKEN api POST "/$CI_MERGE_REQUEST_IID/notes" --data-urlencode "body@$plan" > /dev/null; fi
    - npx --no trueup synth --check --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - if [ -n "${TRUEUP_VERIFY_KUBECONFIG:-}" ]; then npx --no trueup verify --kubeconfig "$TRUEUP_VERIFY_KUBECONFIG"; fi
