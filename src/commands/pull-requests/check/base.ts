import { InputError } from '../../../core/base/problems.js';
import { askGit, findCommit } from '../../../deliver/git/repository/git.js';
import { DEFAULT_REVISION } from '../../../policy/settings/settings.js';
import type { CheckedRequest } from '../../forges/forge.js';

/**
 * The commit that a pull request is to be merged into, and the last that the two have in common.
 * @throws InputError
 */
export function baseOf(
  top: string,
  given: string | undefined,
  { baseCommit, baseBranch }: CheckedRequest,
  revision = DEFAULT_REVISION,
): { tip: string; start: string } {
  const branch = baseBranch ?? revision;
  const usual = branch === DEFAULT_REVISION ? ['origin/HEAD', 'origin/main', 'origin/master'] : [`origin/${branch}`];
  const names = given ? [given] : baseCommit ? [baseCommit] : usual;
  const tip = names.map((name) => findCommit(top, name)).find(Boolean);
  const [start] = tip ? askGit(top, 'merge-base', tip, 'HEAD') : [];
  if (tip && start) return { tip, start };
  throw new InputError({
    where: given ? `--base ${given}` : (names[0] as string),
    message: `${tip ? 'has no commit in common with this checkout' : 'is not a commit that Git knows here'}; fetch the whole history, or name the base with --base`,
  });
}
