import type { Forge, PullRequest } from './forge.js';

/** The whole body of a pull request that lost a race. No person has closed it. */
export const TWIN = 'Another run of trueup opened a pull request for this branch at the same time.';

/**
 * Gives the oldest of one branch's open pull requests, and closes the others. Some forges look for an open one before
 * they take their time to make the new one, so two calls at once can both succeed.
 */
export async function closeTwins(forge: Forge, [oldest, ...twins]: PullRequest[]): Promise<PullRequest | undefined> {
  for (const { number, title } of twins) await forge.editPullRequest(number, { title, body: TWIN }, 'closed');
  return oldest;
}

/** Whether the newest comment or issue has this text. A forge may trim it. */
export function endsWithBody(items: readonly { readonly body: string }[], body: string): boolean {
  return items.at(-1)?.body.trim() === body.trim();
}
