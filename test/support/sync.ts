import { applyDifferences, fieldsOf } from '../../src/core/kube/diff.js';
import { idOf } from '../../src/core/kube/identity.js';

/** The objects with a project's manifests merged in: enough of a sync for tests that only need a fresh state. */
export function synced(project, ...objects) {
  const manifests = new Map(Object.values(project.manifests()).map((manifest) => [idOf(manifest), manifest]));
  return objects.flat(9).map((object) => {
    const manifest = manifests.get(idOf(object));
    if (!manifest) return object;
    const merged = structuredClone(applyDifferences(object, fieldsOf(manifest)));
    delete merged.metadata.annotations['kubectl.kubernetes.io/last-applied-configuration'];
    return merged;
  });
}

/** The object as `kubectl apply` leaves it. */
export function appliedByKubectl(object) {
  const { status: _, metadata, ...content } = object;
  const { name, namespace, labels } = metadata;
  const annotation = `${JSON.stringify({ ...content, metadata: { annotations: {}, name, namespace, labels } })}\n`;
  return {
    ...object,
    metadata: {
      ...metadata,
      annotations: { ...metadata.annotations, 'kubectl.kubernetes.io/last-applied-configuration': annotation },
    },
  };
}

export function trackedBy(app, name, namespace = 'default', type = 'apps/StatefulSet') {
  return { 'argocd.argoproj.io/tracking-id': `${app}:${type}:${namespace}/${name}` };
}

/** A changed copy. */
export function edited(object, change) {
  const copy = structuredClone(object);
  change(copy);
  return copy;
}
