import type { Command } from 'commander';
import type { RunOptions } from '../project/options.js';
import { withBaseFlag, withExamples, withProjectFlags } from './flags.js';
import { runSynth } from './synth.js';
import type { Terminal } from './terminal.js';

export function addUndo(program: Command, terminal: Terminal): void {
  const command = withBaseFlag(withProjectFlags(program.command('undo')))
    .description("write back what a deleted policy's fields were before")
    .argument('<policy...>', 'the name that the policy had')
    .option('--allow-downgrade', 'let a database go back to an older version, in later waves too')
    .action((undo: string[], flags: RunOptions) => runSynth({ ...flags, undo }, terminal));
  withExamples(command, [
    'trueup plan --undo agent-version    see what it would do',
    'trueup undo agent-version           write the first wave; trueup synth writes the others',
  ]);
}
