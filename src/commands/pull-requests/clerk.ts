import type { Forge } from '../forges/forge.js';

const PAST = { push: 'Pushed', open: 'Opened', update: 'Updated', close: 'Closed', ask: 'Asked', comment: 'Commented' };

/** Does, and tells, each thing that changes the forge. In a dry run it only tells. */
export class Clerk {
  /** How many things it has done, or would have. */
  done = 0;

  constructor(
    readonly isDryRun: boolean,
    private readonly tell: (line: string) => void,
  ) {}

  async does<Result>(verb: keyof typeof PAST, what: string, work: () => Promise<Result>): Promise<Result | undefined> {
    const result = this.isDryRun ? undefined : await work();
    this.done++;
    this.tell(`${this.isDryRun ? `Would ${verb}` : PAST[verb]} ${what}`);
    return result;
  }
}

const nothing = async () => undefined;
const none = async () => [];
const refuse = () => Promise.reject(new Error('a dry run has tried to write to the forge'));

/** What a dry run without a token sees. */
export const EMPTY_FORGE: Forge = {
  openPullRequests: none,
  lastEndedPullRequest: nothing,
  reviewStateOf: async () => 'unreviewed',
  ownComments: none,
  ownIssues: none,
  openPullRequest: refuse,
  editPullRequest: refuse,
  requestReviews: refuse,
  addComment: refuse,
  editComment: refuse,
  removeComment: refuse,
  openIssue: refuse,
  editIssue: refuse,
};
