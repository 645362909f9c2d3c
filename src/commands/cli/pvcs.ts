import { type Command, InvalidArgumentError } from 'commander';
import { selectorFault } from '../../policy/define/match-schema.js';
import { formatOption, seconds, someOf, withExamples, withLiveFlags, withStateFlags } from './flags.js';
import type { Check, ClaimFlags } from './pvcs-actions.js';
import type { Terminal } from './terminal.js';

const actions = () => import('./pvcs-actions.js');

export function addPvcs(program: Command, terminal: Terminal): void {
  const pvcs = program.command('pvcs').description('count, compare and wait for PersistentVolumeClaims');
  const subcommand = (name: string, description: string) =>
    pvcs
      .command(name)
      .description(description)
      .option('-n, --namespace <name>', 'only this namespace; repeatable', namespace)
      .option('-l, --selector <selector>', 'only claims that have these labels, or whose StatefulSet has', selector)
      .addOption(formatOption('text', 'json'));
  const expected = [
    '--expected <count>',
    'how many claims there should be (default: what the StatefulSets imply)',
    wholeNumber,
  ] as const;
  const failOn = (checks: readonly Check[]) =>
    ['--fail-on <what>', `exit 1 if any claim is: ${checks.join(', ')}`, someOf(checks)] as const;

  withStateFlags(subcommand('status', 'count claims by phase'))
    .option(...expected)
    .option(...failOn(['lost', 'deleted', 'pending']))
    .action(async (flags: ClaimFlags) => (await actions()).status(flags, terminal));
  withLiveFlags(subcommand('diff', 'list the claims that differ between two states'))
    .argument('<old>', 'an export, a snapshot folder, -, live or live:CONTEXT')
    .argument('[new]', 'the same; with --live or --context it may be left out')
    .option('--ignore-phase <phase>', 'hide claims that have come to this phase', someOf(['Pending', 'Bound', 'Lost']))
    .option(...failOn(['lost', 'deleted', 'pending', 'rebound']))
    .action(async (before: string, after: string | undefined, flags: ClaimFlags) =>
      (await actions()).diff(before, after, flags, terminal),
    );
  withLiveFlags(subcommand('wait', 'poll a live cluster until the expected claims are bound'))
    .option(...expected)
    .option('--timeout <time>', 'exit 1 after this long (default: 5m)', seconds)
    .option('--interval <time>', 'the pause between two reads (default: 2s)', seconds)
    .action(async (flags: ClaimFlags) => (await actions()).wait(flags, terminal));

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

function namespace(value: string, earlier: readonly string[] = []): string[] {
  if (!/^[a-z0-9-]+$/.test(value)) throw new InvalidArgumentError('It takes one name; repeat it for more.');
  return [...earlier, value];
}
