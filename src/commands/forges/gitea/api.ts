import { isObject, own } from '../../../core/base/json.js';
import { CALL_LIMITS, forgeFailure, waitAskedBy } from '../failures.js';
import type { ForgeAddress } from '../forge.js';
import { complaintIn, FailedTry, fetchAt, retrierFor, unexpectedReply } from '../transport.js';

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

/** The server caps it, by default at 50, so a short page need not be the last. */
const PAGE_SIZE = '100';

/** Gitea's REST API, with its paging and a bounded retry. */
export class GiteaApi {
  readonly #address: ForgeAddress;
  readonly #token: string;
  readonly #fetch: ReturnType<typeof fetchAt>;
  readonly #retried = retrierFor(CALL_LIMITS);

  constructor(address: ForgeAddress, token: string) {
    this.#address = address;
    this.#token = token;
    this.#fetch = fetchAt(address.api, CALL_LIMITS);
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
    let tries = 0;
    const attempt = async () => (tries++ > 0 && (await call.hasWorked?.()) ? undefined : this.#try(call, isExpected));
    try {
      return await this.#retried(attempt, true);
    } catch (error) {
      if (!(error instanceof FailedTry)) throw error;
      const about = { address: this.#address, token: this.#token, action: call.action, right: rightFor(call) };
      throw forgeFailure({ ...error.failure, ...about });
    }
  }

  async #try(
    { method, path, query, body, tolerates }: GiteaCall,
    isExpected: (value: unknown) => boolean,
  ): Promise<Reply | undefined> {
    const response = await this.#fetch(`${this.#address.api}/${path}${query ? `?${new URLSearchParams(query)}` : ''}`, {
      method,
      headers: {
        authorization: `token ${this.#token}`,
        accept: 'application/json',
        'content-type': 'application/json',
      },
      body: body && JSON.stringify(body),
    });
    const { status, ok, headers } = response;
    if (status === 204) return undefined;
    if (ok) {
      const value = await response.json();
      if (!isExpected(value)) throw unexpectedReply();
      return { value, total: Number(headers.get('x-total-count') ?? Infinity) };
    }
    const detail = complaintIn(await response.text());
    if (tolerates?.(status, detail)) return undefined;
    // Gitea refuses the later of two edits that overlap.
    throw new FailedTry({
      status,
      detail,
      waitMs: waitAskedBy(headers.get('retry-after')),
      mayPass: detail.includes('already changed'),
    });
  }
}

function rightFor({ scope, method }: GiteaCall): string {
  if (scope === 'user') return 'the scope read:user';
  const unit = scope === 'issue' ? 'issues and pull requests' : 'pull requests';
  return `the scope ${method ? 'write' : 'read'}:${scope}, and an account with access to the repository's ${unit}`;
}

const isListOfObjects = (value: unknown) => Array.isArray(value) && value.every(isObject);
