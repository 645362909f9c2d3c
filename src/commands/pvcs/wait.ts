import { setTimeout as sleep } from 'node:timers/promises';
import { KubectlError } from '../../cluster/state/live/kubectl.js';
import type { State } from '../../cluster/state/state.js';
import { type ClaimChange, compareClaims } from './diff.js';
import { type ClaimStatus, claimStatus, type StatusOptions } from './status.js';

export interface WaitOptions extends StatusOptions {
  /** @default 300 */
  readonly timeoutSeconds?: number;
  /** @default 2 */
  readonly intervalSeconds?: number;
  /** Called after the first read, and after each that shows something new. */
  onChange?(status: ClaimStatus, changes: readonly ClaimChange[]): void;
  /** Called for an error of kubectl that may be temporary. The wait goes on. */
  onError?(error: KubectlError): void;
}

/**
 * Reads the cluster until the expected claims are bound, or the time is up: `isMet` tells which.
 * @throws InputError if the account lacks the rights, or no read succeeds
 */
export async function waitForClaims(read: () => Promise<State>, options: WaitOptions = {}): Promise<ClaimStatus> {
  const { timeoutSeconds = 300, intervalSeconds = 2, onChange, onError } = options;
  const deadline = Date.now() + timeoutSeconds * 1000;
  let last: ClaimStatus | undefined;
  for (;;) {
    try {
      const found = claimStatus(await read(), last ? { ...options, onWarning: undefined } : options);
      // Selecting nothing is no success: the StatefulSet may be still to come, or the selector may be wrong.
      const status = found.expected === 0 && options.expected === undefined ? { ...found, isMet: false } : found;
      const changes = last ? compareClaims(last.claims, status.claims) : [];
      if (!last || changes.length > 0 || last.expected !== status.expected) onChange?.(status, changes);
      last = status;
    } catch (error) {
      if (!(error instanceof KubectlError)) throw error;
      if (!last && (error.isForbidden || error.isUnauthorized || Date.now() >= deadline)) throw error;
      onError?.(error);
    }
    if (last && (last.isMet || Date.now() >= deadline)) return last;
    await sleep(Math.max(0, Math.min(intervalSeconds * 1000, deadline - Date.now())));
  }
}
