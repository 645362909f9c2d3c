import { mayBeNamed } from '../../cluster/operators/components.js';
import type { ComponentDefinition } from '../../cluster/operators/operator.js';
import type { PodSketch } from '../../cluster/sketches/pod.js';
import { parseImage } from '../../core/kube/image.js';
import type { Container, PodSpec } from '../../core/kube/types.js';
import type { Trouble } from '../result.js';
import type { Scene } from '../scene.js';

type Volume = NonNullable<PodSpec['volumes']>[number];

// Caches such as Redis and Memcached are left out: without a claim, they are meant to start empty.
const BY_MAJORITY =
  'etcd|zookeeper|cp-zookeeper|consul|cockroach|mongo|mongodb|mongodb-community-server|percona-server-mongodb|mariadb-galera|percona-xtradb-cluster|rabbitmq|kafka|cp-kafka|redpanda|cassandra|scylla|elasticsearch|opensearch|minio';
const BY_PRIMARY =
  'postgres|postgresql|postgresql-repmgr|postgis|pgvector|timescaledb|timescaledb-ha|spilo-\\d+|mysql|mysql-server|mariadb|percona-server|clickhouse|clickhouse-server|couchdb|neo4j|influxdb|prometheus|victoria-metrics|arangodb';
const [NEEDS_MAJORITY, HAS_PRIMARY] = [BY_MAJORITY, BY_PRIMARY].map((names) => new RegExp(`(^|/)(${names})$`)) as [
  RegExp,
  RegExp,
];

/** Where those images keep their data, unlike their sockets, logs and settings. */
const DATA_FOLDER = /^\/(var\/lib|bitnami)\/[\w-]+(\/\d+)?\/?$|^\/prometheus\/?$|[/-](pg)?data(\/db|\/pgdata)?\/?$/;

const repositoryOf = ({ image }: Container) => parseImage(image ?? '')?.repository ?? '';
const isDatabaseServer = (container: Container) =>
  [NEEDS_MAJORITY, HAS_PRIMARY].some((names) => names.test(repositoryOf(container)));
const isOfPod = ({ emptyDir, ephemeral }: Volume) => Boolean(emptyDir || ephemeral);

/** Whether pods of this spec run a known database that replicates without a vote. */
export function hasPrimary({ containers }: PodSpec): boolean {
  return containers.some((container) => HAS_PRIMARY.test(repositoryOf(container)));
}

/** The volume in which a known operator or image keeps its database, if that goes with the pod or stays on the node. */
export function fleetingDataOf(spec: PodSpec, component: ComponentDefinition | undefined): Volume | undefined {
  const fleeting = spec.volumes?.filter((volume) => isOfPod(volume) || volume.hostPath) ?? [];
  if (fleeting.length === 0) return undefined;
  if (component) return fleeting.find(({ name }) => component.dataVolume && mayBeNamed(component.dataVolume, name));
  const isLasting = (name: string) => {
    const volume = spec.volumes?.find((one) => one.name === name);
    // A StatefulSet's claim templates are not among its template's volumes.
    return !volume || volume.persistentVolumeClaim || volume.nfs;
  };
  const mounts = spec.containers
    .filter(isDatabaseServer)
    .flatMap(({ volumeMounts = [] }) => (volumeMounts.some(({ name }) => isLasting(name)) ? [] : volumeMounts))
    .filter(({ mountPath, readOnly }) => !readOnly && DATA_FOLDER.test(mountPath));
  return fleeting.find(({ name }) => mounts.some((mount) => mount.name === name));
}

/** Whether pods count as a database. Under a known operator, not every component with a claim does. */
export function keepsData(hasClaims: boolean, fleeting?: Volume, component?: ComponentDefinition): boolean {
  return Boolean(fleeting || (component ? component.dataVolume : hasClaims));
}

/** What becomes of such a database when its pod is replaced, on the same node or on another. */
export function dataLossOf(volume: Volume | undefined, changesNode: boolean): Trouble | undefined {
  const fix = 'Give it a PersistentVolumeClaim, and restore its data there from a backup.';
  if (volume && isOfPod(volume))
    return {
      reason: 'data-in-pod',
      cause: `Its database is in the volume ${volume.name}, which is deleted with the pod.`,
      fix,
    };
  return volume && changesNode
    ? {
        reason: 'data-on-node',
        cause: `Its database is in the hostPath volume ${volume.name}, which stays on the old node.`,
        fix,
      }
    : undefined;
}

/** A claim that someone has deleted stays only for as long as a pod uses it. */
export function claimLossOf({ claims, namespace }: PodSketch, { sketches }: Scene): Trouble | undefined {
  const claim = claims?.find((name) => sketches.get('PersistentVolumeClaim', name, namespace)?.isBeingDeleted);
  if (!claim) return undefined;
  return {
    reason: 'claim-deleted',
    cause: `Its claim ${claim} is being deleted, and goes with the pod.`,
    fix: 'Give its volume the reclaim policy Retain first. Once the claim is gone, make it again for that volume.',
  };
}
