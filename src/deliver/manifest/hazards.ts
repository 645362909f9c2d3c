import { formatPath } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { repeatedKeyIn } from '../../core/kube/repeated-keys.js';
import { schemaOfKind } from '../../core/kube/schema.js';
import type { Hold } from '../../core/plan/plan.js';
import type { GitOps } from '../../policy/settings/settings.js';
import { CONTROLLERS, controllerNamed } from '../controllers/catalog.js';

/** What about an object makes any manifest of ours harmful, whatever it says. */
export function hazardIn(live: AnyObject, gitops: GitOps): Hold | undefined {
  const ofController = controllerNamed(gitops.controller).manifests.hazardIn(live, gitops);
  return replacement(live) ?? ofController ?? repetition(live);
}

/** The marks of every controller count, so that a wrong `controller` setting cannot cost an object. */
function replacement(live: AnyObject): Hold | undefined {
  const mark = CONTROLLERS.map(({ manifests }) => manifests.forceMarkOn(live)).find(Boolean);
  if (!mark) return undefined;
  return {
    reason: 'force-replace',
    message: `It has ${mark}, so its controller could delete it and fail to make it again from a partial manifest. Remove that from the object.`,
  };
}

/** Argo CD cannot compare such an object, and then syncs nothing else in its app either. */
function repetition(live: AnyObject): Hold | undefined {
  const path = repeatedKeyIn(live, schemaOfKind(kindOf(live)));
  return (
    path && {
      reason: 'invalid',
      message: `It has ${formatPath(path)} twice, which server-side apply cannot merge. Remove one of them.`,
    }
  );
}
