# Add a pipeline schedule for the default branch, with the variable TRUEUP_JOB set to propose, and these CI/CD variables:
#   TRUEUP_KUBECONFIG         File, protected. A kubeconfig with read-only rights. Each context is a cluster, and names
#                             its folder under snapshots/. Without it, the snapshots in the repository are used.
#   TRUEUP_TOKEN              Masked, protected. A project token with the role Developer and the scopes api and
#                             write_repository.
#   TRUEUP_COMMENT_TOKEN      Optional, masked. A project token with the role Reporter and the scope api, to post plans.
#                             Every branch can read it, as it can the next two.
#   TRUEUP_VERIFY_KUBECONFIG  Optional, file. A kubeconfig that may dry-run patches, for `trueup verify`.
#   TRUEUP_HASH_KEY           Optional, masked. A long random key, for policies that watch Secrets or read env values,
#                             args or ConfigMap data. If it is protected, the check reports those readers as not evaluated.
.trueup:
  stage: test
  needs: []
  # The release of Alpine sets the versions of helm and kustomize. Keep them near those that your controller builds with.
  image: node:22-alpine3.23
  variables:
    GIT_DEPTH: 0
    # GitLab caches only what is inside the checkout.
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.trueup-cache
  cache:
    key: trueup
    paths: [.trueup-cache/trueup]
  # A login by OIDC, for a kubeconfig that runs `aws eks get-token`. It needs the three lines under before_script.
  # id_tokens:
  #   CLOUD_TOKEN: { aud: sts.amazonaws.com }
  before_script:
    - apk add --no-cache git kubectl helm kustomize
    - npm ci
    # - apk add --no-cache aws-cli
    # - export AWS_ROLE_ARN=arn:aws:iam::123456789012:role/trueup-read AWS_WEB_IDENTITY_TOKEN_FILE=$(mktemp)
    # - echo "$CLOUD_TOKEN" > "$AWS_WEB_IDENTITY_TOKEN_FILE"

trueup:propose:
  extends: .trueup
  resource_group: trueup
  rules:
    - if: $TRUEUP_JOB == "propose" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - npx --no trueup propose

trueup:check:
  extends: .trueup
  rules:
    # A fork is checked in the fork. If a maintainer runs its pipeline here, with this project's variables, it has no job.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_PROJECT_ID
  script:
    - npx --no trueup check
