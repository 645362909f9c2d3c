import type { Command } from 'commander';
import type { ClusterPlan, Plan } from '../plan/plan.js';
import type { RunOptions } from '../project/options.js';
import { toJson } from '../report/style.js';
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
  text: async (plan: Plan, { style }: Terminal) => (await import('../report/text.js')).planAsText(plan, style),
  markdown: async (plan: Plan) => (await import('../report/markdown.js')).planAsMarkdown(plan),
  title: async (plan: Plan) => (await import('../report/title.js')).planAsTitle(plan),
  json: async (plan: Plan) => toJson(plan),
  sarif: async (plan: Plan) => (await import('../report/sarif.js')).planAsSarif(plan, VERSION),
  junit: async (plan: Plan) => (await import('../report/junit.js')).planAsJunit(plan),
};

const GATES = {
  changes: ({ changes, waiting }: ClusterPlan) =>
    changes.length + waiting.filter(({ waitsFor }) => waitsFor !== 'another-run').length,
  held: ({ held }: ClusterPlan) => held.length,
  findings: ({ findings }: ClusterPlan) => findings.length,
  'not-evaluated': ({ notEvaluated }: ClusterPlan) => notEvaluated.length,
};
const GATE_NAMES = Object.keys(GATES) as (keyof typeof GATES)[];

interface PlanFlags extends RunOptions {
  readonly format: keyof typeof FORMATS;
  readonly failOn?: typeof GATE_NAMES;
}

export function addPlan(program: Command, terminal: Terminal): void {
  const command = withScopeFlags(withBaseFlag(withProjectFlags(program.command('plan'))))
    .description('show what would change, and write nothing')
    .option('--undo <policy>', 'show what trueup undo would do; repeatable', repeated)
    .addOption(formatOption(...Object.keys(FORMATS)))
    .option('--fail-on <what>', `exit 1 if there are any: ${GATE_NAMES.join(', ')}`, someOf(GATE_NAMES))
    .action(async ({ format, failOn = [], ...flags }: PlanFlags) => {
      const { plan, problems } = await (await import('../project/plan-project.js')).plan(terminal.options(flags));
      terminal.warn(plan.warnings);
      terminal.print(await FORMATS[format](plan, terminal));
      if (plan.clusters.some((cluster) => failOn.some((gate) => GATES[gate](cluster) > 0))) terminal.failCheck();
      terminal.fail(problems);
    });
  withExamples(command, [
    'trueup plan --live',
    'trueup plan --format markdown --base origin/main > plan.md',
    'kubectl get statefulsets,pods,pvc,pv -A -o json | trueup plan --state - --fail-on changes,held',
  ]);
}
