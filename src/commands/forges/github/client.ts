import { Octokit } from '@octokit/core';
import { paginateRest } from '@octokit/plugin-paginate-rest';
import { retry } from '@octokit/plugin-retry';
import { throttling } from '@octokit/plugin-throttling';
import { waitAskedBy } from '../failures.js';
import type { ForgeAddress } from '../forge.js';
import { type CallFailure, type CallLimits, FailedTry, fetchAt, patienceFor, unexpectedReply } from '../transport.js';
import { isCloud } from './hosts.js';

/** What Octokit's errors hold, for REST and for GraphQL. */
interface OctokitError extends Error {
  readonly status?: number;
  readonly headers?: Record<string, string>;
  readonly errors?: Complaint[];
  readonly response?: {
    readonly headers?: Record<string, string>;
    readonly data?: { readonly message?: string; readonly errors?: (Complaint | string)[] };
  };
}

interface Complaint {
  readonly type?: string;
  readonly message?: string;
  readonly field?: string;
  readonly code?: string;
}

const SECONDARY_LIMIT = 'secondary rate limit';

/** GitHub asks to obey any `Retry-After`, but the throttling plugin knows a limit only by the words of its message. */
function retryAfter(octokit: Octokit): void {
  octokit.hook.error('request', (error) => {
    const { status, response } = error as OctokitError;
    const waitMs = waitAskedBy(response?.headers?.['retry-after']);
    if (response?.headers && waitMs !== undefined && (status === 403 || status === 429)) {
      error.message = SECONDARY_LIMIT;
      // The plugin takes 0 for no header.
      response.headers['retry-after'] = String(Math.max(waitMs, 1) / 1000);
    }
    throw error;
  });
}

const Client = Octokit.plugin(retryAfter, throttling, retry, paginateRest);
export type GitHubClient = InstanceType<typeof Client>;

// The plugin leaves up to 3 s between writes, for the limits of GitHub's cloud. An Enterprise Server has none by default.
const NO_QUEUE = { key: () => ({ schedule: async () => {} }) } as never;
const CLIENT_ERRORS = Array.from({ length: 100 }, (_, i) => 400 + i);

export function gitHubClient({ server, api }: ForgeAddress, token: string, limits: CallLimits): GitHubClient {
  const mayWait = patienceFor(limits);
  const onLimit = (seconds: number, _request: unknown, _client: unknown, retried: number) =>
    mayWait(seconds * 1000, retried);
  return new Client({
    auth: token,
    baseUrl: api,
    userAgent: 'trueup',
    request: { fetch: fetchAt(api, limits) },
    // The waits are 1, 4 and 9 times the base.
    retry: { retries: limits.retries, retryAfterBaseValue: limits.firstWaitMs / 2, doNotRetry: CLIENT_ERRORS },
    throttle: {
      onRateLimit: onLimit,
      onSecondaryRateLimit: onLimit,
      ...(isCloud(server) ? {} : { write: NO_QUEUE, notifications: NO_QUEUE }),
    },
  });
}

export const statusOf = (error: unknown): number | undefined => (error as OctokitError).status;

/** What went wrong, by an error of the client. */
export function gitHubFailureIn(thrown: unknown): CallFailure {
  const error = thrown as OctokitError;
  const failed = [error, error.cause].find((one) => one instanceof FailedTry);
  if (failed) return failed.failure;
  // This comes of reading a reply that lacks a field.
  if (!error.response) return unexpectedReply().failure;

  const { data, headers = error.headers ?? {} } = error.response;
  const complaints = [error.errors ?? data?.errors ?? []].flat();
  const detail = [typeof data === 'string' ? data : data?.message, ...complaints.map(wordsOf)]
    .filter(Boolean)
    .join(': ');
  // GraphQL refuses with a status of 200.
  const status = error.status ?? 403;
  if (status !== 403 && status !== 429) return { status, detail };
  const isSpent = headers['x-ratelimit-remaining'] === '0';
  const resetMs = isSpent ? Math.max(Number(headers['x-ratelimit-reset']) * 1000 - Date.now(), 0) : undefined;
  const waitMs = headers['retry-after'] ? Number(headers['retry-after']) * 1000 : resetMs;
  return { status, detail, waitMs, isRateLimit: waitMs !== undefined || /\brate limit/i.test(detail) };
}

function wordsOf(complaint: Complaint | string): string {
  return typeof complaint === 'string' ? complaint : (complaint.message ?? `${complaint.field} ${complaint.code}`);
}
