import type { DeepReadonly } from '../base/json.js';
import { parseImage } from './image.js';
import type { Container, PodSpec } from './types.js';

type Spec = DeepReadonly<PodSpec>;

/** A volume that does not follow its pod: one that is deleted with the pod, or a folder of the node. */
export interface FleetingVolume {
  readonly name: string;
  readonly isOnNode?: boolean;
  /** A database is kept there, going by the image or the folder. */
  readonly hasDatabase?: boolean;
}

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

/** Folders that only one database uses, so that they tell it in an image of any name. */
const OWN_FOLDER = new RegExp(
  `^/(${[
    '(var/lib|bitnami)/(postgresql|pgsql|mysql|mariadb|mongodb|mongo|etcd|cassandra|scylla|clickhouse|rabbitmq|kafka|zookeeper|influxdb2?|neo4j|elasticsearch)(/\\d+)?(/(data|docker|main))?(/pgdata)?',
    'usr/share/(elasticsearch|opensearch)/data',
    'data/db',
    'home/postgres/pgdata',
    'cockroach/cockroach-data',
    'opt/couchdb/data',
    'var/opt/mssql(/data)?',
  ].join('|')})/?$`,
);

/** A first argument that leaves the image's server as what runs: a flag, or the server's own name. */
const SERVER_ARGUMENT = /^(-|(postgres|mysqld|mariadbd|mongod|etcd|server|start|start-single-node)$)/;

const repositoryOf = ({ image }: DeepReadonly<Container>) => parseImage(image ?? '')?.repository ?? '';
const isDatabaseServer = (container: DeepReadonly<Container>) =>
  [NEEDS_MAJORITY, HAS_PRIMARY].some((names) => names.test(repositoryOf(container)));

/** Whether pods of this spec run a known database that replicates without a vote. */
export function hasPrimary({ containers }: Spec): boolean {
  return containers.some((container) => HAS_PRIMARY.test(repositoryOf(container)));
}

export function fleetingVolumesOf({ volumes, containers }: Spec): FleetingVolume[] | undefined {
  const fleeting = volumes?.filter(({ emptyDir, ephemeral, hostPath }) => emptyDir || ephemeral || hostPath);
  if (!fleeting?.length) return undefined;
  const isLasting = (name: string) => {
    const volume = volumes?.find((one) => one.name === name);
    // A StatefulSet's claim templates are not among its template's volumes.
    return !volume || volume.persistentVolumeClaim || volume.nfs;
  };
  const mounts = containers.flatMap((container) => {
    const { volumeMounts = [] } = container;
    const ofData = volumeMounts.filter(
      ({ mountPath, readOnly }) =>
        !readOnly && (OWN_FOLDER.test(mountPath) || (DATA_FOLDER.test(mountPath) && isDatabaseServer(container))),
    );
    return volumeMounts.some(({ name }) => isLasting(name)) ? [] : ofData;
  });
  return fleeting.map(({ name, hostPath }) => ({
    name,
    isOnNode: hostPath ? true : undefined,
    hasDatabase: mounts.some((mount) => mount.name === name) || undefined,
  }));
}

/** The container that runs a known database as its image does, and mounts nothing that could keep its data. */
export function volumelessDatabaseOf({ containers, volumes }: Spec): string | undefined {
  const keepsNothing = ({ name }: { name: string }) => {
    const volume = volumes?.find((one) => one.name === name);
    return volume?.configMap ?? volume?.secret ?? volume?.projected ?? volume?.downwardAPI ?? volume?.emptyDir;
  };
  return containers.find(
    (container) =>
      isDatabaseServer(container) &&
      !container.command?.length &&
      SERVER_ARGUMENT.test(container.args?.[0] ?? '-') &&
      (container.volumeMounts ?? []).every(keepsNothing),
  )?.name;
}
