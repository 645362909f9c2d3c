import { unique } from '../../../core/base/collections.js';
import { firstFileOf, lastMatchOwners, type OwnersLine, ownersLinesIn } from '../code-owners.js';
import type { Owners } from '../forge.js';

/** Gitea reads the first three, and Forgejo the fourth too. The last comes along with a repository from GitHub. */
const FILES = ['CODEOWNERS', 'docs/CODEOWNERS', '.gitea/CODEOWNERS', '.forgejo/CODEOWNERS', '.github/CODEOWNERS'];

/** As a regular expression, such a pattern is invalid or matches no file. */
const SIGN_OF_GLOB = /^[/*]|\/$|\/\*/;
const SIGN_OF_EXPRESSION = /^!|\.[*+]|\\\\|[[(|^$]/;

/**
 * Gitea's patterns are regular expressions, and every rule that matches counts. It passes over a pattern in GitHub's
 * dialect, which here keeps the meaning that it had on GitHub.
 */
export function giteaOwnersBy(read: (path: string) => string | undefined): Owners | undefined {
  const text = firstFileOf(FILES, read);
  if (text === undefined) return undefined;
  const lines = ownersLinesIn(text);
  const isGlob = ({ pattern }: OwnersLine) => SIGN_OF_GLOB.test(pattern);
  const hasExpression = (line: OwnersLine) => !isGlob(line) && SIGN_OF_EXPRESSION.test(line.pattern);
  // A plain path is valid in both dialects, so it takes that of the other lines.
  const isInExpressions = !lines.some(isGlob) && lines.some(hasExpression);
  const rules = lines.map((line) => {
    const isExpression = isInExpressions || hasExpression(line);
    return { ...line, matches: isExpression ? expressionMatcher(line.pattern) : undefined };
  });
  const ownersByGlobs = lastMatchOwners(rules.filter(({ matches }) => !matches));
  return (path) =>
    unique([...rules.flatMap(({ matches, owners }) => (matches?.(path) ? owners : [])), ...ownersByGlobs(path)]);
}

/** Undefined if the pattern is no regular expression. */
function expressionMatcher(pattern: string): ((path: string) => boolean) | undefined {
  // Gitea takes one level of backslashes away before it compiles a pattern.
  const [, negation, anyCase, source] = /^(!?)(\(\?i\))?(.*)$/.exec(pattern.replace(/\\(.)/g, '$1')) ?? [];
  try {
    const expression = new RegExp(`^${source}$`, anyCase ? 'i' : '');
    return (path) => expression.test(path) !== Boolean(negation);
  } catch {
    return undefined;
  }
}
