import { InputError } from '../../../core/base/problems.js';
import { CALL_LIMITS, forgeFailure } from '../failures.js';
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
import { askedOnce, asList, type CallLimits, singleWriterFor, unexpectedReply } from '../transport.js';
import { closeTwins, endsWithBody, TWIN } from '../twins.js';
import { type GitLabClient, gitLabClient, gitLabFailureIn, isRefusedWith } from './client.js';
import { addReviewers } from './reviewers.js';
import { readBody, writtenBody } from './text.js';

const RIGHT = 'the scope api and the role Developer';

/** GitLab says no more than "403 Forbidden" to either. */
const ISSUES_MAY_BE_OFF = `Issues are turned off, or the token lacks a right. Turn them on under Settings > General > Visibility, and check that the token has ${RIGHT}.`;

const OLDEST_FIRST = { orderBy: 'created_at', sort: 'asc', perPage: 100 } as const;

interface IssueReply {
  readonly iid: number;
  readonly web_url: string;
  readonly title: string;
  readonly description: string | null;
}

function issueOf({ iid, web_url: url, title, description }: IssueReply): Issue {
  return { number: iid, url, title, body: readBody(description) };
}

function pullRequestOf(reply: IssueReply & { source_branch: string }): PullRequest {
  return { ...issueOf(reply), branch: reply.source_branch };
}

export class GitLabForge implements Forge {
  readonly #address: ForgeAddress;
  readonly #token: string;
  readonly #client: GitLabClient;
  readonly #path: string;
  readonly #writeOnce: ReturnType<typeof singleWriterFor>;

  constructor(address: ForgeAddress, token: string, limits: CallLimits = CALL_LIMITS) {
    this.#address = address;
    this.#token = token.trim();
    this.#client = gitLabClient(address, this.#token, limits);
    this.#path = address.path;
    this.#writeOnce = singleWriterFor(limits, gitLabFailureIn);
  }

  async #call<T>(action: string, call: () => Promise<T>, adviceIfForbidden?: string): Promise<T> {
    try {
      return await call();
    } catch (error) {
      if (error instanceof InputError) throw error;
      const failure = gitLabFailureIn(error);
      const isForbidden = failure.status === 403 && failure.detail !== 'insufficient_scope';
      const advice = isForbidden ? adviceIfForbidden : undefined;
      throw forgeFailure({ ...failure, address: this.#address, token: this.#token, action, right: RIGHT, advice });
    }
  }

  readonly #accountId = askedOnce(() =>
    this.#call('learn whose token this is', async () => {
      const { id } = await this.#client.Users.showCurrentUser();
      if (!id) throw unexpectedReply();
      return id;
    }),
  );

  async #mergeRequests(filter: { targetBranch: string; sourceBranch?: string; state?: 'opened' }) {
    const all = asList(await this.#client.MergeRequests.all({ projectId: this.#path, ...filter, ...OLDEST_FIRST }));
    return all.filter((request) => request.source_project_id === request.target_project_id);
  }

  openPullRequests(base: string): Promise<PullRequest[]> {
    return this.#call('list the merge requests', async () =>
      (await this.#mergeRequests({ targetBranch: base, state: 'opened' })).map(pullRequestOf),
    );
  }

  lastEndedPullRequest(branch: string, base: string): Promise<EndedPullRequest | undefined> {
    return this.#call(`list the merge requests from ${branch}`, async () => {
      const all = await this.#mergeRequests({ targetBranch: base, sourceBranch: branch });
      const last = all.findLast(
        ({ state, description }) => state === 'merged' || (state === 'closed' && description !== TWIN),
      );
      return last && { ...pullRequestOf(last), isMerged: last.state === 'merged', head: last.sha };
    });
  }

  openPullRequest(branch: string, base: string, { title, body }: Page): Promise<PullRequest> {
    return this.#call(`open a merge request from ${branch}`, async () => {
      const options = { description: writtenBody(body) };
      const listOpen = () => this.#mergeRequests({ targetBranch: base, sourceBranch: branch, state: 'opened' });
      const made = await this.#writeOnce(
        () => this.#client.MergeRequests.create(this.#path, branch, base, title, options),
        async () => (await listOpen()).length > 0,
      ).catch((error) => {
        // This means that the branch has one already.
        if (!isRefusedWith(error, 409)) throw error;
      });
      const open = await listOpen();
      // The list may come from a replica that is behind.
      const oldest = await closeTwins(this, (open.length === 0 && made ? [made] : open).map(pullRequestOf));
      if (!oldest) throw unexpectedReply();
      return oldest;
    });
  }

  async editPullRequest(number: number, { title, body }: Page, state?: 'closed'): Promise<void> {
    await this.#call(`edit merge request !${number}`, async () => {
      await this.#client.MergeRequests.edit(this.#path, number, {
        title,
        description: writtenBody(body),
        stateEvent: state && 'close',
      });
    });
  }

  reviewStateOf(number: number): Promise<ReviewState> {
    return this.#call(`read the reviews of merge request !${number}`, async () => {
      const { MergeRequestApprovals, MergeRequests } = this.#client;
      const approvals = await MergeRequestApprovals.showConfiguration(this.#path, { mergerequestIId: number });
      if (!approvals.approved_by) throw unexpectedReply();
      // The reply's `approved` is also true where no approval is required.
      if (approvals.approved_by.length > 0) return 'approved';
      const reviewers = asList(await MergeRequests.showReviewers(this.#path, number));
      if (reviewers.some(({ state }) => ['reviewed', 'requested_changes'].includes(state))) return 'reviewed';
      // Someone who was not asked has no state, but may have commented on the diff.
      return (await this.#notes(number)).some(({ type }) => type === 'DiffNote') ? 'reviewed' : 'unreviewed';
    });
  }

  async requestReviews(number: number, owners: readonly string[]): Promise<string[]> {
    if (owners.length === 0) return [];
    return this.#call(`ask for reviews of merge request !${number}`, () =>
      addReviewers(this.#client, this.#path, number, owners),
    );
  }

  /** Without GitLab's own notes, such as "added 1 commit", which have the name of whoever caused them. */
  async #notes(number: number) {
    const notes = asList(await this.#client.MergeRequestNotes.all(this.#path, number, OLDEST_FIRST));
    return notes.filter(({ system }) => !system);
  }

  ownComments(number: number): Promise<Comment[]> {
    return this.#call(`read the comments on !${number}`, async () => {
      const notes = await this.#notes(number);
      if (notes.length === 0) return [];
      const accountId = await this.#accountId();
      return notes
        .filter(({ author }) => author.id === accountId)
        .map(({ id, body }) => ({ id, body: readBody(body) }));
    });
  }

  async addComment(number: number, body: string): Promise<void> {
    await this.#call(`comment on !${number}`, () =>
      this.#writeOnce(
        () => this.#client.MergeRequestNotes.create(this.#path, number, writtenBody(body)),
        async () => endsWithBody(await this.ownComments(number), body),
      ),
    );
  }

  async editComment(number: number, id: number, body: string): Promise<void> {
    await this.#call(`edit a comment on !${number}`, () =>
      this.#client.MergeRequestNotes.edit(this.#path, number, id, { body: writtenBody(body) }),
    );
  }

  async removeComment(number: number, id: number): Promise<void> {
    await this.#call(`remove a comment on !${number}`, () =>
      this.#client.MergeRequestNotes.remove(this.#path, number, id).catch((error) => {
        if (!isRefusedWith(error, 404)) throw error;
      }),
    );
  }

  ownIssues(state: 'open' | 'closed'): Promise<Issue[]> {
    const filter = { scope: 'created_by_me', state: state === 'open' ? 'opened' : 'closed' } as const;
    const list = () => this.#client.Issues.all({ projectId: this.#path, ...filter, ...OLDEST_FIRST });
    return this.#call('list the issues', async () => asList(await list()).map(issueOf), ISSUES_MAY_BE_OFF);
  }

  async openIssue({ title, body }: Page): Promise<void> {
    const open = () => this.#client.Issues.create(this.#path, title, { description: writtenBody(body) });
    const hasWorked = async () => endsWithBody(await this.ownIssues('open'), body);
    await this.#call('open an issue', () => this.#writeOnce(open, hasWorked), ISSUES_MAY_BE_OFF);
  }

  async editIssue(number: number, { title, body }: Page, state: 'open' | 'closed'): Promise<void> {
    const fields = {
      title,
      description: writtenBody(body),
      stateEvent: state === 'open' ? 'reopen' : 'close',
    } as const;
    const edit = () => this.#client.Issues.edit(this.#path, number, fields);
    await this.#call(`edit issue #${number}`, edit, ISSUES_MAY_BE_OFF);
  }
}
