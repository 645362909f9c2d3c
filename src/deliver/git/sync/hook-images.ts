import { unique } from '../../../core/base/collections.js';
import { equal } from '../../../core/base/json.js';
import { listOf } from '../../../core/base/words.js';
import type { Difference } from '../../../core/kube/diff.js';
import { fullRepositoryOf, parseImage } from '../../../core/kube/image.js';
import { containersOf, podTemplateOf } from '../../../core/kube/workloads.js';
import type { Build } from '../build/renderer.js';
import { isHookRun } from '../proof/shifts.js';

/**
 * A hook's Job exists only during a sync, so no policy can select it. If a workload's images move to another registry,
 * this names the hooks of its app that still pull from the old one.
 */
export function hookImageRisks(fresh: readonly Difference[], { objects }: Build): string[] {
  const left = fresh.flatMap((change) => (change.path.at(-1) === 'image' && moveOf(change)) || []);
  const isLeftBehind = (image: string) => {
    const repository = repositoryOf(image);
    // The new place may lie inside the old one, as quay.io/mirror does in quay.io.
    const hasMoved = ({ from, to }: RepositoryMove) => to.length > from.length && repository.startsWith(to);
    return left.some((move) => repository.startsWith(move.from) && !hasMoved(move));
  };
  return [...objects].flatMap(([id, { object }]) => {
    const pod = isHookRun(object) ? podTemplateOf(object)?.spec : undefined;
    const images = unique(containersOf(pod).flatMap(({ image }) => (image && isLeftBehind(image) ? image : [])));
    return images.length > 0
      ? `Its app runs ${id} as a hook, which still pulls ${listOf(images)}. If that is gone, the sync fails. Move it in the app's files too.`
      : [];
  });
}

/** The starts of two repositories that have the same end, such as `docker.io/old/` and `quay.io/new/`. */
interface RepositoryMove {
  readonly from: string;
  readonly to: string;
}

function moveOf({ from, to }: Difference): RepositoryMove | undefined {
  const [old = [], now = []] = [from, to].map((image) => repositoryOf(image).split('/'));
  if (from === undefined || equal(old, now) || old.at(-1) !== now.at(-1)) return undefined;
  while (old.length > 1 && now.length > 1 && old.at(-1) === now.at(-1)) for (const parts of [old, now]) parts.pop();
  return { from: `${old.join('/')}/`, to: `${now.join('/')}/` };
}

function repositoryOf(image: unknown): string {
  return fullRepositoryOf(parseImage(String(image))?.repository ?? '');
}
