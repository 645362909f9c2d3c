import type { CALL_LIMITS } from './failures.js';

export type CallLimits = Readonly<Record<keyof typeof CALL_LIMITS, number>>;

/** A success by its status, but not the JSON of an API. A proxy or a login page sends such replies. */
export class UnusableReply extends Error {
  readonly status: number;

  constructor(status: number) {
    super('');
    this.status = status;
  }
}

/**
 * A `fetch` for one try at a forge's API. It reaches no other host, so the token does not either: it follows no
 * redirect, and takes only the path and query from a URL, which may come from a paging link.
 */
export function fetchAt(api: string, { timeoutMs }: CallLimits) {
  const { origin } = new URL(api);
  return async (url: string, init: RequestInit): Promise<Response> => {
    const { pathname, search } = new URL(url);
    const signal = AbortSignal.timeout(timeoutMs);
    const response = await fetch(origin + pathname + search, { ...init, redirect: 'manual', signal });
    const { status, headers } = response;
    // Read here, since a client may take a reply that breaks off for an empty list.
    const text = await response.text();
    if (status === 204) return new Response(null, { status, headers });
    if (status < 400 && !(response.ok && isJson(text, headers))) throw new UnusableReply(status);
    return new Response(text, { status, headers });
  };
}

function isJson(text: string, headers: Headers): boolean {
  try {
    return /^application\/json\b/.test(headers.get('content-type') ?? '') && JSON.parse(text) instanceof Object;
  } catch {
    return false;
  }
}

/** Tells whether to wait for a rate limit. All calls of one connection share twice the longest wait. */
export function patienceFor({ retries, longestWaitMs }: CallLimits): (waitMs: number, retried: number) => boolean {
  let leftMs = 2 * longestWaitMs;
  return (waitMs, retried) => {
    if (retried >= retries || waitMs > Math.min(longestWaitMs, leftMs)) return false;
    leftMs -= waitMs;
    return true;
  };
}

/** Asks at the first need, and again only after a failure. */
export function askedOnce<T>(ask: () => Promise<T>): () => Promise<T> {
  let answer: Promise<T> | undefined;
  return () => {
    answer ??= ask().catch((error) => {
      answer = undefined;
      throw error;
    });
    return answer;
  };
}
