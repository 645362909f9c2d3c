import { InputError } from '../../core/base/problems.js';
import type { ForgeAddress } from './forge.js';

/** How long one call to a forge may go on. */
export const CALL_LIMITS = {
  /** After the first try. */
  retries: 3,
  /** It doubles with each retry. */
  firstWaitMs: 500,
  /** A rate limit that lasts longer ends the run, and the next one carries on. */
  longestWaitMs: 60_000,
  /** For each try. */
  timeoutMs: 30_000,
} as const;

export interface FailedCall {
  readonly address: ForgeAddress;
  /** Only so that it can be taken out of the forge's own words. */
  readonly token: string;
  /** Completes "could not …", such as `list the pull requests`. */
  readonly action: string;
  /** What the token needs for it, in this forge's terms, such as `the scope write:issue`. */
  readonly right: string;
  /** Undefined if no reply came. A success means that the reply was empty, or not the JSON that was expected. */
  readonly status?: number;
  /** What the forge or the network said. */
  readonly detail?: string;
  /** For a forge that tells of a rate limit by another status than 429. */
  readonly isRateLimit?: boolean;
  /** How long the forge asks to wait. */
  readonly waitMs?: number;
  /** What to do, where the client knows better than the status tells. */
  readonly advice?: string;
}

const LONGEST_DETAIL = 200;
const CHECK_ADDRESS = 'pass --forge NAME=SERVER-URL if the address is wrong';

/** One wording for all forges. It has no `cause`, since a client's own error holds the request, and so the token. */
export function forgeFailure(call: FailedCall): InputError {
  const { address, action, status } = call;
  const said = [status && `HTTP ${status}`, shownDetail(call)].filter(Boolean).join(': ');
  return new InputError({
    where: `${address.server}/${address.path}`,
    message: `could not ${action}${said && ` (${said})`}. ${call.advice ?? adviceFor(call)}`,
  });
}

function adviceFor({ address, right, status, isRateLimit, waitMs }: FailedCall): string {
  if (status === undefined) return `${address.api} cannot be reached. Check the network, and ${CHECK_ADDRESS}.`;
  if (isRateLimit || status === 429)
    return `The token has reached its rate limit. Run again ${waitMs ? `in ${Math.ceil(waitMs / 60_000)} min` : 'later'}.`;
  if (status < 300)
    return `The reply was empty, or not the JSON of this API. Run again, and check that ${address.api} is the API and not a login page.`;
  if (status < 400) return `The call was redirected. Update the Git remote, or ${CHECK_ADDRESS}.`;
  if (status === 401) return 'The token is wrong or has expired. Make a new one.';
  if (status === 403) return `The token lacks a right: it needs ${right}.`;
  if (status === 404)
    return `It was not found, or the token may not see it. Check that the token has ${right}, and ${CHECK_ADDRESS}.`;
  return status < 500 ? 'The forge refused it.' : 'The server has failed. Run again later.';
}

/** One short line. A proxy's error page says no more than its status does. */
function shownDetail({ detail = '', token }: FailedCall): string {
  const line = (token ? detail.replaceAll(token, '***') : detail).replace(/[\s\p{Cc}]+/gu, ' ').trim();
  if (line.startsWith('<')) return '';
  return line.length > LONGEST_DETAIL ? `${line.slice(0, LONGEST_DETAIL)}…` : line;
}

/** A `Retry-After` header, which holds seconds or a date. */
export function waitAskedBy(retryAfter: string | null | undefined): number | undefined {
  if (!retryAfter) return undefined;
  const wait = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}
