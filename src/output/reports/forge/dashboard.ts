import { sumOf } from '../../../core/base/collections.js';
import { someNames } from '../../../core/base/words.js';
import { idOf } from '../../../core/kube/identity.js';
import { policiesOf } from '../../../core/plan/change.js';
import type { Delay, Overview, ParcelStatus, ParcelView } from '../../../core/plan/overview.js';
import type { ClusterPlan, Plan, Wave } from '../../../core/plan/plan.js';
import { byPolicies } from '../../../core/plan/plan.js';
import { acrossClusters } from '../markdown-names.js';
import type { Block, Section } from '../markdown-page.js';
import { bullets, pageOf } from '../markdown-page.js';
import {
  failedSection,
  listSection,
  notEvaluatedSection,
  partlyEvaluatedSection,
  piecesBlocks,
  problemsSection,
  stagesSection,
  stepsSection,
  waveSection,
} from '../markdown-sections.js';
import { code, link, prose } from '../markdown-text.js';

const TITLE = 'trueup dashboard';
const ALL_IS_WELL = '**All is well.** No pull request is open, and nothing is held, waiting or left to do.';
const FOOT = '_Each run of `trueup propose` rewrites this issue, and closes it when there is nothing to tell._';
const MAX_COMPANIONS = 10;

/** Each status with its next step, in the order of the list. */
const ABOUT_PARCEL: Record<ParcelStatus, string> = {
  'half-merged': '**half merged**. Another of its pull requests is merged already, so merge this one too.',
  'taken-over':
    '**taken over**. A person has committed to it, so trueup leaves it alone until it is merged or its branch is deleted.',
  approved: '**approved**. Merge it.',
  open: 'review and merge it.',
  blocked: "**blocked**. Its branch still has a person's commits, so merge or delete that branch.",
  queued: '**queued**. `pullRequests.limit` leaves no room for it until another is merged or closed.',
  declined: '**declined**. Reopen it to bring it back, or add an exception to drop it for good.',
};

const ABOUT_DELAY: Record<Delay, string> = {
  approved: 'Its pull request is approved and takes nothing new, so this comes in the next one.',
  depends: 'It can be delivered only after another pull request is merged.',
  'no-forge':
    'Its file is in a checkout that has no remote on this forge. Run trueup synth, and commit the edit there.',
};

const ABOUT_MERGED = {
  undone: 'It was applied, and someone has undone it. Find out why before you merge it again.',
  refused:
    'The object has changed since the review, so the guard refuses its manifest. It needs the pull request with a new one.',
  pending: 'The state does not show it yet. If that lasts, look at the sync.',
};

/** The dashboard issue, with what needs a person first. Without `hasNews` there is nothing to tell. */
export function dashboardPage(overview: Overview): { title: string; body: string; hasNews: boolean } {
  const { plan } = overview;
  const [forPeople, underWay] = [sectionsForPeople(overview), sectionsUnderWay(overview)];
  const hasNews = [...forPeople, ...underWay].some(({ blocks }) => blocks.length > 0);
  const asides = [
    listSection(plan, 'Excepted', 'excepted'),
    partlyEvaluatedSection(plan),
    problemsSection('Warnings', plan.warnings),
  ];
  const body = pageOf(
    [hasNews ? headlineOf(forPeople) : ALL_IS_WELL],
    [...forPeople, ...underWay, ...asides.map((section) => ({ ...section, isFolded: true }))],
    [FOOT],
  );
  return { title: TITLE, body, hasNews };
}

/** The titles of the sections that need a person, each with its count. */
function headlineOf(forPeople: readonly Section[]): string {
  const counts = forPeople
    .filter(({ blocks }) => blocks.length > 0)
    .map(({ title, blocks }) => `${title.toLowerCase()} (${sumOf(blocks, ({ items }) => items)})`);
  return counts.length > 0 ? `**Needs a person:** ${counts.join(' · ')}` : '**Nothing needs a person right now.**';
}

function sectionsForPeople({ plan, parcels, delayed, unread }: Overview): Section[] {
  const steps = stepsSection(plan);
  const notRead = (name: string) =>
    `${code(name)} is planned from its last merged snapshot, if it has one. The job's log says why it could not be read.`;
  return [
    failedSection(plan),
    bullets('Clusters that were not read', unread.map(notRead)),
    waveSection(
      'Stuck rollouts',
      acrossClusters(plan, ({ wave }) => wave?.inFlight.filter(({ isStuck }) => isStuck) ?? []),
    ),
    {
      ...parcelsSection('Open pull requests', parcels, ['half-merged', 'taken-over', 'approved', 'open']),
      isVital: true,
    },
    parcelsSection('Closed or blocked', parcels, ['blocked', 'declined']),
    mergedSection('Merged but refused or undone', plan, ['undone', 'refused']),
    { ...steps, blocks: [...steps.blocks, ...delayBlocks(plan, delayed, ['no-forge'])] },
    listSection(plan, 'Held', 'held'),
    notEvaluatedSection(plan),
    listSection(plan, 'Findings', 'findings'),
  ];
}

function sectionsUnderWay({ plan, parcels, delayed }: Overview): Section[] {
  const waiting = listSection(plan, 'Waiting', 'waiting');
  return [
    stagesSection(plan),
    waveSection('Rolling out', acrossClusters(plan, rollingIn)),
    mergedSection('Merged but not synced yet', plan, ['pending']),
    { ...waiting, blocks: [...waiting.blocks, ...delayBlocks(plan, delayed, ['approved', 'depends'])] },
    parcelsSection('Queued', parcels, ['queued']),
  ];
}

/** A workload with a change has its place in the wave too, but is in a pull request or listed as merged. */
function rollingIn({ wave, changes }: ClusterPlan): Wave['inFlight'] {
  const changing = new Set(changes.map(({ object }) => idOf(object)));
  return wave?.inFlight.filter(({ object, isStuck }) => !isStuck && !changing.has(idOf(object))) ?? [];
}

function parcelsSection(title: string, parcels: readonly ParcelView[], statuses: readonly ParcelStatus[]): Section {
  return bullets(
    title,
    statuses.flatMap((status) => parcels.filter((parcel) => parcel.status === status).map(parcelLine)),
  );
}

function parcelLine({ title, branch, status, links: [first, ...others] }: ParcelView): string {
  const name = first ? link(title, first.url) : `${prose(title)} (${code(branch)})`;
  const companions = someNames(
    others.map(({ place, url }) => link(place, url)),
    MAX_COMPANIONS,
  );
  return `${name}: ${ABOUT_PARCEL[status]}${companions && ` It belongs with ${companions}.`}`;
}

function mergedSection(title: string, plan: Plan, statuses: readonly (keyof typeof ABOUT_MERGED)[]): Section {
  const changes = acrossClusters(plan, (cluster) => cluster.changes);
  const blocks = statuses.flatMap((status) => {
    const pieces = changes
      .filter((change) => change.status === status)
      .map(({ cluster, object, claim, fields }) => ({ cluster, object, claim, ...byPolicies(policiesOf(fields)) }));
    return piecesBlocks(pieces, () => ABOUT_MERGED[status]);
  });
  return { title, blocks };
}

function delayBlocks({ clusters }: Plan, delayed: Overview['delayed'], delays: readonly Delay[]): Block[] {
  const pieces = delayed
    .filter(({ delay }) => delays.includes(delay))
    .map((piece) => ({ ...piece, cluster: clusters.length > 1 ? piece.cluster : undefined }));
  return piecesBlocks(pieces, ({ delay }) => ABOUT_DELAY[delay]);
}
