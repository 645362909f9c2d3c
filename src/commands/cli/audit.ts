import type { Command } from 'commander';
import type { Audit, ClusterAudit } from '../../engine/audit/result.js';
import { blindSpotsOf } from '../../output/reports/audit/blind-spots.js';
import { auditAsHtml } from '../../output/reports/audit/html.js';
import { auditAsMarkdown } from '../../output/reports/audit/markdown.js';
import { auditAsSarif } from '../../output/reports/audit/sarif.js';
import { auditAsText } from '../../output/reports/audit/text.js';
import { toJson } from '../../output/reports/style.js';
import { AUDIT_HARMS, type AuditHarm } from '../../policy/define/check.js';
import type { AuditOptions } from '../project/runs/audit-project.js';
import { formatOption, repeated, someOf, withExamples, withStateFlags } from './flags.js';
import { type Terminal, VERSION } from './terminal.js';

const FORMATS = {
  text: (audit: Audit, { style }: Terminal) => auditAsText(audit, style),
  markdown: auditAsMarkdown,
  json: toJson,
  sarif: (audit: Audit) => auditAsSarif(audit, VERSION),
  html: auditAsHtml,
};

const CONDITIONS = [...AUDIT_HARMS, 'fixable', 'not-evaluated'] as const;
type Condition = (typeof CONDITIONS)[number];

interface AuditFlags extends AuditOptions {
  readonly format: keyof typeof FORMATS;
  readonly failOn?: readonly Condition[];
}

export function addAudit(program: Command, terminal: Terminal): void {
  const command = program
    .command('audit')
    .description('show what can lose data, go down or block maintenance; it needs no policy');
  withStateFlags(command)
    .option('-n, --namespace <name>', 'audit only this namespace; repeatable', repeated)
    .option('--system', "audit the system's namespaces too, such as kube-system")
    .option('--write', 'save the policies that fix the findings as policies/recommended.yaml')
    .addOption(formatOption(...Object.keys(FORMATS)))
    .option(
      '--fail-on <what>',
      `exit 1 on any of: ${CONDITIONS.join(', ')}; a harm includes those before it, and their checks that could not run`,
      someOf(CONDITIONS),
    )
    .action((flags: AuditFlags) => run(flags, terminal));
  withExamples(command, [
    'trueup audit',
    'trueup audit --live --write',
    'trueup audit --state export.json --format html > audit.html',
    'trueup audit --live --namespace shop --fail-on loses-data',
  ]);
}

async function run({ format, failOn = [], ...options }: AuditFlags, terminal: Terminal): Promise<void> {
  const { audit: auditProject } = await import('../project/runs/audit-project.js');
  const { audit, written, problems } = await auditProject(terminal.options(options));
  terminal.print(FORMATS[format](audit, terminal));
  const isFixable = audit.clusters.some((cluster) => meets(cluster, 'fixable'));
  if (written)
    terminal.note([
      `Wrote ${written}. Read it, and then see what it would change: trueup plan ${stateFlagsOf(options)}`,
    ]);
  else if (options.write && !isFixable) terminal.note(['Wrote nothing, since no new policy would fix a finding.']);
  else if (!options.write && isFixable && format === 'text')
    terminal.note(['trueup audit --write saves these policies.']);
  if (audit.clusters.some((cluster) => failOn.some((condition) => meets(cluster, condition)))) terminal.failCheck();
  terminal.fail(problems);
}

function stateFlagsOf({ state = [] }: AuditOptions): string {
  const quoted = (path: string) => (/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);
  return (
    [state]
      .flat()
      .map((path) => `--state ${quoted(path)}`)
      .join(' ') || '--live'
  );
}

function meets(cluster: ClusterAudit, condition: Condition): boolean {
  const [{ findings, recommended }, { skipped, unseen }] = [cluster, blindSpotsOf(cluster)];
  if (condition === 'fixable') return recommended.length > 0;
  if (condition === 'not-evaluated') return unseen.length > 0;
  const isAsBad = ({ harm }: { harm: AuditHarm }) => AUDIT_HARMS.indexOf(harm) <= AUDIT_HARMS.indexOf(condition);
  return findings.some(isAsBad) || skipped.some(isAsBad);
}
