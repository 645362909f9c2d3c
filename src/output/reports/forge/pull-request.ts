import type { PullRequestView } from '../../../core/plan/overview.js';
import { detailSections } from '../markdown-changes.js';
import { changesClusters, effectSections, summaryOf } from '../markdown-effects.js';
import { clustersOf } from '../markdown-names.js';
import type { Section } from '../markdown-page.js';
import { bullets, pageOf } from '../markdown-page.js';
import { stagesSection, stepsSection } from '../markdown-sections.js';
import { code, link, titleText } from '../markdown-text.js';
import { planAsTitle } from '../title.js';

/** GitHub, GitLab and Gitea allow 255 characters in a title. */
const [MAX_DEEDS, MAX_AUDIENCE] = [150, 48];

const BEHAVIOUR =
  '_Once approved, this pull request takes nothing new. A commit of your own stops trueup from touching it. Closing it declines this content. Notes above or below this text stay._';

/** The title and body of a pull request, for a reviewer with two minutes. */
export function pullRequestPage(view: PullRequestView): { title: string; body: string } {
  const { plan, audience } = view;
  const place = `${plan.clusters.length > 0 ? ` in ${clustersOf(plan)}` : ''}${audience ? `, for ${code(audience)}` : ''}`;
  const body = pageOf(
    changesClusters(plan)
      ? summaryOf(plan, place)
      : ["**This changes nothing in a cluster**, only trueup's own files."],
    [
      ...effectSections(plan),
      companionsSection(view),
      stepsSection(plan),
      stagesSection(plan),
      ...detailSections(plan),
    ],
    [BEHAVIOUR],
  );
  return { title: pullRequestTitle(view), body };
}

export function pullRequestTitle({ plan, audience }: Pick<PullRequestView, 'plan' | 'audience'>): string {
  const deeds = titleText(planAsTitle(plan).trimEnd(), MAX_DEEDS);
  // Without its @, an owner's name mentions no one, and needs no invisible character in the commit that merges this.
  return audience ? `${deeds} (${titleText(audience.replace(/(?<!\S)@/g, ''), MAX_AUDIENCE)})` : deeds;
}

function companionsSection({ companions, hasRecord }: PullRequestView): Section {
  const links = companions.map(({ place, url }, i) => {
    const isFirst = i === 0 && !hasRecord;
    return `${link(place, url)}${isFirst ? ": **merge that one first**, since it has trueup's record." : ''}`;
  });
  const lead = hasRecord ? "**Merge this one first**, since it has trueup's record. Then merge:" : undefined;
  return { ...bullets('It belongs with', links), lead, isVital: true };
}
