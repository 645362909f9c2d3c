import { type Command, InvalidArgumentError } from 'commander';
import { rehearsalAsHtml } from '../../output/reports/rehearsal/html.js';
import { rehearsalAsJson } from '../../output/reports/rehearsal/json.js';
import { rehearsalAsMarkdown } from '../../output/reports/rehearsal/markdown.js';
import { rehearsalAsText } from '../../output/reports/rehearsal/text.js';
import type { ClusterRehearsal, PodOutcome, Rehearsal, Scenario } from '../../rehearsal/result.js';
import type { RehearseOptions } from '../project/runs/rehearse-project.js';
import { formatOption, nonEmpty, repeated, someOf, withExamples, withProjectFlags } from './flags.js';
import type { Terminal } from './terminal.js';

const FORMATS = {
  text: (rehearsal: Rehearsal, { style }: Terminal) => rehearsalAsText(rehearsal, style),
  markdown: rehearsalAsMarkdown,
  json: rehearsalAsJson,
  html: rehearsalAsHtml,
};

const hasPod = (wanted: PodOutcome) => (cluster: ClusterRehearsal) =>
  cluster.pods.some(({ outcome }) => outcome === wanted);
const isIncomplete = ({ isComplete }: ClusterRehearsal) => !isComplete;

const CHECKS = {
  unsafe: ({ verdict }: ClusterRehearsal) => verdict === 'unsafe',
  disruptive: ({ verdict }: ClusterRehearsal) => verdict !== 'safe',
  blocked: hasPod('blocked'),
  stranded: hasPod('stranded'),
  lost: hasPod('lost'),
  'loses-data': ({ workloads }: ClusterRehearsal) => workloads.some(({ harm }) => harm === 'loses-data'),
  'database-down': ({ workloads }: ClusterRehearsal) => workloads.some(({ isDatabase }) => isDatabase),
  'not-evaluated': isIncomplete,
};
const CHECK_NAMES = Object.keys(CHECKS) as (keyof typeof CHECKS)[];

interface RehearseFlags extends RehearseOptions, Pick<Scenario, 'selector' | 'zone' | 'surge'> {
  readonly format: keyof typeof FORMATS;
  readonly failOn?: typeof CHECK_NAMES;
}

export function addRehearse(program: Command, terminal: Terminal): void {
  const rehearse = program
    .command('rehearse')
    .description('show what a drain, a node upgrade or an outage would do, and write nothing');
  const add = (type: Scenario['type'], description: string) =>
    rehearse
      .command(type)
      .description(description)
      .argument('[nodes...]', 'the names of the nodes', repeated)
      .option('-l, --selector <labels>', 'the nodes with these labels, such as pool=old', once)
      .option('--zone <name>', 'the nodes of this zone', once)
      .action((nodes: string[], flags: RehearseFlags) => run(type, nodes, flags, terminal));

  withSharedFlags(add('drain', 'the nodes are cordoned and drained, and go for good'), [
    'trueup rehearse drain node-a node-b --live',
    'trueup rehearse drain --selector pool=old --live --fail-on unsafe',
  ]);
  const upgrade = add('upgrade', 'each node in turn is drained and replaced by one like it; all nodes by default');
  withSharedFlags(upgrade.option('--surge <count>', 'how many new nodes come before their turn (default: 1)', whole), [
    'trueup rehearse upgrade --live',
    'trueup rehearse upgrade --selector pool=databases --surge 0 --live',
    'trueup rehearse upgrade --live --corrected --format html > upgrade.html',
  ]);
  withSharedFlags(add('outage', 'the nodes are lost at once, and no budget helps'), [
    'trueup rehearse outage --zone eu-west-1a --live',
    'trueup rehearse outage node-a --state export.json',
  ]);
}

function withSharedFlags(command: Command, examples: readonly string[]): void {
  withProjectFlags(command)
    .option('--corrected', 'rehearse on the cluster as the policies would leave it')
    .addOption(formatOption(...Object.keys(FORMATS)))
    .option(
      '--fail-on <what>',
      `exit 1 on any of: ${CHECK_NAMES.join(', ')}; each includes not-evaluated, and disruptive includes unsafe`,
      someOf(CHECK_NAMES),
    );
  withExamples(command, examples);
}

async function run(type: Scenario['type'], names: readonly string[], flags: RehearseFlags, terminal: Terminal) {
  const { selector, zone, surge = type === 'upgrade' ? 1 : undefined, format, failOn = [], ...options } = flags;
  // `kubectl get nodes -o name` puts the kind first.
  const nodes = names.length > 0 ? names.map((name) => name.replace(/^node\//, '')) : undefined;
  const { rehearse } = await import('../project/runs/rehearse-project.js');
  const { rehearsal, problems } = await rehearse({ type, nodes, selector, zone, surge }, terminal.options(options));
  terminal.print(FORMATS[format](rehearsal, terminal));
  const fails = (cluster: ClusterRehearsal) => failOn.some((check) => isIncomplete(cluster) || CHECKS[check](cluster));
  if (rehearsal.clusters.some(fails)) terminal.failCheck();
  terminal.fail(problems);
}

function once(value: string, earlier: string | undefined): string {
  if (earlier !== undefined)
    throw new InvalidArgumentError("Give it once. For several values, write --selector 'KEY in (a,b)'.");
  return nonEmpty(value);
}

function whole(value: string): number {
  if (!/^\d{1,9}$/.test(value)) throw new InvalidArgumentError('It takes a whole number, such as 0 or 2.');
  return Number(value);
}
