import { configReferencesOf } from '../../core/kube/config-references.js';
import type { Difference } from '../../core/kube/diff.js';
import { type AnyObject, isKind } from '../../core/kube/identity.js';
import { podTemplateOf, ROLLING_KINDS } from '../../core/kube/workloads.js';
import type { Store } from './store.js';

const RELOADER = /(^|\.)reloader\.stakater\.com\/(auto|reload|search)$/;

/** The workloads that Stakater Reloader may restart when a ConfigMap changes. */
export function reloadedBy(configMap: AnyObject, store: Store): AnyObject[] {
  if (!isKind(configMap, 'ConfigMap')) return [];
  const { name, namespace = '' } = configMap.metadata;
  return ROLLING_KINDS.flatMap((kind) => store.where(kind, 'reloaded', reloadedNamespaceOf, namespace)).filter(
    (workload) =>
      configReferencesOf(workload).some((reference) => reference.kind === 'ConfigMap' && reference.name === name),
  );
}

/** Reloader goes by the pod template's annotations if the workload itself has none for it. */
function reloadedNamespaceOf(workload: AnyObject): string | undefined {
  const settings = [workload, podTemplateOf(workload)]
    .map((holder) => Object.entries(holder?.metadata?.annotations ?? {}).filter(([key]) => RELOADER.test(key)))
    .find((entries) => entries.length > 0);
  return settings?.some(([, value]) => value !== 'false') ? workload.metadata.namespace : undefined;
}

export function changesData(differences: readonly Difference[]): boolean {
  return differences.some(({ path }) => path[0] !== 'metadata');
}
