import { clone, digest } from '../../core/base/json.js';
import { usualFolderOf } from '../../core/kube/databases.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { refOf } from '../../core/kube/identity.js';
import type * as kube from '../../core/kube/types.js';
import { claimNamesOf, ordinalsOf } from '../../core/kube/workloads.js';

export interface ObjectOptions {
  /** @default 'default' */
  readonly namespace?: string;
  readonly labels?: Record<string, string>;
  readonly annotations?: Record<string, string>;
  /** The object to name as the controller in `ownerReferences`. */
  readonly owner?: AnyObject;
}

export interface PodOptions extends ObjectOptions {
  /** Images by container name. @default { db: 'postgres:16' } */
  readonly containers?: Record<string, string>;
  readonly tolerations?: kube.Toleration[];
  /** Further fields of the pod's spec. */
  readonly podSpec?: Partial<kube.PodSpec>;
}

export interface StatefulSetOptions extends PodOptions {
  /** @default 3 */
  readonly replicas?: number;
  /** @default all of them */
  readonly ready?: number;
  /** The size of each replica's claim. @default '10Gi' */
  readonly storage?: string;
  /** Further fields of the spec. */
  readonly spec?: Partial<kube.StatefulSet['spec']>;
}

export interface DatabaseOptions extends StatefulSetOptions {
  /** @default 'Delete' */
  readonly reclaimPolicy?: string;
}

const CREATED_AT = '2026-01-05T09:00:00Z';
/** The tolerations that the API server's admission adds to every pod. */
const DEFAULT_TOLERATIONS = ['not-ready', 'unreachable'].map((state) => ({
  key: `node.kubernetes.io/${state}`,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 300,
}));

/** Any object, with the metadata that an API server would give it. `namespace: ''` makes it cluster-wide. */
export function resource<Kind extends string, Content extends object>(
  apiVersion: string,
  kind: Kind,
  name: string,
  content: Content,
  options: ObjectOptions = {},
) {
  const { namespace = 'default', labels, annotations, owner } = options;
  const uid = digest([kind, namespace, name], 32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  const ownerReferences = owner && [
    { ...refOf(owner), namespace: undefined, uid: owner.metadata.uid, controller: true },
  ];
  const metadata = {
    name,
    namespace: namespace || undefined,
    uid,
    resourceVersion: '1',
    creationTimestamp: CREATED_AT,
    labels,
    annotations,
    ownerReferences,
  };
  return JSON.parse(JSON.stringify({ apiVersion, kind, metadata, ...content })) as kube.KubeObject & {
    kind: Kind;
  } & Content;
}

function podSpecOf({ containers = { db: 'postgres:16' }, tolerations, podSpec }: PodOptions): kube.PodSpec {
  const list = Object.entries(containers).map(([name, image]) => ({
    name,
    image,
    imagePullPolicy: 'IfNotPresent',
    resources: {},
  }));
  return { containers: list, restartPolicy: 'Always', terminationGracePeriodSeconds: 30, tolerations, ...podSpec };
}

/** A running pod. */
export function pod(name: string, options: PodOptions = {}): kube.Pod {
  const spec = podSpecOf(options);
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  return resource(
    'v1',
    'Pod',
    name,
    { spec: { ...spec, tolerations: [...(spec.tolerations ?? []), ...DEFAULT_TOLERATIONS] }, status },
    options,
  );
}

/** A StatefulSet that is rolled out and ready. Its pods and claims get its labels too. */
export function statefulSet(name: string, options: StatefulSetOptions = {}): kube.StatefulSet {
  const { replicas = 3, ready = replicas, storage = '10Gi' } = options;
  const labels = { app: name, ...options.labels };
  const claimSpec = {
    accessModes: ['ReadWriteOnce'],
    storageClassName: 'standard',
    resources: { requests: { storage } },
  };
  const spec = {
    replicas,
    serviceName: name,
    selector: { matchLabels: { app: name } },
    updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 0 } },
    persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' },
    template: { metadata: { labels }, spec: podSpecOf(options) },
    volumeClaimTemplates: [{ metadata: { name: 'data', labels }, spec: claimSpec }],
    ...options.spec,
  };
  const revision = `${name}-${digest(spec.template, 10)}`;
  const status = {
    observedGeneration: 1,
    replicas,
    readyReplicas: ready,
    updatedReplicas: replicas,
    currentRevision: revision,
    updateRevision: revision,
  };
  const object = resource('apps/v1', 'StatefulSet', name, { spec, status }, { ...options, labels });
  return { ...object, metadata: { ...object.metadata, generation: 1 } };
}

/** A bound claim and its provisioned volume, which is called `pv-<namespace>-<name>`. */
export function boundClaim(
  name: string,
  options: ObjectOptions & Pick<DatabaseOptions, 'storage' | 'reclaimPolicy'> = {},
): [kube.PersistentVolumeClaim, kube.PersistentVolume] {
  const { namespace = 'default', storage = '10Gi', reclaimPolicy = 'Delete' } = options;
  const volumeName = `pv-${namespace}-${name}`;
  const common = { accessModes: ['ReadWriteOnce'], storageClassName: 'standard' };
  const status = { phase: 'Bound' };
  const claim = resource(
    'v1',
    'PersistentVolumeClaim',
    name,
    { spec: { ...common, volumeName, resources: { requests: { storage } } }, status },
    options,
  );
  const spec = {
    ...common,
    capacity: { storage },
    csi: { driver: 'disk.example.com', volumeHandle: volumeName },
    claimRef: { apiVersion: 'v1', kind: claim.kind, namespace, name, uid: claim.metadata.uid },
    persistentVolumeReclaimPolicy: reclaimPolicy,
  };
  return [claim, resource('v1', 'PersistentVolume', volumeName, { spec, status }, { namespace: '' })];
}

/** Mounts the claim in the first container, unless some container has it. A restart would erase a database without it. */
function mountingData(spec: kube.PodSpec): kube.PodSpec {
  const [first, ...others] = spec.containers;
  const isMounted = spec.containers.some(({ volumeMounts }) => volumeMounts?.some(({ name }) => name === 'data'));
  if (!first || isMounted) return spec;
  const mount = { name: 'data', mountPath: usualFolderOf(first.image) ?? '/data' };
  return { ...spec, containers: [{ ...first, volumeMounts: [...(first.volumeMounts ?? []), mount] }, ...others] };
}

/** A StatefulSet, and after it its pods, claims and volumes. */
export function database(name: string, options: DatabaseOptions = {}): [kube.StatefulSet, ...kube.KubeObject[]] {
  const owner = statefulSet(name, { ...options, podSpec: mountingData(podSpecOf(options)) });
  const { namespace, storage, reclaimPolicy } = options;
  const { labels } = owner.metadata;
  const podLabels = { ...labels, 'controller-revision-hash': owner.status?.updateRevision ?? '' };
  const pods = ordinalsOf(owner).map((ordinal) => {
    const volumes = [
      ...(owner.spec.template.spec.volumes ?? []),
      { name: 'data', persistentVolumeClaim: { claimName: `data-${name}-${ordinal}` } },
    ];
    return pod(`${name}-${ordinal}`, {
      namespace,
      owner,
      labels: podLabels,
      podSpec: { ...clone(owner.spec.template.spec), volumes },
    });
  });
  return [
    owner,
    ...pods,
    ...claimNamesOf(owner).flatMap((claim) => boundClaim(claim, { namespace, labels, storage, reclaimPolicy })),
  ];
}

export function configMap(name: string, data: Record<string, string>, options?: ObjectOptions): kube.ConfigMap {
  return resource('v1', 'ConfigMap', name, { data }, options);
}
