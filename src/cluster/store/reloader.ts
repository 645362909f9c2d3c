import { configReferencesOf } from '../../core/kube/config-references.js';
import type { Difference } from '../../core/kube/diff.js';
import { type AnyObject, isKind } from '../../core/kube/identity.js';
import { ROLLING_KINDS } from '../../core/kube/workloads.js';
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

function reloadedNamespaceOf({ metadata }: AnyObject): string | undefined {
  return Object.keys(metadata.annotations ?? {}).some((key) => RELOADER.test(key)) ? metadata.namespace : undefined;
}

export function changesData(differences: readonly Difference[]): boolean {
  return differences.some(({ path }) => path[0] !== 'metadata');
}
