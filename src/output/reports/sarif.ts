import { digest } from '../../core/base/json.js';
import { printable } from '../../core/base/text.js';
import type { Plan } from '../../core/plan/plan.js';
import { type Result, resultsOf } from './results.js';
import { toJson } from './style.js';

/** GitHub refuses a SARIF run with more results. */
const MAX_RESULTS = 25_000;
const LEVELS: Record<Result['outcome'], string> = {
  held: 'error',
  'not evaluated': 'warning',
  finding: 'warning',
  change: 'warning',
  'the sync also changes': 'warning',
  waiting: 'note',
  excepted: 'note',
};

/** In a SARIF message, brackets make links and braces make placeholders. */
function messageText(text: string): { text: string } {
  return {
    text: printable(text.replaceAll('\n', ' '))
      .replace(/[\\[\]]/g, '\\$&')
      .replace(/[{}]/g, '$&$&'),
  };
}

export interface SarifResult {
  readonly ruleId: string;
  readonly level: string;
  readonly cluster: string;
  readonly subject: string;
  readonly message: string;
  readonly file?: string;
  readonly line?: number;
  /** What tells it from the rule's other results about the same subject. */
  readonly outcome: string;
}

export interface SarifRun {
  readonly rules: readonly { readonly id: string; readonly text: string }[];
  readonly results: readonly SarifResult[];
  readonly notes: readonly string[];
  readonly hasFailed: boolean;
}

export function planAsSarif({ clusters, policies, failed }: Plan, version: string): string {
  const results = clusters.flatMap((cluster) =>
    resultsOf(cluster).map(({ policy, outcome, subject, message }) => {
      const { file, line } = policies.find(({ name }) => name === policy) ?? {};
      const about = { ruleId: policy, cluster: cluster.name, subject, file, line };
      return { ...about, level: LEVELS[outcome], outcome, message: `${outcome}: ${message}` };
    }),
  );
  const rules = policies.map(({ name }) => ({ id: name, text: `trueup policy ${name}` }));
  const notes = failed.map((name) => `Cluster ${name} could not be planned.`);
  return toSarif({ rules, results, notes, hasFailed: failed.length > 0 }, version);
}

export function toSarif(run: SarifRun, version: string): string {
  const results = run.results.slice(0, MAX_RESULTS).map((result) => {
    const { ruleId, level, cluster, subject, message, outcome, file = 'trueup.yaml', line = 1 } = result;
    return {
      ruleId,
      level,
      message: messageText(`${cluster}: ${subject}: ${message}`),
      locations: [
        {
          physicalLocation: {
            artifactLocation: { uri: file.split('/').map(encodeURIComponent).join('/') },
            region: { startLine: line },
          },
          logicalLocations: [{ fullyQualifiedName: `${cluster}/${subject}`, kind: 'resource' }],
        },
      ],
      // All results of a rule point at one line, so they need a fingerprint to differ. The key is our own, because
      // GitHub warns if `primaryLocationLineHash` is not what it computes.
      partialFingerprints: { 'trueup/v1': digest([cluster, ruleId, outcome, subject], 16) },
    };
  });
  const leftOut = run.results.length - results.length;
  const notes = [...run.notes, ...(leftOut > 0 ? [`${leftOut} more results were left out.`] : [])];
  const rules = run.rules.map(({ id, text }) => ({ id, shortDescription: { text } }));
  const invocation = {
    executionSuccessful: !run.hasFailed,
    toolExecutionNotifications: notes.map((note) => ({ message: messageText(note) })),
  };
  return toJson({
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'trueup', version, rules } }, invocations: [invocation], results }],
  });
}
