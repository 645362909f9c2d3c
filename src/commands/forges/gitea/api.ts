import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import { isObject, own } from '../../../core/base/json.js';
import { messageOf } from '../../../core/base/problems.js';
import { CALL_LIMITS, type FailedCall, forgeFailure, waitAskedBy } from '../failures.js';
import type { ForgeAddress } from '../forge.js';

export interface GiteaCall {
  readonly action: string;
  /** The category of token scope that Gitea files this call under. */
  readonly scope: 'repository' | 'issue' | 'user';
  readonly method?: 'POST' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string>>;
  readonly body?: object;
  /** A refusal that is an answer, and no failure. */
  readonly tolerates?: (status: number, detail: string) => boolean;
  /** For a call that must not happen twice. It is asked before each retry, since a call can work and lose its reply. */
  readonly hasWorked?: () => Promise<boolean>;
}

interface Reply {
  readonly value: unknown;
  /** The length of the whole list. */
  readonly total: number;
}

type Failure = Pick<FailedCall, 'status' | 'detail' | 'waitMs'>;

class FailedTry extends Error {
  constructor(readonly failure: Failure) {
    super('A call to Gitea failed.');
  }
}

/** The server caps it, by default at 50, so a short page need not be the last. */
const PAGE_SIZE = '100';

/** Gitea's REST API, with its paging and a bounded retry. */
export class GiteaApi {
  readonly #address: ForgeAddress;
  readonly #token: string;

  constructor(address: ForgeAddress, token: string) {
    this.#address = address;
    this.#token = token.trim();
  }

  /** Undefined after a refusal that the call tolerates. */
  async object<T>(call: GiteaCall): Promise<T | undefined> {
    return (await this.#send(call, (value) => own(value, 'id') !== undefined))?.value as T | undefined;
  }

  /** A list that has no pages. Undefined after a refusal that the call tolerates. */
  async items<T>(call: GiteaCall): Promise<T[] | undefined> {
    return (await this.#send(call, isListOfObjects))?.value as T[] | undefined;
  }

  async list<T extends { id: number }>(call: GiteaCall): Promise<T[]> {
    const all: T[] = [];
    for await (const { items } of this.pages<T>(call)) all.push(...items);
    return all.sort((a, b) => a.id - b.id);
  }

  /** It counts the pages itself: the Link header has the server's public address, which need not be this one. */
  async *pages<T extends { id: number }>(call: GiteaCall): AsyncGenerator<{ items: T[]; isLast: boolean }> {
    const seen = new Set<number>();
    for (let page = 1, isLast = false; !isLast; page++) {
      const query = { ...call.query, limit: PAGE_SIZE, page: String(page) };
      const { value = [], total = 0 } = (await this.#send({ ...call, query }, isListOfObjects)) ?? {};
      // Some lists ignore the page, and an item that is added meanwhile moves the others.
      const items = (value as T[]).filter(({ id }) => !seen.has(id));
      for (const { id } of items) seen.add(id);
      isLast = items.length === 0 || seen.size >= total;
      yield { items, isLast };
    }
  }

  async #send(call: GiteaCall, isExpected: (value: unknown) => boolean): Promise<Reply | undefined> {
    const attempt = async (number: number) =>
      number > 1 && (await call.hasWorked?.()) ? undefined : this.#try(call, isExpected);
    try {
      return await pRetry(attempt, {
        retries: CALL_LIMITS.retries,
        minTimeout: CALL_LIMITS.firstWaitMs,
        async onFailedAttempt(error) {
          if (!(error instanceof FailedTry && mayPass(error.failure))) throw error;
          if (error.retriesLeft > 0) await sleep(error.failure.waitMs ?? 0);
        },
      });
    } catch (error) {
      if (!(error instanceof FailedTry)) throw error;
      const { action } = call;
      throw forgeFailure({
        ...error.failure,
        address: this.#address,
        token: this.#token,
        action,
        right: rightFor(call),
      });
    }
  }

  async #try(call: GiteaCall, isExpected: (value: unknown) => boolean): Promise<Reply | undefined> {
    const { status, ok, headers, text } = await this.#fetch(call).catch((error) => {
      throw new FailedTry({ detail: messageOf(error.cause ?? error) || error.cause?.code });
    });
    const value = jsonIn(text);
    if (call.method === 'DELETE' && status === 204) return undefined;
    if (ok && isExpected(value)) return { value, total: Number(headers.get('x-total-count') ?? Infinity) };
    const detail = ok ? '' : String(own(value, 'message') ?? text);
    if (call.tolerates?.(status, detail)) return undefined;
    throw new FailedTry({ status, detail, waitMs: waitAskedBy(headers.get('retry-after')) });
  }

  async #fetch({ method, path, query, body }: GiteaCall) {
    const response = await fetch(`${this.#address.api}/${path}${query ? `?${new URLSearchParams(query)}` : ''}`, {
      method,
      headers: {
        authorization: `token ${this.#token}`,
        accept: 'application/json',
        'content-type': 'application/json',
      },
      body: body && JSON.stringify(body),
      // A redirect may lead to another host, and turns a POST into a GET that seems to work.
      redirect: 'manual',
      signal: AbortSignal.timeout(CALL_LIMITS.timeoutMs),
    });
    const { status, ok, headers } = response;
    return { status, ok, headers, text: await response.text() };
  }
}

function mayPass({ status, detail = '', waitMs = 0 }: Failure): boolean {
  if (waitMs > CALL_LIMITS.longestWaitMs) return false;
  // Gitea refuses the later of two edits that overlap.
  return status === undefined || status < 300 || status === 429 || status >= 500 || /already changed/.test(detail);
}

function rightFor({ scope, method }: GiteaCall): string {
  if (scope === 'user') return 'the scope read:user';
  const unit = scope === 'issue' ? 'issues and pull requests' : 'pull requests';
  return `the scope ${method ? 'write' : 'read'}:${scope}, and an account with access to the repository's ${unit}`;
}

const isListOfObjects = (value: unknown) => Array.isArray(value) && value.every(isObject);

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
