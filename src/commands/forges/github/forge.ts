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
import { endsWithBody } from '../twins.js';
import { type GitHubClient, gitHubClient, gitHubFailureIn, statusOf } from './client.js';

const READ_PULL_REQUESTS = 'the permission "Pull requests: read" (for a classic token, the scope repo)';
const WRITE_PULL_REQUESTS = 'the permission "Pull requests: write" (for a classic token, the scope repo)';
const WRITE_ISSUES = 'the permission "Issues: write" (for a classic token, the scope repo)';

const ISSUES_ARE_OFF = "Issues are turned off. Turn them on in the repository's settings, under Features.";
const ACTIONS_MAY_NOT =
  'Allow GitHub Actions to create pull requests, under Settings > Actions > General, or set TRUEUP_TOKEN to another token.';

const OLDEST_FIRST = { sort: 'created', direction: 'asc', per_page: 100 } as const;
const ONE_TRY = { request: { retries: 0 } };

interface IssueReply {
  readonly number: number;
  readonly html_url: string;
  readonly title: string;
  readonly body?: string | null;
}

interface PullRequestReply extends IssueReply {
  /** `repo` is null once a fork has been deleted. */
  readonly head: { readonly ref: string; readonly repo: { readonly id: number | bigint } | null };
  readonly base: { readonly repo: { readonly id: number | bigint } };
}

const issueOf = ({ number, html_url: url, title, body }: IssueReply): Issue => ({
  number,
  url,
  title,
  body: body ?? '',
});
const pullRequestOf = (reply: PullRequestReply): PullRequest => ({ ...issueOf(reply), branch: reply.head.ref });
const isFromOwnBranch = ({ head, base }: PullRequestReply) => head.repo?.id === base.repo.id;

const itemsOf = <T>({ data }: { data: T[] }) => asList(data);

export class GitHubForge implements Forge {
  readonly #address: ForgeAddress;
  readonly #token: string;
  readonly #client: GitHubClient;
  readonly #writeOnce: ReturnType<typeof singleWriterFor>;
  readonly #repository: { readonly owner: string; readonly repo: string };

  constructor(address: ForgeAddress, token: string, limits: CallLimits = CALL_LIMITS) {
    const [owner = '', repo = ''] = address.path.split('/');
    this.#address = address;
    this.#token = token.trim();
    this.#client = gitHubClient(address, this.#token, limits);
    this.#writeOnce = singleWriterFor(limits, gitHubFailureIn);
    this.#repository = { owner, repo };
  }

  async #call<T>(action: string, right: string, call: () => Promise<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      if (error instanceof InputError) throw error;
      const failure = gitHubFailureIn(error);
      const isActionsBarred = /Actions is not permitted to create/.test(failure.detail ?? '');
      const areIssuesOff = failure.status === 410 && right === WRITE_ISSUES;
      const advice = isActionsBarred ? ACTIONS_MAY_NOT : areIssuesOff ? ISSUES_ARE_OFF : undefined;
      throw forgeFailure({ address: this.#address, token: this.#token, action, right, advice, ...failure });
    }
  }

  /** GET /user refuses the token of an app, and so that of Actions. GraphQL answers for every kind of token. */
  readonly #login = askedOnce(() =>
    this.#call('learn whose token this is', 'access to this repository', async () => {
      const reply = await this.#client.graphql<{ viewer?: { login: string } } | undefined>('{ viewer { login } }');
      if (!reply?.viewer?.login) throw unexpectedReply();
      return reply.viewer.login;
    }),
  );

  async #own<T extends { user: { login: string } | null }>(items: T[]): Promise<T[]> {
    if (items.length === 0) return [];
    const login = await this.#login();
    return items.filter(({ user }) => user?.login === login);
  }

  async #pullRequests(state: 'open' | 'closed', base: string, branch?: string) {
    const head = branch && `${this.#repository.owner}:${branch}`;
    const query = { ...this.#repository, ...OLDEST_FIRST, state, base, head };
    const all = await this.#client.paginate('GET /repos/{owner}/{repo}/pulls', query, itemsOf);
    return all.filter(isFromOwnBranch);
  }

  openPullRequests(base: string): Promise<PullRequest[]> {
    return this.#call('list the pull requests', READ_PULL_REQUESTS, async () =>
      (await this.#pullRequests('open', base)).map(pullRequestOf),
    );
  }

  lastEndedPullRequest(branch: string, base: string): Promise<EndedPullRequest | undefined> {
    return this.#call(`list the closed pull requests from ${branch}`, READ_PULL_REQUESTS, async () => {
      const last = (await this.#pullRequests('closed', base, branch)).at(-1);
      return last && { ...pullRequestOf(last), isMerged: Boolean(last.merged_at), head: last.head.sha };
    });
  }

  openPullRequest(branch: string, base: string, { title, body }: Page): Promise<PullRequest> {
    return this.#call(`open a pull request from ${branch}`, WRITE_PULL_REQUESTS, async () => {
      try {
        const request = { ...this.#repository, head: branch, base, title, body };
        const { data } = await this.#client.request('POST /repos/{owner}/{repo}/pulls', request);
        if (!data.number) throw unexpectedReply();
        return pullRequestOf(data);
      } catch (error) {
        // GitHub refuses a second one. The first may be from another run, or from a try whose reply was lost.
        const [open] = statusOf(error) === 422 ? await this.#pullRequests('open', base, branch) : [];
        if (!open) throw error;
        return pullRequestOf(open);
      }
    });
  }

  async editPullRequest(number: number, { title, body }: Page, state?: 'closed'): Promise<void> {
    const request = { ...this.#repository, pull_number: number, title, body, state };
    await this.#call(`edit pull request #${number}`, WRITE_PULL_REQUESTS, () =>
      this.#client.request('PATCH /repos/{owner}/{repo}/pulls/{pull_number}', request),
    );
  }

  async reviewStateOf(number: number): Promise<ReviewState> {
    const query = { ...this.#repository, pull_number: number, per_page: 100 };
    const reviews = await this.#call(`read the reviews of pull request #${number}`, READ_PULL_REQUESTS, () =>
      this.#client.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews', query, itemsOf),
    );
    // A person's latest verdict counts. A comment is no verdict, and leaves an approval standing.
    const verdicts = reviews.filter(({ state }) => state !== 'COMMENTED' && state !== 'PENDING');
    const latest = [...new Map(verdicts.map(({ user, state }) => [user?.login, state])).values()];
    if (latest.includes('APPROVED')) return 'approved';
    const isReviewed = latest.includes('CHANGES_REQUESTED') || reviews.some(({ state }) => state === 'COMMENTED');
    return isReviewed ? 'reviewed' : 'unreviewed';
  }

  requestReviews(number: number, owners: readonly string[]): Promise<string[]> {
    return this.#call(`ask for reviews of pull request #${number}`, WRITE_PULL_REQUESTS, async () => {
      // The API takes neither an e-mail address nor a team of another organization.
      const ownTeams = `@${this.#repository.owner.toLowerCase()}/`;
      const named = owners.filter((owner) => /^@[^/]+$/.test(owner) || owner.toLowerCase().startsWith(ownTeams));
      const taken = await this.#ask(number, named);
      return owners.filter((owner) => !taken.includes(owner));
    });
  }

  /** Gives the owners that GitHub took. */
  async #ask(number: number, owners: readonly string[]): Promise<string[]> {
    if (owners.length === 0) return [];
    const isTeam = (owner: string) => owner.includes('/');
    try {
      const { data } = await this.#client.request(
        'POST /repos/{owner}/{repo}/pulls/{pull_number}/requested_reviewers',
        {
          ...this.#repository,
          pull_number: number,
          reviewers: owners.filter((owner) => !isTeam(owner)).map((person) => person.slice(1)),
          team_reviewers: owners.filter(isTeam).map((team) => team.slice(team.indexOf('/') + 1).toLowerCase()),
        },
      );
      // A name may be dropped in silence. A team may be missing only because it has passed the request to its members.
      const asked = data.requested_reviewers?.map(({ login }) => `@${login.toLowerCase()}`) ?? [];
      return owners.filter((owner) => isTeam(owner) || asked.includes(owner.toLowerCase()));
    } catch (error) {
      if (statusOf(error) !== 422) throw error;
      // GitHub refuses all if one is the author or has no access, and does not say which.
      const taken: string[] = [];
      if (owners.length > 1) for (const owner of owners) taken.push(...(await this.#ask(number, [owner])));
      return taken;
    }
  }

  async ownComments(number: number): Promise<Comment[]> {
    const query = { ...this.#repository, issue_number: number, per_page: 100 };
    const comments = await this.#call(`read the comments on #${number}`, READ_PULL_REQUESTS, () =>
      this.#client.paginate('GET /repos/{owner}/{repo}/issues/{issue_number}/comments', query, itemsOf),
    );
    return (await this.#own(comments)).map(({ id, body = '' }) => ({ id: Number(id), body }));
  }

  async addComment(number: number, body: string): Promise<void> {
    const request = { ...this.#repository, issue_number: number, body, ...ONE_TRY };
    await this.#call(`comment on #${number}`, WRITE_PULL_REQUESTS, () =>
      this.#writeOnce(
        () => this.#client.request('POST /repos/{owner}/{repo}/issues/{issue_number}/comments', request),
        async () => endsWithBody(await this.ownComments(number), body),
      ),
    );
  }

  async editComment(number: number, id: number, body: string): Promise<void> {
    const request = { ...this.#repository, comment_id: id, body };
    await this.#call(`edit a comment on #${number}`, WRITE_PULL_REQUESTS, () =>
      this.#client.request('PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}', request),
    );
  }

  async removeComment(number: number, id: number): Promise<void> {
    const request = { ...this.#repository, comment_id: id };
    await this.#call(`remove a comment on #${number}`, WRITE_PULL_REQUESTS, () =>
      this.#client.request('DELETE /repos/{owner}/{repo}/issues/comments/{comment_id}', request).catch((error) => {
        if (statusOf(error) !== 404) throw error;
      }),
    );
  }

  ownIssues(state: 'open' | 'closed'): Promise<Issue[]> {
    return this.#call('list the issues', WRITE_ISSUES, async () => {
      const route = 'GET /repos/{owner}/{repo}/issues';
      const query = { ...this.#repository, ...OLDEST_FIRST, state };
      // One page of everyone's may show that there is no need to ask whose token this is.
      const first = await this.#client.request(route, query);
      const all = first.headers.link?.includes('rel="next"')
        ? await this.#client.paginate(route, { ...query, creator: await this.#login() }, itemsOf)
        : itemsOf(first);
      // To GitHub, a pull request is an issue too.
      return (await this.#own(all.filter(({ pull_request }) => !pull_request))).map(issueOf);
    });
  }

  async openIssue({ title, body }: Page): Promise<void> {
    await this.#call('open an issue', WRITE_ISSUES, () =>
      this.#writeOnce(
        () =>
          this.#client.request('POST /repos/{owner}/{repo}/issues', { ...this.#repository, title, body, ...ONE_TRY }),
        async () => endsWithBody(await this.ownIssues('open'), body),
      ),
    );
  }

  async editIssue(number: number, { title, body }: Page, state: 'open' | 'closed'): Promise<void> {
    const request = { ...this.#repository, issue_number: number, title, body, state };
    await this.#call(`edit issue #${number}`, WRITE_ISSUES, () =>
      this.#client.request('PATCH /repos/{owner}/{repo}/issues/{issue_number}', request),
    );
  }
}
