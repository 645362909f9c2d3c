import { type Command, InvalidArgumentError, Option } from 'commander';
import { listOf } from '../../core/base/words.js';

const SECONDS_IN = { ms: 0.001, s: 1, m: 60, h: 3600 };
/** Node's timers overflow after about 24 days. */
const MAX_SECONDS = 2_000_000;

export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, nonEmpty(value)];
}

/** Refuses an empty value, which is what an unset variable in a CI job gives. */
export function nonEmpty(value: string): string {
  if (value === '') throw new InvalidArgumentError('It is empty.');
  return value;
}

/** For a flag that takes several words, repeated or with commas between them. */
export function someOf<Word extends string>(words: readonly Word[]) {
  return (value: string, earlier: readonly Word[] = []): Word[] => {
    const given = value
      .split(',')
      .map((word) => words.find((known) => known.toLowerCase() === word.trim().toLowerCase()));
    if (given.includes(undefined)) throw new InvalidArgumentError(`It takes ${listOf(words, 'or')}.`);
    return [...earlier, ...(given as Word[])];
  };
}

export function seconds(value: string): number {
  if (!/^\d+(\.\d+)?$|^(\d+(\.\d+)?(ms|s|m|h))+$/.test(value))
    throw new InvalidArgumentError('It takes a time such as 90s or 5m.');
  const parts = [...value.matchAll(/([\d.]+)(ms|s|m|h)?/g)];
  const total = parts.reduce((sum, [, amount, unit = 's']) => sum + Number(amount) * SECONDS_IN[unit as 's'], 0);
  if (total < 0.001 || total > MAX_SECONDS)
    throw new InvalidArgumentError('It must be over zero, and under three weeks.');
  return total;
}

export function formatOption(...formats: string[]): Option {
  return new Option('--format <format>', 'how to print the result').choices(formats).default('text');
}

const REQUEST_TIMEOUT = [
  '--request-timeout <time>',
  'how long one call of kubectl may take (default: 30s)',
  seconds,
] as const;
const BUILD_TIMEOUT = [
  '--build-timeout <time>',
  'how long one call of helm or kustomize may take (default: 120s)',
  seconds,
] as const;

/** For the commands of the CI jobs. */
export function withJobFlags(command: Command): Command {
  return command
    .option(
      '--forge <name[=url]>',
      "github, gitlab, gitea or forgejo, and its address (default: the CI job's or the remote's)",
      nonEmpty,
    )
    .option(...REQUEST_TIMEOUT)
    .option(...BUILD_TIMEOUT);
}

export function withLiveFlags(command: Command): Command {
  return command
    .option('--live', "read the cluster of kubectl's current context")
    .option('--context <name>', 'read the cluster of this context; repeat it for a fleet', repeated)
    .option('--kubeconfig <file>', 'read the live cluster with this kubeconfig', nonEmpty)
    .option(...REQUEST_TIMEOUT)
    .option('--cluster <name>', 'pick one cluster, or name the one that is read', nonEmpty);
}

export function withStateFlags(command: Command): Command {
  return withLiveFlags(
    command.option('--state <path>', 'read an export: a file, a folder, or - for standard input; repeatable', repeated),
  );
}

export function withOutFlag(command: Command): Command {
  return command
    .option('--out <folder>', 'where the output is (default: manifests)', nonEmpty)
    .option(...BUILD_TIMEOUT);
}

export function withProjectFlags(command: Command): Command {
  return withOutFlag(
    withStateFlags(command)
      .option('--policies <path>', 'a file or folder of policies; repeatable (default: policies)', repeated)
      .option('--rebuilt', 'the cluster was rebuilt: take its state although the project knows another by its name'),
  );
}

export function withBaseFlag(command: Command): Command {
  return command.option(
    '--base <ref>',
    'also read the record at this Git ref, so that a revert loses no field',
    nonEmpty,
  );
}

export function withGitAddFlag(command: Command): Command {
  return command.option('--git-add', "add the files that it writes to Git's index, and no others");
}

export function withScopeFlags(command: Command): Command {
  return command
    .option('--no-restarts', 'leave what would restart pods for another run')
    .option('--only <policy>', 'deliver only this policy; repeatable', repeated)
    .option('--stage <name>', 'correct only the objects of this stage; repeatable', repeated);
}

export function withExamples(command: Command, examples: readonly string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}
