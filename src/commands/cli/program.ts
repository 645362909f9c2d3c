import { Command, CommanderError } from 'commander';
import { InputError, messageOf } from '../../core/base/problems.js';
import { printable } from '../../core/base/text.js';
import { addAudit } from './audit.js';
import { addCheck } from './check.js';
import { addExplain } from './explain.js';
import { withExamples } from './flags.js';
import { addInit } from './init.js';
import { addPlan } from './plan.js';
import { addPropose } from './propose.js';
import { addPvcs } from './pvcs.js';
import { addRehearse } from './rehearse.js';
import { addSnapshot } from './snapshot.js';
import { addSynth } from './synth.js';
import { EXIT, type Io, Terminal, VERSION } from './terminal.js';
import { addUndo } from './undo.js';
import { addVerify } from './verify.js';

export function createProgram(terminal: Terminal): Command {
  const { io } = terminal;
  const program = new Command('trueup')
    .description(
      "Checks a Kubernetes cluster's state against policies, and writes the corrections for Argo CD or Flux to apply.",
    )
    .version(VERSION)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => io.stdout.write(text),
      writeErr: (text) => io.stderr.write(text),
      outputError: (text, write) => write(text.split('\n').map(printable).join('\n')),
    });
  // Each command imports its work only when it runs, so that none loads the libraries of another.
  for (const add of [
    addAudit,
    addInit,
    addSnapshot,
    addPlan,
    addSynth,
    addUndo,
    addExplain,
    addVerify,
    addPropose,
    addCheck,
    addRehearse,
    addPvcs,
  ])
    add(program, terminal);
  return withExamples(program, [
    'trueup audit                    see what puts data and uptime at risk',
    'trueup init                     start a project',
    'trueup snapshot --cluster prod  save the state of the current context',
    'trueup plan                     see what the policies would change',
    'trueup synth                    write it to manifests/',
    'trueup rehearse upgrade --live  see what a node upgrade would do',
  ]).addHelpText('after', '\nExit codes: 0 done, 1 a check that was asked for failed, 2 bad input or an error.');
}

/** Runs one command line, and gives its exit code. */
export async function run(args: readonly string[], io: Io): Promise<number> {
  const terminal = new Terminal(io);
  try {
    await createProgram(terminal).parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.error;
    terminal.fail(error instanceof InputError ? error.problems : [{ where: 'trueup', message: messageOf(error) }]);
    if (io.env.TRUEUP_DEBUG) throw error;
  }
  terminal.clearProgress();
  return terminal.exitCode;
}
