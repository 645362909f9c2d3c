import type { Command } from 'commander';
import { count } from '../../core/base/words.js';
import type { Overview } from '../../core/plan/overview.js';
import { totalsOf } from '../../output/reports/wording.js';
import type { ProposeOptions } from '../pull-requests/propose.js';
import { withExamples, withJobFlags } from './flags.js';
import type { Terminal } from './terminal.js';

export function addPropose(program: Command, terminal: Terminal): void {
  const command = withJobFlags(program.command('propose'))
    .description('open, update and close the pull requests with the corrections, and the dashboard issue')
    .option('--dry-run', 'print what it would do, and change nothing')
    .option('--rebuilt', 'a cluster was rebuilt: take its state although the project knows another by its name')
    .action(async (flags: ProposeOptions) => {
      const { propose } = await import('../pull-requests/propose.js');
      const onStep = (line: string) => terminal.printLines([line]);
      const { overview, steps, problems } = await propose({ ...terminal.options(flags), onStep });
      if (overview) terminal.printLines([...(steps === 0 ? ['Nothing to do.'] : []), ...linesOf(overview)]);
      terminal.fail(problems);
    });
  withExamples(command, [
    'trueup propose                       in a scheduled CI job, with TRUEUP_TOKEN and TRUEUP_KUBECONFIG',
    'trueup propose --dry-run             see how the work would be split',
    'trueup propose --forge gitea=https://git.example.com',
  ]);
}

function linesOf({ plan, parcels, delayed }: Overview): string[] {
  return [
    '',
    `In all: ${totalsOf(plan.clusters).join(', ')}.`,
    ...parcels.map(({ branch, status, title, links }) =>
      [`  ${branch} (${status}): ${title}`, ...links.map(({ url }) => url)].join('  '),
    ),
    ...(delayed.length > 0 ? [`  ${count(delayed.length, 'change')} in no pull request yet`] : []),
  ];
}
