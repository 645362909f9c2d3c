import { InputError } from '../../../core/base/problems.js';
import type {
  Comment,
  EndedPullRequest,
  Forge,
  ForgeAddress,
  Issue,
  Page,
  PullRequest,
  ReviewState,
} from '../forge.js';
import { closeTwins, TWIN } from '../twins.js';
import { GiteaApi, type GiteaCall } from './api.js';
import type { GiteaComment, GiteaIssue, GiteaPull, GiteaRef, GiteaReview, GiteaUser } from './replies.js';

const isNotFound = (status: number) => status === 404;

export class GiteaForge implements Forge {
  readonly #api: GiteaApi;
  readonly #address: ForgeAddress;
  readonly #owner: string;
  #account?: GiteaUser;

  constructor(address: ForgeAddress, token: string) {
    this.#api = new GiteaApi(address, token);
    this.#address = address;
    this.#owner = address.path.replace(/\/.*/, '');
  }

  async openPullRequests(base: string): Promise<PullRequest[]> {
    const pulls = await this.#api.list<GiteaPull>(this.#listOfPulls('open', base));
    return pulls.filter((pull) => isOwnBranchInto(base, pull)).map(pullRequestOf);
  }

  async lastEndedPullRequest(branch: string, base: string): Promise<EndedPullRequest | undefined> {
    const isWanted = (pull: GiteaPull) =>
      isOwnBranchInto(base, pull) && pull.head.label === branch && pull.body !== TWIN;
    let hasAny: boolean | undefined;
    // The list has the newest first, and no filter by branch.
    for await (const { items, isLast } of this.#api.pages<GiteaPull>(this.#listOfPulls('closed', base))) {
      const pull = items.find(isWanted);
      if (pull) return { ...pullRequestOf(pull), isMerged: pull.merged, head: await this.#lastCommitOf(pull) };
      hasAny ??= !isLast && (await this.#mayHaveHadPullRequest(branch, base));
      if (!hasAny) break;
    }
    return undefined;
  }

  async openPullRequest(branch: string, base: string, { title, body }: Page): Promise<PullRequest> {
    const action = `open a pull request for ${branch}`;
    const made = await this.#api.object<GiteaPull>({
      ...this.#onRepository(action, 'pulls'),
      method: 'POST',
      body: { head: branch, base, title, body },
      tolerates: (status) => status === 409,
    });
    const open = (await this.openPullRequests(base)).filter((one) => one.branch === branch);
    const pullRequest = (await closeTwins(this, open)) ?? (made && pullRequestOf(made));
    if (pullRequest) return pullRequest;
    const { server, path } = this.#address;
    throw new InputError({
      where: `${server}/${path}`,
      message: `could not ${action}: the forge says that it has one, and lists none. Run again.`,
    });
  }

  async editPullRequest(number: number, { title, body }: Page, state?: 'closed'): Promise<void> {
    await this.#api.object({
      ...this.#onRepository(`edit pull request #${number}`, `pulls/${number}`),
      method: 'PATCH',
      body: { title, body, state },
      tolerates: (status, detail) => status === 412 && detail.includes('already merged'),
    });
  }

  /** An approval of an earlier push stands until it is dismissed, since by default Gitea lets it merge. */
  async reviewStateOf(number: number): Promise<ReviewState> {
    const reviews = await this.#reviewsOf(number);
    if (reviews.some(({ state, official, dismissed }) => state === 'APPROVED' && official && !dismissed))
      return 'approved';
    return reviews.some(({ state }) => state !== 'REQUEST_REVIEW' && state !== 'PENDING') ? 'reviewed' : 'unreviewed';
  }

  async requestReviews(number: number, owners: readonly string[]): Promise<string[]> {
    if (owners.length === 0) return [];
    // Asking someone again would take the weight from their approval.
    const known = (await this.#reviewsOf(number)).flatMap(({ user }) => (user ? [user.login, user.email ?? ''] : []));
    const refused: string[] = [];
    // One name that Gitea does not know fails a whole call.
    for (const owner of owners) {
      const name = owner.replace(/^@/, '');
      if (!known.some((one) => isSameName(one, name)) && !(await this.#requestReview(number, name)))
        refused.push(owner);
    }
    return refused;
  }

  async ownComments(number: number): Promise<Comment[]> {
    const call = this.#onIssues(`list the comments on #${number}`, `/${number}/comments`);
    const comments = await this.#api.list<GiteaComment>(call);
    if (comments.length === 0) return [];
    this.#account ??= await this.#api.object({ action: "find the token's account", scope: 'user', path: 'user' });
    return comments.filter(({ user }) => user?.id === this.#account?.id).map(({ id, body }) => ({ id, body }));
  }

  async addComment(number: number, body: string): Promise<void> {
    await this.#api.object({
      ...this.#onIssues(`comment on #${number}`, `/${number}/comments`),
      method: 'POST',
      body: { body },
      hasWorked: async () => (await this.ownComments(number)).at(-1)?.body === body,
    });
  }

  async editComment(number: number, id: number, body: string): Promise<void> {
    const call = this.#onIssues(`edit a comment on #${number}`, `/comments/${id}`);
    await this.#api.object({ ...call, method: 'PATCH', body: { body } });
  }

  async removeComment(number: number, id: number): Promise<void> {
    const call = this.#onIssues(`remove a comment on #${number}`, `/comments/${id}`);
    await this.#api.object({ ...call, method: 'DELETE', tolerates: isNotFound });
  }

  async ownIssues(state: 'open' | 'closed'): Promise<Issue[]> {
    const call = this.#onIssues('list the issues', '');
    // Only the search of all the owner's repositories knows the token's account, and so saves a call to ask for its name.
    const query = { state, type: 'issues', created: 'true', owner: this.#owner };
    const { value } = await this.#api.pages<GiteaIssue>({ ...call, path: 'repos/issues/search', query }).next();
    const found: GiteaIssue[] = value.items;
    const issues =
      value.isLast || !found[0]
        ? found.filter(({ repository }) => isSameName(repository.full_name, this.#address.path))
        : await this.#api.list<GiteaIssue>({
            ...call,
            query: { state, type: 'issues', created_by: found[0].user.login },
          });
    return issues.map(issueOf).sort((a, b) => a.number - b.number);
  }

  async openIssue({ title, body }: Page): Promise<void> {
    await this.#api.object({
      ...this.#onIssues('open an issue', ''),
      method: 'POST',
      body: { title, body },
      hasWorked: async () => (await this.ownIssues('open')).some((issue) => issue.body === body),
    });
  }

  async editIssue(number: number, { title, body }: Page, state: 'open' | 'closed'): Promise<void> {
    const call = this.#onIssues(`edit issue #${number}`, `/${number}`);
    await this.#api.object({ ...call, method: 'PATCH', body: { title, body, state } });
  }

  /** One call that spares a walk through the repository's whole history. It cannot tell which pull request is newest. */
  async #mayHaveHadPullRequest(branch: string, base: string): Promise<boolean> {
    // A proxy may decode the slash, and Gitea would then find nothing.
    if (base.includes('/')) return true;
    const path = `pulls/${[base, ...branch.split('/')].map(encodeURIComponent).join('/')}`;
    const call = this.#onRepository(`find a pull request for ${branch}`, path);
    return (await this.#api.object({ ...call, tolerates: isNotFound })) !== undefined;
  }

  /** While the branch exists, some versions give the commit that it is at today, even for a closed pull request. */
  async #lastCommitOf({ number, head }: GiteaPull): Promise<string> {
    if (head.ref !== head.label) return head.sha;
    const name = `refs/pull/${number}/head`;
    const call = this.#onRepository(`find the last commit of #${number}`, `git/${name}`);
    const refs = await this.#api.items<GiteaRef>({ ...call, tolerates: isNotFound });
    return refs?.find(({ ref }) => ref === name)?.object.sha ?? head.sha;
  }

  #reviewsOf(number: number): Promise<GiteaReview[]> {
    return this.#api.list(this.#onRepository(`list the reviews of #${number}`, `pulls/${number}/reviews`));
  }

  /** `name` is a user, an email address or `organization/team`. Tells whether Gitea took it. */
  async #requestReview(number: number, name: string): Promise<boolean> {
    const [userOrOrganization = '', team] = name.split('/');
    if (team && !isSameName(userOrOrganization, this.#owner)) return false;
    const requested = await this.#api.items({
      ...this.#onRepository(`ask ${name} to review #${number}`, `pulls/${number}/requested_reviewers`),
      method: 'POST',
      body: team ? { team_reviewers: [team] } : { reviewers: [name] },
      tolerates: (status) => status === 404 || status === 422,
    });
    return requested !== undefined;
  }

  #listOfPulls(state: 'open' | 'closed', base: string): GiteaCall {
    return { ...this.#onRepository('list the pull requests', 'pulls'), query: { state, base_branch: base } };
  }

  #onRepository(action: string, path: string): GiteaCall {
    return { action, scope: 'repository', path: `repos/${this.#address.path}/${path}` };
  }

  #onIssues(action: string, rest: string): GiteaCall {
    return { ...this.#onRepository(action, `issues${rest}`), scope: 'issue' };
  }
}

const isSameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** Not every version has the filter `base_branch`. */
function isOwnBranchInto(baseBranch: string, { head, base }: GiteaPull): boolean {
  return base.label === baseBranch && head.repo_id === base.repo_id && head.label !== '';
}

function issueOf({ number, html_url, title, body }: GiteaIssue | GiteaPull): Issue {
  return { number, url: html_url, title, body };
}

function pullRequestOf(pull: GiteaPull): PullRequest {
  return { ...issueOf(pull), branch: pull.head.label };
}
