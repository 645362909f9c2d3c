// The fields of Gitea's replies that trueup reads.

export interface GiteaUser {
  readonly id: number;
  readonly login: string;
  readonly email?: string;
}

export interface GiteaComment {
  readonly id: number;
  readonly body: string;
  readonly user: GiteaUser | null;
}

export interface GiteaIssue extends GiteaComment {
  readonly number: number;
  readonly html_url: string;
  readonly title: string;
  readonly user: GiteaUser;
  readonly repository: { readonly full_name: string };
}

interface GiteaBranch {
  /** The branch's name, even after it is deleted. Empty for a pull request that was pushed without a branch (AGit). */
  readonly label: string;
  /** The branch's name, or `refs/pull/N/head` if there is no such branch. */
  readonly ref: string;
  readonly sha: string;
  readonly repo_id: number;
}

export interface GiteaPull extends Omit<GiteaIssue, 'repository'> {
  readonly merged: boolean;
  readonly head: GiteaBranch;
  readonly base: GiteaBranch;
}

export interface GiteaReview {
  readonly id: number;
  readonly state: 'APPROVED' | 'REQUEST_CHANGES' | 'COMMENT' | 'REQUEST_REVIEW' | 'PENDING';
  /** Null where a team is asked. */
  readonly user: GiteaUser | null;
  /** Whether it counts towards a merge. Anyone who may read a repository may approve. */
  readonly official: boolean;
  /** By a person, by a branch protection, or by the reviewer's next verdict. */
  readonly dismissed: boolean;
}

export interface GiteaRef {
  readonly ref: string;
  readonly object: { readonly sha: string };
}
