import { groupBy } from '../../core/base/collections.js';
import { printable } from '../../core/base/text.js';
import type { ClusterPlan, Plan } from '../../core/plan/plan.js';
import { type Result, resultsOf } from './results.js';

type Status = 'failure' | 'error' | 'skipped';

interface TestCase {
  readonly policy: string;
  readonly name: string;
  readonly status?: Status;
  readonly message?: string;
}

// A policy that could not run is an error and not a skip, since nothing shows that the cluster complies.
const STATUSES: Record<Result['outcome'], Status> = {
  change: 'failure',
  'the sync also changes': 'failure',
  held: 'failure',
  finding: 'failure',
  'not evaluated': 'error',
  waiting: 'skipped',
  excepted: 'skipped',
};

const FAILED: TestCase = {
  policy: 'trueup',
  name: 'plan',
  status: 'error',
  message: 'The cluster could not be planned.',
};

function xml(text: string): string {
  return printable(text.replaceAll('\n', ' '))
    .replace(/[\p{Surrogate}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function planAsJunit(plan: Plan): string {
  const suites = [
    ...plan.clusters.map((cluster) => suite(cluster.name, casesOf(cluster, plan), plan)),
    ...plan.failed.map((name) => suite(name, [FAILED], plan)),
  ];
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="trueup">\n${suites.join('')}</testsuites>\n`;
}

/** GitLab shows only one of several cases with the same name, so those are joined. */
function casesOf(cluster: ClusterPlan, { policies }: Plan): TestCase[] {
  const results = resultsOf(cluster);
  const groups = groupBy(results, ({ policy, subject, outcome }) => `${policy} ${subject} ${outcome}`);
  const quiet = policies.filter(({ name }) => !results.some(({ policy }) => policy === name));
  return [
    ...[...groups.values()].map((group) => {
      const [{ policy, subject, outcome }] = group;
      return {
        policy,
        name: `${subject} (${outcome})`,
        status: STATUSES[outcome],
        message: group.map(({ message }) => message).join(' '),
      };
    }),
    ...quiet.map(({ name }) => ({ policy: name, name: 'nothing to correct' })),
  ];
}

function suite(cluster: string, cases: readonly TestCase[], { policies }: Plan): string {
  const total = (status: Status) => cases.filter((testCase) => testCase.status === status).length;
  const lines = cases.map(({ policy, name, status, message = '' }) => {
    const file = policies.find((candidate) => candidate.name === policy)?.file;
    const opening = `    <testcase classname="${xml(`${cluster}.${policy}`)}" name="${xml(name)}"${file ? ` file="${xml(file)}"` : ''}`;
    return status
      ? `${opening}><${status} message="${xml(message)}">${xml(message)}</${status}></testcase>\n`
      : `${opening}/>\n`;
  });
  const totals = `tests="${cases.length}" failures="${total('failure')}" errors="${total('error')}" skipped="${total('skipped')}"`;
  return `  <testsuite name="${xml(cluster)}" ${totals}>\n${lines.join('')}  </testsuite>\n`;
}
