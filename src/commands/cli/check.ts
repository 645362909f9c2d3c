import type { Command } from 'commander';
import { checkAsText } from '../../output/reports/forge/check.js';
import type { JobOptions } from '../pull-requests/job.js';
import { nonEmpty, withExamples, withJobFlags } from './flags.js';
import type { Terminal } from './terminal.js';

export function addCheck(program: Command, terminal: Terminal): void {
  const command = withJobFlags(program.command('check'))
    .description("judge a pull request's own effect, and post it there")
    .option(
      '--base <ref>',
      "what it is to be merged into (default: the CI job's base, or the default branch)",
      nonEmpty,
    )
    .action(async (flags: JobOptions) => {
      const { check } = await import('../pull-requests/check/check.js');
      const result = await check(terminal.options(flags));
      terminal.print(checkAsText(result, terminal.style));
      if (result.failures.length > 0) terminal.failCheck();
      terminal.fail(result.errors);
    });
  withExamples(command, [
    'trueup check                      in CI, on a pull request',
    'trueup check --base origin/main   before you push',
  ]);
}
