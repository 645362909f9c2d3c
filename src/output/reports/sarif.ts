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

export function planAsSarif({ clusters, policies, failed }: Plan, version: string): string {
  const all = clusters.flatMap((cluster) => resultsOf(cluster).map((result) => ({ ...result, cluster: cluster.name })));
  const results = all.slice(0, MAX_RESULTS).map(({ cluster, policy, outcome, subject, message }) => {
    const { file = 'trueup.yaml', line = 1 } = policies.find(({ name }) => name === policy) ?? {};
    return {
      ruleId: policy,
      level: LEVELS[outcome],
      message: messageText(`${cluster}: ${subject}: ${outcome}: ${message}`),
      locations: [
        {
          physicalLocation: {
            artifactLocation: { uri: file.split('/').map(encodeURIComponent).join('/') },
            region: { startLine: line },
          },
          logicalLocations: [{ fullyQualifiedName: `${cluster}/${subject}`, kind: 'resource' }],
        },
      ],
      // All results of a policy point at one line, so they need a fingerprint to differ. The key is our own, because
      // GitHub warns if `primaryLocationLineHash` is not what it computes.
      partialFingerprints: { 'trueup/v1': digest([cluster, policy, outcome, subject], 16) },
    };
  });
  const notes = [
    ...failed.map((name) => `Cluster ${name} could not be planned.`),
    ...(all.length > results.length ? [`${all.length - results.length} more results were left out.`] : []),
  ];
  const rules = policies.map(({ name }) => ({ id: name, shortDescription: { text: `trueup policy ${name}` } }));
  const invocation = {
    executionSuccessful: failed.length === 0,
    toolExecutionNotifications: notes.map((note) => ({ message: messageText(note) })),
  };
  return toJson({
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'trueup', version, rules } }, invocations: [invocation], results }],
  });
}
