import type { Overview } from '../../../core/plan/overview.js';
import { bullets, pageOf } from '../markdown-page.js';
import { failedSection, listSection, notEvaluatedSection, stagesSection, stepsSection } from '../markdown-sections.js';
import { link, prose } from '../markdown-text.js';

/** The dashboard issue. Without `hasNews` there is nothing to tell. */
export function dashboardPage({ plan, parcels }: Overview): { title: string; body: string; hasNews: boolean } {
  const news = [
    failedSection(plan),
    stepsSection(plan),
    bullets(
      'Pull requests',
      parcels.map(({ title, status, links }) =>
        [`${prose(title)}: ${status}`, ...links.map(({ place, url }) => link(place, url))].join(', '),
      ),
    ),
    listSection(plan, 'Held', 'held'),
    notEvaluatedSection(plan),
    listSection(plan, 'Findings', 'findings'),
    stagesSection(plan),
    listSection(plan, 'Waiting', 'waiting'),
  ];
  const hasNews = news.some(({ blocks }) => blocks.length > 0);
  return { title: 'trueup dashboard', body: pageOf(hasNews ? [] : ['**All is well.**'], news), hasNews };
}
