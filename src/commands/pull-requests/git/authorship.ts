import { digest } from '../../../core/base/json.js';
import { InputError } from '../../../core/base/problems.js';
import { Committer } from './committer.js';

const PROJECT = 'Trueup-Project';
const DIFF = 'Trueup-Diff';

/** A commit that a later run knows for its own. `project` tells apart the projects that share a repository. */
export function ownCommit(committer: Committer, tree: string, title: string, parent: string, project: string): string {
  const message = `${title}\n\n${PROJECT}: ${project}\n${DIFF}: ${diffDigest(committer, parent, tree)}\n`;
  return committer.commit(tree, message, parent);
}

/**
 * Whether a branch has only trueup's work for this project. A forge's "Update branch" button adds a clean merge of the
 * base, or rebases our commit under another committer, and neither is work that a push could destroy.
 * @throws InputError if another project has pushed it
 */
export function isOwnBranch(
  committer: Committer,
  branch: { name: string; head: string },
  base: string,
  project: string,
): boolean {
  const trailer = (key: string) => `%(trailers:key=${key},valueonly,separator=%x20)`;
  const format = ['%T', '%P', '%ae', '%ce', trailer(PROJECT), trailer(DIFF)].join('%x00');
  const lines = committer
    .run(['rev-list', '--no-commit-header', `--format=${format}`, branch.head, `^${base}`])
    .split('\n');
  return lines.filter(Boolean).every((line) => {
    const [tree = '', parents = '', author, by, of, diff] = line.split('\0');
    const [first = '', second, third] = parents.split(' ');
    if (second) return !third && committer.merge(first, second).tree === tree;
    if (author !== Committer.email) return false;
    if (of && of !== project) {
      const message = `has the commits of the project at ${of}, and this one is at ${project}. Give each its own pullRequests.prefix or, if the project has moved, delete the branch`;
      throw new InputError({ where: branch.name, message });
    }
    return by === Committer.email || diff === diffDigest(committer, first, tree);
  });
}

/** Of the lines that change, without their positions, so that a rebase keeps it. */
function diffDigest(committer: Committer, from: string, to: string): string {
  const patch = committer.run(['diff-tree', '-r', '--patch', '--unified=0', '--text', from, to]);
  return digest(patch.replace(/^(index|@@) .*$/gm, ''), 16);
}
