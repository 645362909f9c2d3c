import type { Command } from 'commander';
import { count } from '../../core/base/words.js';
import type { RunOptions } from '../project/options.js';
import { withExamples, withGitAddFlag, withProjectFlags } from './flags.js';
import type { Terminal } from './terminal.js';

export function addSnapshot(program: Command, terminal: Terminal): void {
  const command = withGitAddFlag(withProjectFlags(program.command('snapshot')))
    .description('save what the policies need from a cluster to snapshots/, safe to commit')
    .action(async (flags: RunOptions) => {
      const { saveSnapshots } = await import('../project/runs/save-snapshots.js');
      const { saved, problems } = await saveSnapshots(terminal.options(flags));
      terminal.printLines(
        saved.map(
          ({ folder, objects, changedFiles }) =>
            `${folder}: ${count(objects, 'object')}, ${changedFiles > 0 ? `${count(changedFiles, 'file')} changed` : 'unchanged'}.`,
        ),
      );
      terminal.fail(problems);
    });
  withExamples(command, [
    'trueup snapshot --cluster prod                       the current context',
    'trueup snapshot --context staging --context prod     a fleet',
    'trueup snapshot --state export.json --cluster prod   make a raw export safe to commit',
  ]);
}
