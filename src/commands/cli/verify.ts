import type { Command } from 'commander';
import { count } from '../../core/base/words.js';
import type { RunOptions } from '../project/options.js';
import type { Verification } from '../project/runs/verify-output.js';
import { formatOption, withExamples, withLiveFlags, withOutFlag } from './flags.js';
import type { Terminal } from './terminal.js';

export function addVerify(program: Command, terminal: Terminal): void {
  const command = withOutFlag(withLiveFlags(program.command('verify')))
    .description('prove the output with a server-side dry run against the live cluster')
    .addOption(formatOption('text', 'json'))
    .action(async ({ format, ...flags }: RunOptions & { format: string }) => {
      const { verifyOutput } = await import('../project/runs/verify-output.js');
      const { verifications, problems } = await verifyOutput(terminal.options(flags));
      terminal.printAs(format, { clusters: verifications }, verifications.flatMap(linesOf));
      if (verifications.some(({ failures }) => failures.length > 0)) terminal.failCheck();
      terminal.fail(problems);
    });
  withExamples(command, ['trueup verify', 'trueup verify --context prod-admin --cluster prod']);
}

function linesOf({ cluster, manifests, patches, edits, skipped, failures }: Verification): string[] {
  const faults = [
    failures.length > 0 && count(failures.length, 'failure'),
    skipped.length > 0 && `${skipped.length} not proved`,
  ].filter(Boolean);
  const verdict = faults.join(', ') || 'only the planned fields would change';
  return [
    `${cluster}: ${count(manifests, 'manifest')}, ${count(edits, 'edited object')} and ${count(patches, 'patched object')}; ${verdict}.`,
    ...failures.map(({ subject, message }) => `  ${subject}: ${message}`),
    ...skipped.map(({ subject, message }) => `  Not proved: ${subject}: ${message}`),
  ];
}
