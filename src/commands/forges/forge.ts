/** A repository on a forge. */
export interface ForgeAddress {
  /** The forge's web address, without a slash at the end. Git reaches the repository at `server/path.git`. */
  readonly server: string;
  readonly api: string;
  /** Such as `team/platform`. */
  readonly path: string;
}

export interface Page {
  readonly title: string;
  readonly body: string;
}

/** GitLab calls it a merge request. */
export interface PullRequest extends Page {
  readonly number: number;
  readonly url: string;
  readonly branch: string;
}

export interface EndedPullRequest extends PullRequest {
  readonly isMerged: boolean;
  /** The commit that its branch was at. */
  readonly head: string;
}

export interface Issue extends Page {
  readonly number: number;
  readonly url: string;
}

export interface Comment {
  readonly id: number;
  readonly body: string;
}

/** `approved`: someone's approval stands. `reviewed`: none does, but someone has reviewed it. */
export type ReviewState = 'approved' | 'reviewed' | 'unreviewed';

/**
 * One repository, as the account of one token sees it. A list is whole, however many pages it has, and has the oldest
 * item first. Each call throws an `InputError` that says what to do, after a bounded retry where that may help.
 */
export interface Forge {
  /** Those from this repository's own branches, since anyone can give a fork's branch the name of ours. */
  openPullRequests(base: string): Promise<PullRequest[]>;
  /** The newest one from this branch that is closed or merged. */
  lastEndedPullRequest(branch: string, base: string): Promise<EndedPullRequest | undefined>;
  /** Gives the open one if the branch has one already. */
  openPullRequest(branch: string, base: string, page: Page): Promise<PullRequest>;
  /** Writes the page and the state in one call, so that a killed run leaves both or neither. */
  editPullRequest(number: number, page: Page, state?: 'closed'): Promise<void>;
  reviewStateOf(number: number): Promise<ReviewState>;
  /** Adds reviewers, spelt as in CODEOWNERS. Gives those that the forge would not take. */
  requestReviews(number: number, owners: readonly string[]): Promise<string[]>;

  /** The comments that this account has written on a pull request. */
  ownComments(number: number): Promise<Comment[]>;
  addComment(number: number, body: string): Promise<void>;
  editComment(number: number, id: number, body: string): Promise<void>;
  /** A comment that is gone already is no error. */
  removeComment(number: number, id: number): Promise<void>;

  /** The issues that this account has opened. */
  ownIssues(state: 'open' | 'closed'): Promise<Issue[]>;
  openIssue(page: Page): Promise<void>;
  editIssue(number: number, page: Page, state: 'open' | 'closed'): Promise<void>;
}

/** The owners of a file, by its path from the top of the repository. */
export type Owners = (path: string) => string[];

/** The pull request that a CI job is about, as far as the job's variables tell. */
export interface CheckedRequest {
  readonly number?: number;
  readonly branch?: string;
  /** The branch that it is to be merged into. */
  readonly baseBranch?: string;
  /** What it is compared with, where that is not the base branch, as in a merge queue. */
  readonly baseCommit?: string;
}

export interface ForgeKind {
  /** For `--forge`. */
  readonly names: readonly string[];
  /** The public hosts that run it. */
  readonly hosts: readonly string[];
  /** How many segments a repository's path has, where that is fixed. It tells the path from a server's sub-path. */
  readonly pathLength?: number;
  apiAt(server: string): string;
  /** Undefined unless these are the variables of a job on this forge. */
  jobIn(env: NodeJS.ProcessEnv): { readonly address: ForgeAddress; readonly request: CheckedRequest } | undefined;
  /** Reads CODEOWNERS where, and as, this forge does. Undefined if there is no such file. */
  ownersBy(read: (path: string) => string | undefined): Owners | undefined;
  /** Loads the client only now, so that other commands do not pay for it. */
  connect(address: ForgeAddress, token: string): Promise<Forge>;
}
