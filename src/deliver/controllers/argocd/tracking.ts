import { type Need, need } from '../../../cluster/state/state.js';
import type { Store } from '../../../cluster/store/store.js';
import { pick } from '../../../core/base/json.js';
import { INSTANCE_LABEL } from '../../../core/kube/annotations.js';
import { ARGO_CD } from '../../../core/kube/controllers.js';
import type { ConfigMap } from '../../../core/kube/types.js';
import { textAt } from '../../../core/yaml/location.js';
import type { GitOps } from '../../../policy/settings/settings.js';
import type { Tracking } from '../controller.js';

const [METHOD, LABEL] = ['application.resourceTrackingMethod', 'application.instanceLabelKey'];

export const tracking: Tracking = {
  needsOf: (gitops) => (gitops.tracking ? [] : [trackingNeed(gitops)]),
  fieldsOf: ({ kind, metadata }) =>
    kind === 'ConfigMap' && metadata.name === ARGO_CD.configMap.name ? [METHOD, LABEL].map((key) => ['data', key]) : [],
  // A dry run needs no such setting: the guard refuses a sync that overwrites the instance label.
  fillIn: (gitops, state) => ({
    ...gitops,
    tracking: gitops.tracking ?? (state ? trackingIn(state, gitops) : 'annotation'),
  }),
};

/** Of Argo CD's ConfigMaps, a snapshot keeps only the two keys that say how it marks objects. */
function trackingNeed({ namespace }: GitOps): Need {
  const excerpt = ({ apiVersion, kind, metadata: { name, labels }, data }: ConfigMap) =>
    name === ARGO_CD.configMap.name
      ? { apiVersion, kind, metadata: { name, namespace, labels }, data: pick(data, [METHOD, LABEL]) }
      : undefined;
  return { ...need('ConfigMap', [namespace], true), excerpt: excerpt as Need['excerpt'] };
}

/** Undefined if the state does not tell. Any label but the instance label is as harmless as an annotation. */
function trackingIn(store: Store, { namespace }: GitOps): GitOps['tracking'] {
  const settings = store.get('ConfigMap', ARGO_CD.configMap.name, namespace);
  if (!settings) return undefined;
  const [method = 'annotation', label = INSTANCE_LABEL] = [METHOD, LABEL].map((key) => textAt(settings, 'data', key));
  return label === INSTANCE_LABEL ? (method as GitOps['tracking']) : 'annotation';
}
