import type { CheckedRequest, ForgeKind } from '../forge.js';

export function gitLabJobIn(env: NodeJS.ProcessEnv): ReturnType<ForgeKind['jobIn']> {
  const [server, api] = [env.CI_SERVER_URL, env.CI_API_V4_URL].map((url) => url?.replace(/\/+$/, ''));
  // A fork's pipeline runs in the fork, but its merge request is in the parent.
  const path = env.CI_MERGE_REQUEST_PROJECT_PATH || env.CI_PROJECT_PATH;
  if (!env.GITLAB_CI || !server || !api || !path) return undefined;
  const request = env.CI_MERGE_REQUEST_IID ? ofMergeRequestPipeline(env, path) : ofBranchPipeline(env, path);
  return { address: { server, api, path }, request };
}

function ofMergeRequestPipeline(env: NodeJS.ProcessEnv, path: string): CheckedRequest {
  // A fork's own copy of the base branch may be old, or missing.
  const forkPoint = env.CI_PROJECT_PATH === path ? undefined : env.CI_MERGE_REQUEST_DIFF_BASE_SHA;
  return {
    number: Number(env.CI_MERGE_REQUEST_IID),
    branch: env.CI_MERGE_REQUEST_SOURCE_BRANCH_NAME,
    baseBranch: env.CI_MERGE_REQUEST_TARGET_BRANCH_NAME,
    // Set where the job runs on a merged result. In a merge train, it is the result of the merge request ahead.
    baseCommit: env.CI_MERGE_REQUEST_TARGET_BRANCH_SHA || forkPoint || undefined,
  };
}

/** It lists the branch's merge requests as `team/platform!7`, and does not tell their targets. */
function ofBranchPipeline(env: NodeJS.ProcessEnv, path: string): CheckedRequest {
  const branch = env.CI_COMMIT_BRANCH;
  const [only, ...others] = env.CI_OPEN_MERGE_REQUESTS?.split(',').filter((one) => one.startsWith(`${path}!`)) ?? [];
  if (!only || others.length > 0 || branch === env.CI_DEFAULT_BRANCH) return {};
  return { number: Number(only.slice(path.length + 1)), branch };
}
