import { formatProblem } from '../../../core/base/problems.js';
import type { CheckView } from '../../../core/plan/overview.js';
import { pageOf } from '../markdown-page.js';
import { effectSections, problemsSection } from '../markdown-sections.js';
import { indented, type Style } from '../style.js';
import { planAsText } from '../text.js';

const verdictOf = ({ failures }: CheckView) => `trueup check ${failures.length > 0 ? 'failed' : 'passed'}.`;

/** For the comment on a pull request, and the job's summary. */
export function checkAsMarkdown(view: CheckView): string {
  return pageOf(
    [`**${verdictOf(view)}**`],
    [
      problemsSection('Why it fails', view.failures),
      ...effectSections(view.plan),
      problemsSection('Notes', view.notes),
    ],
  );
}

/** For the job's log. */
export function checkAsText(view: CheckView, style: Style): string {
  const problems = [...view.failures, ...view.notes].flatMap((problem) =>
    indented(formatProblem(problem), '  ', style.plain),
  );
  return [style.bold(verdictOf(view)), ...problems, planAsText(view.plan, style)].join('\n');
}
