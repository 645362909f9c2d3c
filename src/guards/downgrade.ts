import { equal } from '../base/json.js';
import { formatPath } from '../kube/field-path.js';
import { parseImage } from '../kube/image.js';
import type { Change } from '../plan/change.js';
import type { Update } from './update.js';

const VERSION = /^v?(\d+(?:\.\d+)*)(?:[-_+].*)?$/;

/** A database rarely opens files that a newer version has written. What a policy has raised, a policy may lower. */
export function downgrade(
  { path, from, to, policies }: Change,
  { written = [], mayDowngrade = [], isUnderway }: Update,
): string | undefined {
  if (path.at(-1) !== 'image' || !isOlder(String(to), String(from))) return undefined;
  const isAgreed = written.some(
    ({ value, ...field }) =>
      field.policies.length > 0 &&
      equal(field.path, path) &&
      (value === from || (isOlder(String(value), String(from)) && isUnderway?.(path))),
  );
  if (isAgreed || policies.some((policy) => mayDowngrade.includes(policy))) return undefined;
  return `Someone else has moved ${formatPath(path)} to a newer version. Update the policy or, if you mean to go back, add allowDowngrade: true to it.`;
}

/** `16` may be any `16.x`, so only the numbers that both tags have are compared. */
function isOlder(image: string, other: string): boolean {
  const [a, b] = [image, other].map(parseImage);
  const [older, newer] = [a, b].map((parsed) =>
    VERSION.exec(parsed?.tag ?? '')?.[1]
      ?.split('.')
      .map(Number),
  );
  if (!older || !newer || a?.repository.split('/').at(-1) !== b?.repository.split('/').at(-1)) return false;
  const index = older.findIndex((number, i) => i < newer.length && number !== newer[i]);
  return index >= 0 && (older[index] ?? 0) < (newer[index] ?? 0);
}
