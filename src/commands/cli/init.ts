import { type Command, Option } from 'commander';
import { CONTROLLER_TRAITS } from '../../core/kube/controllers.js';
import { CI_SYSTEMS } from '../project/init/ci-systems.js';
import type { InitOptions } from '../project/init/init.js';
import { withExamples } from './flags.js';
import type { Terminal } from './terminal.js';

export function addInit(program: Command, terminal: Terminal): void {
  const controllers = CONTROLLER_TRAITS.map(({ name }) => name);
  const command = program
    .command('init')
    .description('write a working project, with a CI job; it overwrites nothing')
    .addOption(
      new Option(
        '--ci <system>',
        `the CI system; gitea is also for Forgejo (default: what the Git remote shows, or ${CI_SYSTEMS[0]})`,
      ).choices(CI_SYSTEMS),
    )
    .addOption(
      new Option(
        '--controller <name>',
        `what applies the output (default: what the repository's files show, or ${controllers[0]})`,
      ).choices(controllers),
    )
    .action(async (flags: Omit<InitOptions, 'directory'>) => {
      const { init } = await import('../project/init/init.js');
      const { written, extended, kept, steps } = init({ ...flags, directory: terminal.io.directory });
      terminal.printLines([
        ...written.map((file) => `wrote ${file}`),
        ...extended.map((file) => `added to ${file}`),
        ...kept.map((file) => `kept  ${file}, which was there`),
        '',
        'Next:',
        ...steps.map((step) => `  ${step}`),
        '  Correct the sample cluster:  npx --no trueup synth',
        '  Test the policy:             npm install --save-dev vitest@4 && npx vitest run',
        '  Audit your own cluster:      npx --no trueup audit --live --write',
        '  Read your own cluster:       npx --no trueup snapshot, and delete snapshots/sample and manifests/sample',
        '  See every command:           npx --no trueup help',
      ]);
    });
  withExamples(command, ['trueup init', 'trueup init --ci gitlab --controller flux']);
}
