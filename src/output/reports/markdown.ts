import type { Plan } from '../../core/plan/plan.js';
import { pageOf } from './markdown-page.js';
import {
  clustersOf,
  effectSections,
  failedSection,
  listSection,
  notEvaluatedSection,
  partlyEvaluatedSection,
  problemsSection,
  stagesSection,
  stepsSection,
  waveSection,
} from './markdown-sections.js';
import { pendingNote, totalsOf } from './wording.js';

/** The whole plan on one page: totals and risks first, and within a forge's limit however large the fleet. */
export function planAsMarkdown(plan: Plan): string {
  const pending = pendingNote(plan.clusters.flatMap(({ changes }) => changes));
  return pageOf(
    [
      `## trueup plan for ${clustersOf(plan)}`,
      `**${totalsOf(plan.clusters).join(' · ')}**`,
      ...(pending ? [pending] : []),
    ],
    [
      failedSection(plan),
      ...effectSections(plan),
      stepsSection(plan),
      stagesSection(plan),
      notEvaluatedSection(plan),
      listSection(plan, 'Held', 'held'),
      listSection(plan, 'Waiting', 'waiting'),
      waveSection(plan, 'In the wave'),
      listSection(plan, 'Excepted', 'excepted'),
      listSection(plan, 'Findings', 'findings'),
      partlyEvaluatedSection(plan),
      problemsSection('Warnings', plan.warnings),
    ],
  );
}
