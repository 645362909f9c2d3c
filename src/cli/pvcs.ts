import { type Command, InvalidArgumentError } from 'commander';
import { collecting, InputError, type Problem } from '../base/problems.js';
import { selectorFault } from '../policy/match-schema.js';
import type { RunOptions } from '../project/options.js';
import { type ClaimChange, diffClaims, formatClaimChange } from '../pvcs/diff.js';
import { claimNeeds } from '../pvcs/select-claims.js';
import type { ClaimStatus } from '../pvcs/status.js';
import { claimStatus, formatClaimStatus } from '../pvcs/status.js';
import { toJson } from '../report/style.js';
import { formatOption, repeated, seconds, someOf, withExamples, withLiveFlags, withStateFlags } from './flags.js';
import type { Terminal } from './terminal.js';

const GATES = ['lost', 'deleted', 'pending', 'rebound'] as const;
type Gate = (typeof GATES)[number];

interface ClaimFlags extends RunOptions {
  readonly namespace?: string[];
  readonly selector?: string;
  readonly expected?: number;
  readonly format: 'text' | 'json';
  readonly failOn?: Gate[];
  readonly ignorePhase?: string[];
  readonly timeout?: number;
  readonly interval?: number;
}

const sources = () => import('../project/cluster-sources.js');

export function addPvcs(program: Command, terminal: Terminal): void {
  const pvcs = program.command('pvcs').description('count, compare and wait for PersistentVolumeClaims');
  const subcommand = (name: string, description: string) =>
    pvcs
      .command(name)
      .description(description)
      .option('-n, --namespace <name>', 'only this namespace; repeatable', repeated)
      .option('-l, --selector <selector>', 'only claims that have these labels, or whose StatefulSet has', selector)
      .addOption(formatOption('text', 'json'));
  const expected = [
    '--expected <count>',
    'how many claims there should be (default: what the StatefulSets imply)',
    wholeNumber,
  ] as const;
  const failOn = (gates: readonly Gate[]) =>
    ['--fail-on <what>', `exit 1 if any claim is: ${gates.join(', ')}`, someOf(gates)] as const;

  withStateFlags(subcommand('status', 'count claims by phase'))
    .option(...expected)
    .option(...failOn(['lost', 'deleted', 'pending']))
    .action((flags: ClaimFlags) => status(flags, terminal));
  withLiveFlags(subcommand('diff', 'list the claims that differ between two states'))
    .argument('<old>', 'an export, a snapshot folder, -, live or live:CONTEXT')
    .argument('[new]', 'the same; with --live or --context it may be left out')
    .option('--ignore-phase <phase>', 'hide claims that have come to this phase', someOf(['Pending', 'Bound', 'Lost']))
    .option(...failOn(GATES))
    .action((before: string, after: string | undefined, flags: ClaimFlags) => diff(before, after, flags, terminal));
  withLiveFlags(subcommand('wait', 'poll a live cluster until the expected claims are bound'))
    .option(...expected)
    .option('--timeout <time>', 'exit 1 after this long (default: 5m)', seconds)
    .option('--interval <time>', 'the pause between two reads (default: 2s)', seconds)
    .action((flags: ClaimFlags) => wait(flags, terminal));

  withExamples(pvcs, [
    'trueup pvcs status --live -n shop',
    'trueup pvcs diff snapshots/prod live --fail-on lost,deleted',
    'trueup pvcs wait -l tier=database --timeout 10m',
  ]);
}

function selector(value: string): string {
  const fault = selectorFault(value);
  if (fault) throw new InvalidArgumentError(`It ${fault}.`);
  return value;
}

function wholeNumber(value: string): number {
  if (!/^\d+$/.test(value)) throw new InvalidArgumentError('It takes a whole number.');
  return Number(value);
}

function selectionOf({ namespace, selector, expected }: ClaimFlags) {
  return { namespaces: namespace, labels: selector, expected };
}

async function status(flags: ClaimFlags, terminal: Terminal): Promise<void> {
  const problems: Problem[] = [];
  const clusters: (ClaimStatus & { name: string })[] = [];
  const members = await (await sources()).openClusters(terminal.options(flags));
  for (const { name, read } of members) {
    await collecting(problems, async () =>
      clusters.push({ name, ...claimStatus(await read(claimNeeds(selectionOf(flags))), selectionOf(flags)) }),
    );
  }
  if (flags.format === 'json') terminal.print(toJson({ clusters }));
  else
    terminal.printLines(
      clusters.flatMap((cluster) => statusLines(cluster, members.length > 1 ? `${cluster.name}: ` : '')),
    );

  const amounts = ({ lost, pending, missing, created, expected }: ClaimStatus) => ({
    lost,
    pending,
    deleted: Math.max(missing.length, expected - created),
    rebound: 0,
  });
  if (clusters.some((cluster) => flags.failOn?.some((gate) => amounts(cluster)[gate] > 0))) terminal.failCheck();
  terminal.fail(problems);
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

async function diff(before: string, after: string | undefined, flags: ClaimFlags, terminal: Terminal): Promise<void> {
  const { exportSource, isLive, liveSource } = await sources();
  const options = terminal.options(flags);
  if (after === undefined && !isLive(flags))
    throw new InputError({ where: 'pvcs diff', message: 'needs two states, or one and --live' });
  if (before === '-' && after === '-')
    throw new InputError({ where: 'pvcs diff', message: 'can read only one state from standard input' });
  const read = async (given: string) => {
    const live = /^live(?::(.+))?$/.exec(given);
    const source = live
      ? await liveSource(live[1] ?? flags.context?.[0], options)
      : exportSource(given, [given], options);
    return source.read(claimNeeds(selectionOf(flags)));
  };
  const changes = diffClaims(await read(before), await read(after ?? 'live'), {
    ...selectionOf(flags),
    ignorePhases: flags.ignorePhase,
  });
  if (flags.format === 'json') terminal.print(toJson({ changes }));
  else terminal.printLines(changes.length > 0 ? changes.map(formatClaimChange) : ['No claim has changed.']);
  if (changes.some((change) => flags.failOn?.some((gate) => trips(gate, change)))) terminal.failCheck();
}

/** A claim that was recreated has been deleted first. */
function trips(gate: Gate, { change, to }: ClaimChange): boolean {
  if (gate === 'deleted') return change === 'deleted' || change === 'recreated';
  return gate === change || gate === to?.phase.toLowerCase();
}

async function wait(flags: ClaimFlags, terminal: Terminal): Promise<void> {
  const { waitForClaims } = await import('../pvcs/wait.js');
  const [source, other] = await (await sources()).openClusters({
    ...terminal.options(flags),
    live: true,
    onProgress: undefined,
  });
  if (!source || other) throw new InputError({ where: '--context', message: 'pvcs wait watches one cluster' });
  await source.connect?.();

  const result = await waitForClaims(() => source.read(claimNeeds(selectionOf(flags))), {
    ...selectionOf(flags),
    timeoutSeconds: flags.timeout,
    intervalSeconds: flags.interval,
    onChange: (now, changes) => terminal.note([...changes.map(formatClaimChange), formatClaimStatus(now)]),
    onError: ({ problems }) => terminal.warn(problems),
  });
  if (flags.format === 'json') terminal.print(toJson(result));
  else terminal.printLines([...statusLines(result), ...(result.isMet ? [] : ['Timed out.'])]);
  if (!result.isMet) terminal.failCheck();
}
