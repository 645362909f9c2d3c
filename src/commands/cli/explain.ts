import type { Command } from 'commander';
import { toJson } from '../../output/reports/style.js';
import { explanationAsText } from '../../output/reports/text.js';
import type { RunOptions } from '../project/options.js';
import { formatOption, withBaseFlag, withExamples, withProjectFlags } from './flags.js';
import type { Terminal } from './terminal.js';

export function addExplain(program: Command, terminal: Terminal): void {
  const command = withBaseFlag(withProjectFlags(program.command('explain')))
    .description("show each policy's verdict on one object, and why")
    .argument('<object>', 'KIND/NAMESPACE/NAME, or KIND/NAME')
    .addOption(formatOption('text', 'json'))
    .action(async (id: string, { format, ...flags }: RunOptions & { format: string }) => {
      const { explainObject } = await import('../project/runs/explain-object.js');
      const { plan, explanations, problems } = await explainObject(id, terminal.options(flags));
      terminal.warn(plan.warnings);
      terminal.print(
        format === 'json'
          ? toJson({ explanations })
          : explanations.map((one) => explanationAsText(one, terminal.style)).join('\n'),
      );
      terminal.fail(problems);
    });
  withExamples(command, ['trueup explain StatefulSet/shop/orders', 'trueup explain pv/pvc-0b1e2f --cluster prod']);
}
