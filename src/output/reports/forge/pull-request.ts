import type { PullRequestView } from '../../../core/plan/overview.js';
import { bullets, pageOf } from '../markdown-page.js';
import { clustersOf, effectSections, stagesSection, stepsSection } from '../markdown-sections.js';
import { link } from '../markdown-text.js';
import { planAsTitle } from '../title.js';
import { totalsOf } from '../wording.js';

const BEHAVIOUR =
  '_Once approved, this pull request takes nothing new. A commit of your own stops trueup from touching it. Closing it declines this content._';

/** The title and body of a pull request, for a reviewer with two minutes. */
export function pullRequestPage({ plan, companions }: PullRequestView): { title: string; body: string } {
  const others = bullets(
    'Merge with',
    companions.map(({ place, url }) => link(place, url)),
  );
  const body = pageOf(
    [`**${totalsOf(plan.clusters).join(' · ')}** in ${clustersOf(plan)}`],
    [others, ...effectSections(plan), stepsSection(plan), stagesSection(plan)],
    [BEHAVIOUR],
  );
  return { title: planAsTitle(plan).trimEnd(), body };
}
