import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: 'true',
  GIT_COMMITTER_NAME: 'forge',
  GIT_COMMITTER_EMAIL: 'forge@example.com',
};

export const isOpen = ({ state }) => state === 'open';

/** None for a folder, or for a lock that a push has just given up. */
function commitIn(file) {
  try {
    return [readFileSync(file, 'utf8').trim()];
  } catch {
    return [];
  }
}

/** What a stand-in knows of one repository: a real bare one, with its pull requests and issues in memory. */
export class StandInRepository {
  pullRequests = [];
  issues = [];
  hasIssues = true;
  #lastCommentId = 0;

  /** `headRef` names the ref that keeps a pull request's head. With `sharesNumbers`, no issue has its number. */
  constructor({ id, path, gitDir, headRef, sharesNumbers }) {
    Object.assign(this, { id, path, gitDir, headRef, sharesNumbers });
    mkdirSync(gitDir, { recursive: true });
    this.git(['init', '--bare', '--initial-branch=main', '--template=']);
    // It would pack the refs, which `branches` reads as files.
    this.git(['config', 'receive.autogc', 'false']);
  }

  git(args, { input, env } = {}) {
    const options = { cwd: this.gitDir, env: { ...GIT_ENV, ...env }, input, maxBuffer: 2 ** 30 };
    return execFileSync('git', args, { ...options, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  /** Every call needs these, so they are read without starting Git. */
  branches() {
    const folder = join(this.gitDir, 'refs/heads');
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
    return new Map(names.flatMap((name) => commitIn(join(folder, name)).map((commit) => [name, commit])));
  }

  contains(commit, ancestor) {
    const options = { cwd: this.gitDir, env: GIT_ENV };
    return spawnSync('git', ['merge-base', '--is-ancestor', ancestor, commit], options).status === 0;
  }

  /** Lets the open pull requests follow their branches. */
  digestPushes() {
    const open = this.pullRequests.filter((request) => isOpen(request) && !request.fork);
    const branches = open.length > 0 && this.branches();
    for (const request of open) {
      const head = branches.get(request.branch);
      if (!head) request.state = 'closed';
      else if (head !== request.head) this.#moveHead(request, head);
    }
  }

  #moveHead(request, head) {
    const patchIdOf = (commit) => {
      const diff = this.git(['diff', '--binary', `refs/heads/${request.base}...${commit}`]);
      return this.git(['patch-id', '--verbatim'], { input: `${diff}\n` });
    };
    const approvals = request.reviews.filter(({ verdict }) => verdict === 'approved');
    if (approvals.length > 0 && patchIdOf(head) !== patchIdOf(request.head))
      for (const approval of approvals) approval.verdict = 'dismissed';
    request.head = head;
    this.git(['update-ref', this.headRef(request.number), head]);
  }

  #add(list, fields) {
    const number = 1 + (this.sharesNumbers ? this.pullRequests.length + this.issues.length : list.length);
    list.push({ number, state: 'open', comments: [], ...fields });
    return list.at(-1);
  }

  openIssue({ author, title, body }) {
    return this.#add(this.issues, { author, title, body });
  }

  /** `fork` is the path of the repository that has the branch, if that is another. */
  openPullRequest({ author, branch, base, title, body, fork }) {
    const fields = { author, branch, base, title, body, fork, reviewers: [], reviews: [] };
    const request = this.#add(this.pullRequests, fields);
    if (fork) request.head = 'f'.repeat(40);
    else this.#moveHead(request, commitIn(join(this.gitDir, 'refs/heads', branch))[0]);
    return request;
  }

  openFrom(branch, base) {
    return this.pullRequests.find((one) => isOpen(one) && !one.fork && one.branch === branch && one.base === base);
  }

  pullRequest(number) {
    return this.pullRequests.find((request) => request.number === Number(number));
  }

  issue(number) {
    return this.issues.find((issue) => issue.number === Number(number));
  }

  comment(item, fields) {
    item.comments.push({ id: ++this.#lastCommentId, ...fields });
    return item.comments.at(-1);
  }

  /** Throws on a conflict. */
  merge(request, author, style) {
    if (!isOpen(request)) throw new Error(`Pull request ${request.number} is ${request.state}.`);
    const base = `refs/heads/${request.base}`;
    const tree = this.git(['merge-tree', '--write-tree', base, request.head]);
    const parents = (style === 'squash' ? [base] : [base, request.head]).flatMap((parent) => ['-p', parent]);
    const env = { GIT_AUTHOR_NAME: author, GIT_AUTHOR_EMAIL: `${author}@example.com` };
    this.git(['update-ref', base, this.git(['commit-tree', tree, ...parents, '-m', request.title], { env })]);
    request.state = 'merged';
  }
}

/** Those whose approval stands. A later comment does not take an approval back. */
export function approversOf({ reviews }) {
  const verdicts = reviews.filter(({ verdict }) => verdict !== 'commented');
  const latest = new Map(verdicts.map(({ author, verdict }) => [author, verdict]));
  return [...latest.keys()].filter((author) => latest.get(author) === 'approved');
}
