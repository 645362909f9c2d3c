import { setTimeout as sleep } from 'node:timers/promises';
import pRetry, { AbortError } from 'p-retry';
import { own } from '../../core/base/json.js';
import { messageOf } from '../../core/base/problems.js';
import type { CALL_LIMITS, FailedCall } from './failures.js';

export type CallLimits = Readonly<Record<keyof typeof CALL_LIMITS, number>>;

/** What went wrong in a call, without what the call was for. */
export type CallFailure = Omit<FailedCall, 'address' | 'token' | 'action' | 'right'> & {
  /** For a refusal that another try may not meet. */
  readonly mayPass?: boolean;
};

export class FailedTry extends Error {
  readonly failure: CallFailure;

  constructor(failure: CallFailure) {
    super('A call to the forge failed.');
    this.failure = failure;
  }
}

/** For a reply that is JSON, but not what the call gives. */
export const unexpectedReply = () => new FailedTry({ status: 200 });

export function asList<T>(reply: T[]): T[] {
  if (!Array.isArray(reply)) throw unexpectedReply();
  return reply;
}

/**
 * A `fetch` for one try at a forge's API. It reaches no other host, so the token does not either: it follows no
 * redirect, and takes only the path and query from a URL, which may come from a paging link.
 */
export function fetchAt(api: string, { timeoutMs }: CallLimits) {
  const { origin } = new URL(api);
  const whole = async (url: string, init: RequestInit) => {
    const response = await fetch(url, { ...init, redirect: 'manual', signal: AbortSignal.timeout(timeoutMs) });
    // Read here, since a client may take a reply that breaks off for an empty list.
    return { status: response.status, headers: response.headers, text: await response.text() };
  };
  return async (url: string, init: RequestInit): Promise<Response> => {
    const { pathname, search } = new URL(url);
    const { status, headers, text } = await whole(origin + pathname + search, init).catch((error) => {
      const reason = messageOf(error.cause ?? error) || error.cause?.code;
      throw new FailedTry({ detail: error.name === 'TimeoutError' ? `no reply in ${timeoutMs / 1000} s` : reason });
    });
    if (status === 204 && init.method === 'DELETE') return new Response(null, { status, headers });
    // A proxy that drops the query gives the first page for ever.
    const linksToItself = search !== '' && headers.get('link')?.includes(`${search}>; rel="next"`);
    const isUsable = status < 300 && isJson(text, headers) && !linksToItself;
    if (status < 400 && !isUsable) throw new FailedTry({ status });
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

/** A message is a text, a list, or lists by field. */
export function complaintIn(text: string): string {
  try {
    const reply = JSON.parse(text);
    const complaint = own(reply, 'message') ?? own(reply, 'error');
    return typeof complaint === 'string' ? complaint : JSON.stringify(complaint ?? reply);
  } catch {
    return text;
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

/** Whether a call may have worked all the same, and may work on another try. */
const isUncertain = ({ status = 500 }: CallFailure) => status < 300 || status >= 500;

/** Repeats an attempt after a rate limit, and after an uncertain failure if it may. Make one for each connection. */
export function retrierFor(limits: CallLimits): <T>(attempt: () => Promise<T>, mayHappenTwice: boolean) => Promise<T> {
  const mayWait = patienceFor(limits);
  return (attempt, mayHappenTwice) =>
    pRetry(attempt, {
      retries: limits.retries,
      minTimeout: limits.firstWaitMs,
      async onFailedAttempt(error) {
        if (!(error instanceof FailedTry)) throw error;
        const { status, waitMs = 0 } = error.failure;
        const mayPass = error.failure.mayPass || status === 429 || (mayHappenTwice && isUncertain(error.failure));
        if (!mayPass || !mayWait(waitMs, error.attemptNumber - 1)) throw error;
        await sleep(waitMs);
      },
    });
}

/** Repeats a write only after a look at whether it has worked, since a call can work and lose its reply. */
export function singleWriterFor(limits: CallLimits, failureIn: (error: unknown) => CallFailure) {
  return <T>(write: () => Promise<T>, hasWorked: () => Promise<boolean>): Promise<T | undefined> =>
    pRetry(async (attempt) => (attempt > 1 && (await hasWorked().catch(abort)) ? undefined : write()), {
      retries: limits.retries,
      minTimeout: limits.firstWaitMs,
      shouldRetry: (error) => isUncertain(failureIn(error)),
    });
}

/** The look has had its own retries. */
function abort(error: Error): never {
  throw new AbortError(error);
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
