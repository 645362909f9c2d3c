import type { Kinds } from './types.js';

export interface BuiltInKind {
  readonly apiVersion: string;
  readonly resource: string;
  readonly namespaced: boolean;
  /** What kubectl also takes for it. */
  readonly short?: string;
}

const namespaced = (apiVersion: string, resource: string, short?: string) => ({
  apiVersion,
  resource,
  short,
  namespaced: true,
});
const clusterWide = (...names: Parameters<typeof namespaced>) => ({ ...namespaced(...names), namespaced: false });

/** The kinds that go by their name alone. Every other kind is written `Kind.group`. */
export const BUILT_IN_KINDS: ReadonlyMap<string, BuiltInKind> = new Map(
  Object.entries({
    StatefulSet: namespaced('apps/v1', 'statefulsets', 'sts'),
    Deployment: namespaced('apps/v1', 'deployments', 'deploy'),
    DaemonSet: namespaced('apps/v1', 'daemonsets', 'ds'),
    ReplicaSet: namespaced('apps/v1', 'replicasets'),
    Job: namespaced('batch/v1', 'jobs'),
    CronJob: namespaced('batch/v1', 'cronjobs', 'cj'),
    Pod: namespaced('v1', 'pods', 'po'),
    PersistentVolume: clusterWide('v1', 'persistentvolumes', 'pv'),
    PersistentVolumeClaim: namespaced('v1', 'persistentvolumeclaims', 'pvc'),
    ConfigMap: namespaced('v1', 'configmaps', 'cm'),
    Secret: namespaced('v1', 'secrets'),
    Service: namespaced('v1', 'services', 'svc'),
    ServiceAccount: namespaced('v1', 'serviceaccounts'),
    Namespace: clusterWide('v1', 'namespaces'),
    Node: clusterWide('v1', 'nodes'),
    StorageClass: clusterWide('storage.k8s.io/v1', 'storageclasses'),
    PodDisruptionBudget: namespaced('policy/v1', 'poddisruptionbudgets'),
  } satisfies Record<keyof Kinds, BuiltInKind>),
);

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** `StatefulSet` for a built-in kind, `TidbCluster.pingcap.com` for any other. */
export function kindOf({ apiVersion, kind }: { readonly apiVersion: string; readonly kind: string }): string {
  const builtIn = BUILT_IN_KINDS.get(kind)?.apiVersion;
  if (builtIn === apiVersion) return kind;
  const group = groupOf(apiVersion);
  return group === '' || (builtIn !== undefined && groupOf(builtIn) === group) ? kind : `${kind}.${group}`;
}

/** Kubernetes' own API groups that have a dot. Other groups under k8s.io, such as the Gateway API's, come from CRDs. */
const BUILT_IN_GROUP =
  /^(admissionregistration|certificates|coordination|discovery|events|(flowcontrol|internal)\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage|storagemigration)\.k8s\.io$/;

export function isCustomResource({ apiVersion }: { readonly apiVersion: string }): boolean {
  const group = groupOf(apiVersion);
  return group.includes('.') && !BUILT_IN_GROUP.test(group);
}

/** A kind as a user wrote it, in the form that `kindOf` gives: `StatefulSet.apps` is `StatefulSet`. */
export function normalizeKind(name: string): string {
  const dot = name.indexOf('.');
  return dot < 0 ? name : kindOf({ kind: name.slice(0, dot), apiVersion: `${name.slice(dot + 1)}/` });
}

/** Whether a kind as a user wrote it can mean `kind`: `TidbCluster` can mean `TidbCluster.pingcap.com`. */
export function namesKind(written: string, kind: string): boolean {
  const name = normalizeKind(written);
  return name === kind || (!name.includes('.') && !BUILT_IN_KINDS.has(name) && kind.startsWith(`${name}.`));
}

/** The built-in kind that kubectl would take a word for: `sts` and `statefulsets` give `StatefulSet`. */
export function builtInKindLike(word: string): string | undefined {
  const name = word.toLowerCase();
  return [...BUILT_IN_KINDS].find(([kind, one]) => [one.resource, one.short, kind.toLowerCase()].includes(name))?.[0];
}
