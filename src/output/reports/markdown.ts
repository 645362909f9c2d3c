import type { Plan } from '../../core/plan/plan.js';
import { detailSections } from './markdown-changes.js';
import { effectSections, summaryOf } from './markdown-effects.js';
import { acrossClusters, clustersOf } from './markdown-names.js';
import { pageOf } from './markdown-page.js';
import {
  failedSection,
  listSection,
  notEvaluatedSection,
  partlyEvaluatedSection,
  problemsSection,
  stagesSection,
  stepsSection,
  waveSection,
} from './markdown-sections.js';
import { pendingNote } from './wording.js';

/** The whole plan on one page: totals and risks first, and within a forge's limit however large the fleet. */
export function planAsMarkdown(plan: Plan): string {
  const pending = pendingNote(plan.clusters.flatMap(({ changes }) => changes));
  return pageOf(
    [`## trueup plan for ${clustersOf(plan)}`, ...summaryOf(plan), ...(pending ? [pending] : [])],
    [
      failedSection(plan),
      ...effectSections(plan),
      ...detailSections(plan),
      stepsSection(plan),
      stagesSection(plan),
      notEvaluatedSection(plan),
      listSection(plan, 'Held', 'held'),
      listSection(plan, 'Waiting', 'waiting'),
      waveSection(
        'In the wave',
        acrossClusters(plan, ({ wave }) => wave?.inFlight ?? []),
      ),
      listSection(plan, 'Excepted', 'excepted'),
      listSection(plan, 'Findings', 'findings'),
      partlyEvaluatedSection(plan),
      problemsSection('Warnings', plan.warnings),
    ],
  );
}
