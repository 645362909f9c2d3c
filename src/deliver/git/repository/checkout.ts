import { memoized } from '../../../core/base/collections.js';
import { askGit } from './git.js';

/** One spelling for all the addresses of a repository: `https`, `ssh` and `git@`, with or without `.git`. */
export const canonicalUrl = memoized((url: string) =>
  url
    .trim()
    .toLowerCase()
    .replace(/^[\w+]+:\/\/([^/]*@)?([^/:]*)(:\d+)?/, '$2')
    .replace(/^[^/@]*@/, '')
    .replace(/^([^/:]+):\/?/, '$1/')
    .replace(/(\.git)?\/*$/, '')
    // Azure DevOps and Bitbucket Server use other paths over https than over ssh.
    .replace(/^ssh\.(dev\.azure\.com)\/v3\//, '$1/')
    .replace(/^([^/]+)\/scm\//, '$1/')
    .replace('/_git/', '/'),
);

/** A working tree on this machine, and the addresses and branches under which a controller knows it. */
export interface Checkout {
  readonly top: string;
  /** The repository's addresses, as `canonicalUrl` spells them. */
  readonly urls: readonly string[];
  /** An edit made here reaches the apps that follow one of these branches. */
  readonly branches: readonly string[];
}

/** `revisions` are the branches that the settings name. Without one, edits go to the default branch. */
export function openCheckout(top: string, urls: readonly string[], revisions: readonly string[]): Checkout {
  const remotes = askGit(top, 'config', '--get-regexp', String.raw`^remote\..*\.url$`).map((line) =>
    line.slice(line.indexOf(' ') + 1),
  );
  const defaults = defaultBranchesOf(top);
  const branches = revisions.flatMap((revision) =>
    revision === 'HEAD' || defaults.includes(revision)
      ? ['HEAD', ...(revision === 'HEAD' ? defaults : [revision])]
      : [revision],
  );
  return { top, urls: [...urls, ...remotes].map(canonicalUrl), branches };
}

/** A CI job's shallow clone does not know the default branch. */
export function defaultBranchesOf(top: string): string[] {
  const [head] = askGit(top, 'symbolic-ref', '--short', 'refs/remotes/origin/HEAD');
  return head ? [head.slice('origin/'.length)] : ['main', 'master'];
}

export function follows({ branches }: Checkout, revision: string | undefined): boolean {
  return branches.includes(revision?.replace(/^refs\/heads\//, '') || 'HEAD');
}

/** A repository has several checkouts if its environments follow different branches. */
export function checkoutsAt(checkouts: readonly Checkout[], url: string): Checkout[] {
  const wanted = canonicalUrl(url);
  return checkouts.filter(({ top, urls }) => urls.includes(wanted) || canonicalUrl(top) === wanted);
}
