import { readFileSync } from 'node:fs';
import { own } from '../../core/base/json.js';
import type { CheckedRequest, ForgeKind } from './forge.js';

type Job = ReturnType<ForgeKind['jobIn']>;

/** A job of GitHub Actions. */
export function gitHubJobIn(env: NodeJS.ProcessEnv): Job {
  return isOnGitea(env) ? undefined : actionsJobIn(env);
}

/** A job of Gitea Actions or Forgejo Actions. */
export function giteaJobIn(env: NodeJS.ProcessEnv): Job {
  return isOnGitea(env) ? actionsJobIn(env) : undefined;
}

/** Their runners set all of GitHub's variables. An older one sets no others, but GitHub's API is never at /api/v1. */
function isOnGitea(env: NodeJS.ProcessEnv): boolean {
  return Boolean(env.GITEA_ACTIONS || env.FORGEJO_ACTIONS) || /\/api\/v1\/*$/.test(env.GITHUB_API_URL ?? '');
}

function actionsJobIn(env: NodeJS.ProcessEnv): Job {
  const [server, api] = [env.GITHUB_SERVER_URL, env.GITHUB_API_URL].map((url) => url?.replace(/\/+$/, ''));
  const path = env.GITHUB_REPOSITORY;
  return server && api && path ? { address: { server, api, path }, request: requestIn(env) } : undefined;
}

function requestIn(env: NodeJS.ProcessEnv): CheckedRequest {
  const event = eventIn(env.GITHUB_EVENT_PATH);
  const textAt = (...keys: string[]) => {
    const value = keys.reduce(own, event);
    return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
  };
  // The commit of a merge queue may hold several pull requests, so it has no number or branch.
  const queueBase = textAt('merge_group', 'base_sha');
  if (queueBase)
    return { baseBranch: textAt('merge_group', 'base_ref')?.replace(/^refs\/heads\//, ''), baseCommit: queueBase };

  // The event's base.sha is left out: it stays behind when the base branch moves on.
  const baseBranch = textAt('pull_request', 'base', 'ref') || env.GITHUB_BASE_REF;
  if (!baseBranch) return {};
  const number = textAt('pull_request', 'number') ?? /^refs\/pull\/(\d+)\//.exec(env.GITHUB_REF ?? '')?.[1];
  return {
    number: number ? Number(number) : undefined,
    branch: textAt('pull_request', 'head', 'ref') || env.GITHUB_HEAD_REF || undefined,
    baseBranch,
  };
}

/** A step that runs in a container of its own may have the variables without the file. */
function eventIn(file: string | undefined): unknown {
  try {
    return file ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
  } catch {
    return undefined;
  }
}
