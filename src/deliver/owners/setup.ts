import type { Store } from '../../cluster/store/store.js';
import type { GitOps } from '../../policy/settings/settings.js';
import { CONTROLLERS } from '../controllers/catalog.js';
import type { SetupFailure } from '../controllers/setup-failure.js';
import { failuresOf } from '../controllers/setup-failure.js';

export function guardFailure(cause: string): SetupFailure {
  const remedy =
    'It needs Kubernetes 1.30, and a controller that may create admission policies. To do without it, set gitops.guard: false.';
  return { part: 'guard', effect: 'only volumes are synced', cause, remedy };
}

/** As far as the state shows the apps that install the guard and whatever else the corrections wait for. */
export function setupFailuresIn(facts: Store, gitops: GitOps): SetupFailure[] {
  const kinds = CONTROLLERS.map(({ syncKind }) => syncKind.kind);
  return [
    ...(gitops.guard ? failuresOf(facts, kinds, '.guard').map(guardFailure) : []),
    ...CONTROLLERS.flatMap(({ sync }) => sync.setupFailuresIn?.(facts, gitops) ?? []),
  ];
}
