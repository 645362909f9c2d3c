import { groupBy } from '../../core/base/collections.js';
import { printable } from '../../core/base/text.js';
import type { ClusterPlan, Plan } from '../../core/plan/plan.js';
import { type Result, resultsOf } from './results.js';

type Verdict = 'failure' | 'error' | 'skipped';

interface TestCase {
  readonly policy: string;
  readonly name: string;
  readonly verdict?: Verdict;
  readonly message?: string;
}

// Unknown is not compliant, so a policy that could not run is not merely skipped.
const VERDICTS: Record<Result['outcome'], Verdict> = {
  change: 'failure',
  held: 'failure',
  finding: 'failure',
  'not evaluated': 'error',
  waiting: 'skipped',
  excepted: 'skipped',
};

function xml(text: string): string {
  return printable(text.replaceAll('\n', ' '))
    .replace(/[\p{Surrogate}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function planAsJunit(plan: Plan): string {
  const suites = [
    ...plan.clusters.map((cluster) => suite(cluster.name, casesOf(cluster, plan), plan)),
    ...plan.failed.map((name) =>
      suite(
        name,
        [{ policy: 'trueup', name: 'plan', verdict: 'error', message: 'The cluster could not be planned.' }],
        plan,
      ),
    ),
  ];
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="trueup">\n${suites.join('')}</testsuites>\n`;
}

/** GitLab shows only one of several cases with the same name, so those are joined. */
function casesOf(cluster: ClusterPlan, { policies }: Plan): TestCase[] {
  const results = resultsOf(cluster);
  const groups = [
    ...groupBy(results, ({ policy, subject, outcome }) => `${policy} ${subject} ${outcome}`).values(),
  ] as [Result, ...Result[]][];
  const quiet = policies.filter(({ name }) => !results.some(({ policy }) => policy === name));
  return [
    ...groups.map((group) => {
      const [{ policy, subject, outcome }] = group;
      return {
        policy,
        name: `${subject} (${outcome})`,
        verdict: VERDICTS[outcome],
        message: group.map(({ message }) => message).join(' '),
      };
    }),
    ...quiet.map(({ name }) => ({ policy: name, name: 'nothing to correct' })),
  ];
}

function suite(cluster: string, cases: readonly TestCase[], { policies }: Plan): string {
  const total = (verdict: Verdict) => cases.filter((testCase) => testCase.verdict === verdict).length;
  const lines = cases.map(({ policy, name, verdict, message = '' }) => {
    const file = policies.find((candidate) => candidate.name === policy)?.file;
    const opening = `    <testcase classname="${xml(`${cluster}.${policy}`)}" name="${xml(name)}"${file ? ` file="${xml(file)}"` : ''}`;
    return verdict
      ? `${opening}><${verdict} message="${xml(message)}">${xml(message)}</${verdict}></testcase>\n`
      : `${opening}/>\n`;
  });
  const totals = `tests="${cases.length}" failures="${total('failure')}" errors="${total('error')}" skipped="${total('skipped')}"`;
  return `  <testsuite name="${xml(cluster)}" ${totals}>\n${lines.join('')}  </testsuite>\n`;
}
