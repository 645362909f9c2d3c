import type { Command } from 'commander';
import { groupBy } from '../../core/base/collections.js';
import { count, listOf } from '../../core/base/words.js';
import { idOf } from '../../core/kube/identity.js';
import { planAsText } from '../../output/reports/text.js';
import type { RunOptions } from '../project/options.js';
import type { SynthResult } from '../project/runs/synth.js';
import { withBaseFlag, withExamples, withGitAddFlag, withProjectFlags, withScopeFlags } from './flags.js';
import type { Terminal } from './terminal.js';

const MAX_LISTED = 50;

type SynthFlags = RunOptions & { readonly check?: boolean };

export function addSynth(program: Command, terminal: Terminal): void {
  const command = withGitAddFlag(withScopeFlags(withBaseFlag(withProjectFlags(program.command('synth')))))
    .description('write the corrections to manifests/')
    .option('--check', 'write nothing; exit 1 on stale output, a downgrade or, with --base, an overfull wave')
    .action((flags: SynthFlags) => runSynth(flags, terminal));
  withExamples(command, [
    'trueup synth                               every cluster under snapshots/',
    'trueup synth --live --cluster prod         the current context, as manifests/prod/',
    'trueup synth --no-restarts                 only what restarts nothing',
    'trueup synth --check --base origin/main    in CI, on a pull request',
  ]);
}

export async function runSynth(flags: SynthFlags, terminal: Terminal): Promise<void> {
  const { synth } = await import('../project/runs/synth.js');
  const { plan, files, downgrades, problems } = await synth(terminal.options(flags));
  terminal.warn(plan.warnings);
  if (!flags.check) terminal.print(`${planAsText(plan, terminal.style)}\n`);
  terminal.printLines(
    files.length === 0
      ? [`The output${plan.failed.length > 0 ? ' of the other clusters' : ''} is up to date.`]
      : flags.check
        ? staleLines(files, flags)
        : [summaryOf(files)],
  );
  terminal.printLines(plan.failed.map((name) => `Cluster ${name} has failed, and its output is as it was.`));
  if (flags.check) {
    const overfull = plan.clusters.filter(({ wave }) => wave?.isOverfull);
    terminal.printLines(overfull.flatMap(({ name, steps }) => steps.map((step) => `${name}: ${step}`)));
    terminal.printLines(downgrades.map(({ cluster, object, message }) => `${cluster}: ${idOf(object)}: ${message}`));
    if (files.length + overfull.length + downgrades.length > 0) terminal.failCheck();
  }
  terminal.fail(problems);
}

function summaryOf(files: SynthResult['files']): string {
  const amounts = [...groupBy(files, ({ change }) => change)].map(
    ([change, group]) => `${count(group.length, 'file')} ${change}`,
  );
  return `Written: ${listOf(amounts)}.`;
}

function staleLines(files: SynthResult['files'], { base, restarts, only = [], stage = [] }: RunOptions): string[] {
  const flags = [
    base && `--base ${base}`,
    restarts === false && '--no-restarts',
    ...only.map((name) => `--only ${name}`),
    ...stage.map((name) => `--stage ${name}`),
  ];
  return [
    `The output is stale. Run ${['trueup synth', ...flags].filter(Boolean).join(' ')} and commit the result:`,
    ...files.slice(0, MAX_LISTED).map(({ path, change }) => `  ${change.padEnd(7)} ${path}`),
    ...(files.length > MAX_LISTED ? [`  and ${files.length - MAX_LISTED} more`] : []),
  ];
}
