import { collectingEach, InputError, type Problem } from '../../core/base/problems.js';
import { exportProvider, isLive, liveProvider, openClusters } from '../project/clusters/providers.js';
import type { RunOptions } from '../project/options.js';
import { type ClaimChange, diffClaims, formatClaimChange } from '../pvcs/diff.js';
import { claimNeeds } from '../pvcs/select-claims.js';
import { type ClaimStatus, claimStatus, formatClaimStatus } from '../pvcs/status.js';
import { waitForClaims } from '../pvcs/wait.js';
import type { Terminal } from './terminal.js';

export type Check = 'lost' | 'deleted' | 'pending' | 'rebound';

export interface ClaimFlags extends RunOptions {
  readonly namespace?: string[];
  readonly selector?: string;
  readonly expected?: number;
  readonly format: 'text' | 'json';
  readonly failOn?: Check[];
  readonly ignorePhase?: string[];
  readonly timeout?: number;
  readonly interval?: number;
}

function selectionOf({ namespace, selector, expected }: ClaimFlags, terminal: Terminal) {
  return {
    namespaces: namespace,
    labels: selector,
    expected,
    onWarning: (warning: Problem) => terminal.warn([warning]),
  };
}

export async function status(flags: ClaimFlags, terminal: Terminal): Promise<void> {
  const selection = selectionOf(flags, terminal);
  const problems: Problem[] = [];

  const members = await openClusters(terminal.options(flags));
  const clusters = await collectingEach(problems, members, async ({ name, read }) => ({
    name,
    ...claimStatus(await read(claimNeeds(selection)), selection),
  }));
  const lines = clusters.flatMap((cluster) => statusLines(cluster, members.length > 1 ? `${cluster.name}: ` : ''));
  terminal.printAs(flags.format, { clusters }, lines);
  if (clusters.some((cluster) => flags.failOn?.some((check) => statusFails(check, cluster)))) terminal.failCheck();
  terminal.fail(problems);
}

function statusFails(check: Check, { claims, missing, created, expected }: ClaimStatus): boolean {
  const phase = check === 'deleted' ? 'terminating' : check;
  return (
    claims.some((claim) => claim.phase.toLowerCase() === phase) ||
    (check === 'deleted' && (missing.length > 0 || created < expected))
  );
}

function statusLines(status: ClaimStatus, prefix = ''): string[] {
  return [
    prefix + formatClaimStatus(status),
    ...status.claims
      .filter(({ phase }) => phase !== 'Bound')
      .map(({ namespace, name, phase }) => `  ${namespace}/${name}  ${phase}`),
    ...status.missing.map((key) => `  ${key}  does not exist`),
  ];
}

export async function diff(
  before: string,
  after: string | undefined,
  flags: ClaimFlags,
  terminal: Terminal,
): Promise<void> {
  const [options, selection] = [terminal.options(flags), selectionOf(flags, terminal)];
  const refuse = (message: string) => new InputError({ where: 'pvcs diff', message });
  if (after === undefined && !isLive(flags)) throw refuse('needs two states, or one and --live');
  if (before === '-' && after === '-') throw refuse('can read only one state from standard input');
  const read = async (given: string) => {
    const asLive = /^live(?::(.+))?$/.exec(given);
    const provider = asLive
      ? await liveProvider(asLive[1] ?? flags.context?.[0], options)
      : exportProvider(given, [given], options);
    return provider.read(claimNeeds(selection));
  };
  const changes = diffClaims(await read(before), await read(after ?? 'live'), {
    ...selection,
    ignorePhases: flags.ignorePhase,
  });
  terminal.printAs(
    flags.format,
    { changes },
    changes.length > 0 ? changes.map(formatClaimChange) : ['No claim has changed.'],
  );
  if (changes.some((change) => flags.failOn?.some((check) => changeFails(check, change)))) terminal.failCheck();
}

/**
 * `deleted` includes a recreated claim, which was deleted first, and a Terminating one, which only waits for its pod.
 */
function changeFails(check: Check, { change, to }: ClaimChange): boolean {
  if (check === 'deleted') return change === 'deleted' || change === 'recreated' || to?.phase === 'Terminating';
  return check === change || check === to?.phase.toLowerCase();
}

export async function wait(flags: ClaimFlags, terminal: Terminal): Promise<void> {
  const selection = selectionOf(flags, terminal);
  const [provider, other] = await openClusters({ ...terminal.options(flags), live: true, onProgress: undefined });
  if (!provider || other) throw new InputError({ where: '--context', message: 'pvcs wait watches one cluster' });
  await provider.connect?.();

  const result = await waitForClaims(() => provider.read(claimNeeds(selection)), {
    ...selection,
    timeoutSeconds: flags.timeout,
    intervalSeconds: flags.interval,
    onChange: (now, changes) => terminal.note([...changes.map(formatClaimChange), formatClaimStatus(now)]),
    onError: ({ problems }) => terminal.warn(problems),
  });
  terminal.printAs(flags.format, result, [...statusLines(result), ...(result.isMet ? [] : ['Timed out.'])]);
  if (!result.isMet) terminal.failCheck();
}
