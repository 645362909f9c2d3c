import { unique } from '../../../core/base/collections.js';
import { asList } from '../transport.js';
import { type GitLabClient, isRefusedWith } from './client.js';

/** A larger group is no team, and each member would get a to-do item. */
const LARGEST_GROUP = 20;

/** Adds owners to the reviewers of a merge request. Gives those of whom no one is a reviewer afterwards. */
export async function addReviewers(client: GitLabClient, path: string, number: number, owners: readonly string[]) {
  const people = new Map<string, number[]>();
  for (const owner of owners) people.set(owner, await peopleOf(client, owner));

  // The list replaces the one before, so it is read as late as can be.
  const request = await client.MergeRequests.show(path, number);
  const before = idsOf(request.reviewers);
  const reviewerIds = unique([...before, ...[...people.values()].flat().filter((id) => id !== request.author.id)]);
  // In silence, GitLab drops whoever may not see the project, and its free tier all but the first.
  const after =
    reviewerIds.length > before.length
      ? idsOf((await client.MergeRequests.edit(path, number, { reviewerIds })).reviewers)
      : before;
  return owners.filter((owner) => !people.get(owner)?.some((id) => after.includes(id)));
}

const idsOf = (users: readonly { id: number }[] | null | undefined) => users?.map(({ id }) => id) ?? [];

/** A reviewer has to be a user, so a group stands for its direct members. A role or an e-mail address gives no one. */
async function peopleOf(client: GitLabClient, owner: string): Promise<number[]> {
  const name = /^@([^@]+)$/.exec(owner)?.[1];
  if (!name) return [];
  const users = name.includes('/') ? [] : asList(await client.Users.all({ username: name }));
  if (users.length > 0) return idsOf(users);
  try {
    const members = asList(await client.GroupMembers.all(name, { perPage: 100, maxPages: 1 }));
    return members.length > LARGEST_GROUP ? [] : idsOf(members.filter(({ state }) => state === 'active'));
  } catch (error) {
    if (isRefusedWith(error, 403, 404)) return [];
    throw error;
  }
}
