import type { Command } from 'commander';
import type { ClusterPlan, Plan } from '../../core/plan/plan.js';
import { planAsJunit } from '../../output/reports/junit.js';
import { planAsMarkdown } from '../../output/reports/markdown.js';
import { planAsSarif } from '../../output/reports/sarif.js';
import { toJson } from '../../output/reports/style.js';
import { planAsText } from '../../output/reports/text.js';
import { planAsTitle } from '../../output/reports/title.js';
import type { RunOptions } from '../project/options.js';
import {
  formatOption,
  repeated,
  someOf,
  withBaseFlag,
  withExamples,
  withProjectFlags,
  withScopeFlags,
} from './flags.js';
import { type Terminal, VERSION } from './terminal.js';

const FORMATS = {
  text: (plan: Plan, { style }: Terminal) => planAsText(plan, style),
  markdown: planAsMarkdown,
  title: planAsTitle,
  json: toJson,
  sarif: (plan: Plan) => planAsSarif(plan, VERSION),
  junit: planAsJunit,
};

const CHECKS = {
  changes: ({ changes, waiting }: ClusterPlan) =>
    changes.length + waiting.filter(({ waitsFor }) => waitsFor !== 'another-run').length,
  held: ({ held }: ClusterPlan) => held.length,
  findings: ({ findings }: ClusterPlan) => findings.length,
  'not-evaluated': ({ notEvaluated }: ClusterPlan) => notEvaluated.length,
};
const CHECK_NAMES = Object.keys(CHECKS) as (keyof typeof CHECKS)[];

interface PlanFlags extends RunOptions {
  readonly format: keyof typeof FORMATS;
  readonly failOn?: typeof CHECK_NAMES;
}

export function addPlan(program: Command, terminal: Terminal): void {
  const command = withScopeFlags(withBaseFlag(withProjectFlags(program.command('plan'))))
    .description('show what would change, and write nothing')
    .option('--undo <policy>', 'show what trueup undo would do; repeatable', repeated)
    .option('--allow-downgrade', 'with --undo: let a database go back to an older version')
    .addOption(formatOption(...Object.keys(FORMATS)))
    .option('--fail-on <what>', `exit 1 if there are any: ${CHECK_NAMES.join(', ')}`, someOf(CHECK_NAMES))
    .action(async ({ format, failOn = [], ...flags }: PlanFlags) => {
      const { plan: makePlan } = await import('../project/runs/plan-project.js');
      const { plan, problems } = await makePlan(terminal.options(flags));
      terminal.warn(plan.warnings);
      terminal.print(FORMATS[format](plan, terminal));
      if (plan.clusters.some((cluster) => failOn.some((check) => CHECKS[check](cluster) > 0))) terminal.failCheck();
      terminal.fail(problems);
    });
  withExamples(command, [
    'trueup plan --live',
    'trueup plan --format markdown --base origin/main > plan.md',
    'kubectl get statefulsets,pods,pvc,pv -A -o json | trueup plan --state - --fail-on changes,held',
  ]);
}
