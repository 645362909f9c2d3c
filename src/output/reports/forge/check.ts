import type { Problem } from '../../../core/base/problems.js';
import { formatProblem } from '../../../core/base/problems.js';
import { count } from '../../../core/base/words.js';
import type { CheckView } from '../../../core/plan/overview.js';
import type { ClusterPlan } from '../../../core/plan/plan.js';
import { detailSections } from '../markdown-changes.js';
import { changesClusters, effectSections, summaryOf } from '../markdown-effects.js';
import { clustersOf } from '../markdown-names.js';
import { fitting, PAGE_BYTES, pageOf } from '../markdown-page.js';
import {
  failedSection,
  listSection,
  notEvaluatedSection,
  problemsSection,
  stepsSection,
} from '../markdown-sections.js';
import type { Style } from '../style.js';
import { indented } from '../style.js';
import { planAsText } from '../text.js';

/** For the comment on a pull request, and the job's summary. */
export function checkAsMarkdown(view: CheckView): string {
  const { plan, failures, notes } = view;
  const hasEffect = changesClusters(plan);
  const verdict = `${failures.length > 0 ? '⚠️ ' : ''}**${verdictOf(view)}**${remarkOf(view)}`;
  return pageOf(
    [verdict],
    [
      { ...problemsSection('Why it fails', failures), isVital: true },
      failedSection(plan),
      {
        title: 'If it is merged',
        blocks: hasEffect ? summaryOf(plan, ` in ${clustersOf(plan)}`).map((text) => ({ text, items: 1 })) : [],
        isVital: true,
      },
      ...(hasEffect ? [...effectSections(plan), ...detailSections(plan)] : []),
      stepsSection(plan),
      listSection(plan, 'Left to a later pull request', 'waiting'),
      listSection(plan, 'Held', 'held'),
      notEvaluatedSection(plan),
      listSection(plan, 'Findings', 'findings'),
      { ...problemsSection(count(notes.length, 'note'), notes), isFolded: true },
    ],
  );
}

/** For the job's log. */
export function checkAsText(view: CheckView, style: Style): string {
  const { plan, failures, notes } = view;
  const listed = (title: string, problems: readonly Problem[], paint: Style['plain']) =>
    problems.length > 0
      ? ['', style.bold(title), ...problems.flatMap((problem) => indented(formatProblem(problem), '  ', paint))]
      : [];
  const told = planAsText({ ...plan, clusters: plan.clusters.filter(hasEntries), rollouts: [] }, style).trimEnd();
  const lines = [
    `${(failures.length > 0 ? style.red : style.green)(verdictOf(view))}${remarkOf(view)}`,
    ...listed('Why it fails', failures, style.plain),
    ...listed('Notes', notes, style.dim),
    ...(told ? ['', ...told.split('\n')] : []),
  ];
  const blocks = lines.map((text) => ({ text, items: 1 }));
  const { shown, omitted } = fitting(blocks, PAGE_BYTES);
  return `${[...shown, ...(omitted > 0 ? [`Left out for length: ${count(omitted, 'line')}.`] : [])].join('\n')}\n`;
}

function verdictOf({ failures }: CheckView): string {
  return `trueup check ${failures.length > 0 ? 'failed' : 'passed'}.`;
}

/** After a failure the plan may be empty only because it could not be made. */
function remarkOf({ plan, failures }: CheckView): string {
  if (failures.length > 0 || plan.failed.length > 0 || changesClusters(plan)) return '';
  const isLater = plan.clusters.some(({ waiting }) => waiting.length > 0);
  return ` This pull request has no corrections${isLater ? ', but some will follow it' : ''}.`;
}

function hasEntries(cluster: ClusterPlan): boolean {
  const lists = [
    'changes',
    'syncChanges',
    'withdrawn',
    'steps',
    'waiting',
    'held',
    'notEvaluated',
    'findings',
  ] as const;
  return lists.some((list) => cluster[list].length > 0);
}
