import { createRequesterFn, type RequestOptions } from '@gitbeaker/requester-utils';
import { Gitlab } from '@gitbeaker/rest';
import { waitAskedBy } from '../failures.js';
import type { ForgeAddress } from '../forge.js';
import {
  type CallFailure,
  type CallLimits,
  complaintIn,
  FailedTry,
  fetchAt,
  retrierFor,
  unexpectedReply,
} from '../transport.js';

export type GitLabClient = Gitlab;

/** Gitbeaker's own sender would take the token along a redirect, and ignores how long a rate limit asks to wait. */
export function gitLabClient({ api }: ForgeAddress, token: string, limits: CallLimits): GitLabClient {
  const fetchOnce = fetchAt(api, limits);
  const retried = retrierFor(limits);
  const attempt = async (url: string, init: RequestInit) => {
    const response = await fetchOnce(url, init);
    const { ok, status } = response;
    const text = await response.text();
    if (!ok) throw new FailedTry({ status, detail: complaintIn(text), waitMs: waitIn(response) });
    return { status, headers: Object.fromEntries(response.headers), body: text ? JSON.parse(text) : null };
  };
  const send = (endpoint: string, { prefixUrl = '', searchParams, method, headers, body }: RequestOptions = {}) => {
    const url = `${prefixUrl.replace(/\/$/, '')}/${endpoint}${searchParams ? `?${searchParams}` : ''}`;
    return retried(() => attempt(url, { method, headers, body }), method !== 'POST');
  };
  const requesterFn = createRequesterFn(async (_, options) => options, send);
  return new Gitlab({ host: api.replace(/\/api\/v4$/, ''), token, queryTimeout: null, requesterFn });
}

function waitIn({ status, headers }: Response): number | undefined {
  const reset = status === 429 && headers.get('ratelimit-reset');
  return (
    waitAskedBy(headers.get('retry-after')) ?? (reset ? Math.max(Number(reset) * 1000 - Date.now(), 0) : undefined)
  );
}

/** Any other error than a `FailedTry` comes of reading a reply that lacks a field. */
export const gitLabFailureIn = (error: unknown): CallFailure =>
  (error instanceof FailedTry ? error : unexpectedReply()).failure;

export const isRefusedWith = (error: unknown, ...statuses: number[]) =>
  statuses.includes(gitLabFailureIn(error).status ?? 0);
