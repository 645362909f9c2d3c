import { unique } from '../../core/base/collections.js';
import { listOf } from '../../core/base/words.js';
import type { Link } from '../../core/plan/overview.js';
import { pullRequestPage } from '../../output/reports/forge/pull-request.js';
import type { Page, PullRequest } from '../forges/forge.js';
import type { Project } from '../project/project.js';
import type { Clerk } from './clerk.js';
import type { Destination } from './destination.js';
import type { Destinations } from './destinations.js';
import { isSamePage, marked, markIn, withPeoplesWords } from './marks.js';
import type { PackedParcel } from './pack.js';

export interface Publisher {
  readonly project: Project;
  readonly destinations: Destinations;
  readonly clerk: Clerk;
}

/** Opens the pull requests that a pushed parcel lacks, and then gives each its reviewers, its text and its links to the others. */
export async function publish(
  parcel: PackedParcel,
  places: readonly Destination[],
  publisher: Publisher,
): Promise<Link[]> {
  const { clerk, destinations } = publisher;
  const { plan, audience, content } = parcel;
  const requests = new Map<Destination, PullRequest | undefined>(
    places.map((one) => [one, one.requests.get(parcel.branch)]),
  );
  const linksBesides = (own?: Destination) =>
    [...requests].flatMap(([destination, request]) =>
      request && destination !== own ? destination.linkTo(request) : [],
    );
  const pageFor = (own: Destination, asked: readonly string[]) => {
    const page = pullRequestPage({
      plan,
      audience,
      hasRecord: own === destinations.home,
      companions: linksBesides(own),
    });
    const companions = places.filter((one) => one !== own).map(({ parts }) => parts.name);
    return marked(page, 'pull request', { content, title: page.title, companions, asked });
  };

  for (const destination of places.filter((one) => !requests.get(one))) {
    const { forge, base, name } = destination.parts;
    const branch = destination.branchOf(parcel.branch);
    const open = () => forge.openPullRequest(branch, base, pageFor(destination, []));
    requests.set(destination, await clerk.does('open', `a pull request for ${branch} in ${name}`, open));
  }
  for (const [destination, request] of requests) {
    const page = pageFor(destination, await askOwners(parcel, destination, request, publisher));
    if (request && !isSamePage(request, withPeoplesWords(page, request)))
      await clerk.does('update', `the text of ${request.url}`, () => rewrite(destination, request, page));
  }
  return linksBesides();
}

/** Planning can take minutes, in which a person may have edited the pull request, or merged it. */
async function rewrite({ parts: { forge, base } }: Destination, { number }: PullRequest, page: Page): Promise<void> {
  const present = (await forge.openPullRequests(base)).find((one) => one.number === number);
  if (present) await forge.editPullRequest(number, withPeoplesWords(page, present));
}

/** Gives all who were asked so far. Each is asked once, so that one whom a person has removed is left in peace. */
async function askOwners(
  { delivered }: PackedParcel,
  destination: Destination,
  request: PullRequest | undefined,
  { clerk, destinations, project }: Publisher,
): Promise<readonly string[]> {
  const asked = (request && markIn(request, 'pull request')?.asked) ?? [];
  if (project.settings.pullRequests?.splitBy !== 'owner') return asked;
  const files = unique(delivered.map(({ subject }) => subject.file)).filter(
    (file) => destinations.of(file) === destination,
  );
  const owners = unique(files.flatMap(destinations.ownersOf)).filter((owner) => !asked.includes(owner));
  if (owners.length === 0) return asked;

  const ask = async () => request && destination.parts.forge.requestReviews(request.number, owners);
  const refused = await clerk.does('ask', `${listOf(owners)} to review ${request?.url ?? 'it'}`, ask);
  if (request && refused?.length) {
    const message = `the forge would not ask ${listOf(refused)} to review it; check that they can read the repository`;
    project.options.onWarning?.({ where: request.url, message });
  }
  return [...asked, ...owners];
}
