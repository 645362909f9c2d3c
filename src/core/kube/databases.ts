import { posix } from 'node:path';
import { memoized } from '../base/collections.js';
import type { DeepReadonly } from '../base/json.js';
import { fullRepositoryOf, parseImage } from './image.js';
import type { Container, PodSpec } from './types.js';

type Spec = DeepReadonly<PodSpec>;
type Mount = NonNullable<DeepReadonly<Container>['volumeMounts']>[number];

/** A volume that does not follow its pod: one that is deleted with the pod, or a folder of the node. */
export interface FleetingVolume {
  readonly name: string;
  readonly isOnNode?: boolean;
  /** It is no volume, but the files of the container with this name. */
  readonly isContainer?: boolean;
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
/** As an agent, Prometheus only passes its samples on. */
const KEEPS_NOTHING = /^--(agent$|enable-feature=.*agent)/;
/** An argument that has no path, and no variable that may hold one. */
const PLAIN_ARGUMENT = /^[\w=,:*-]+$/;
/** Postgres has its data in a folder below this one, which depends on its version. */
const USUAL_FOLDERS = new Map<string | undefined, string>([
  ['postgres', '/var/lib/postgresql'],
  ['mysql', '/var/lib/mysql'],
  ['mariadb', '/var/lib/mysql'],
  ['mongo', '/data/db'],
]);

/** Thousands of pods share a few images. */
const aboutImage = memoized((image: string | undefined) => {
  const repository = parseImage(image ?? '')?.repository ?? '';
  const [, official] = /\/library\/(\w+)$/.exec(fullRepositoryOf(repository)) ?? [];
  const hasPrimary = HAS_PRIMARY.test(repository);
  return {
    hasPrimary,
    isDatabase: hasPrimary || NEEDS_MAJORITY.test(repository),
    usualFolder: USUAL_FOLDERS.get(official),
  };
});

const isDatabase = ({ image }: DeepReadonly<Container>) => aboutImage(image).isDatabase;

/** Whether pods of this spec run a known database that replicates without a vote. */
export function hasPrimary({ containers }: Spec): boolean {
  return containers.some(({ image }) => aboutImage(image).hasPrimary);
}

/** The places in a pod that do not follow it. A database that has no volume counts with its container. */
export function fleetingVolumesOf({ volumes, containers }: Spec): FleetingVolume[] | undefined {
  const volumeOf = ({ name }: Mount) => volumes?.find((one) => one.name === name);
  const isLasting = (mount: Mount) => {
    const volume = volumeOf(mount);
    // A StatefulSet's claim templates are not among its template's volumes.
    return !volume || volume.persistentVolumeClaim || volume.nfs;
  };
  const keepsNothing = (mount: Mount) => {
    const volume = volumeOf(mount);
    return volume?.configMap ?? volume?.secret ?? volume?.projected ?? volume?.downwardAPI ?? volume?.emptyDir;
  };
  const withDatabase: string[] = [];
  const inContainers: FleetingVolume[] = [];
  for (const container of containers) {
    const mounts = mountsNearData(container);
    if (mounts.some(isLasting)) continue;
    const ofData = mounts.filter(
      ({ mountPath, readOnly }) =>
        !readOnly && (OWN_FOLDER.test(mountPath) || (DATA_FOLDER.test(mountPath) && isDatabase(container))),
    );
    withDatabase.push(...ofData.map(({ name }) => name));
    if (ofData.length === 0 && runsServer(container) && mounts.every(keepsNothing) && !container.volumeDevices?.length)
      inContainers.push({ name: container.name, isContainer: true, hasDatabase: true });
  }
  const fleeting = (volumes ?? [])
    .filter(({ emptyDir, ephemeral, hostPath }) => emptyDir || ephemeral || hostPath)
    .map(({ name, hostPath }) => ({
      name,
      isOnNode: hostPath ? true : undefined,
      hasDatabase: withDatabase.includes(name) || undefined,
    }));
  return fleeting.length + inContainers.length > 0 ? [...fleeting, ...inContainers] : undefined;
}

/** What a template tells for sure. Only a pod shows that a database has no volume, since a webhook may add one. */
export function declaredFleetingVolumesOf(spec: Spec): FleetingVolume[] | undefined {
  return fleetingVolumesOf(spec)?.filter(({ isContainer }) => !isContainer);
}

/** Where one of Docker's official images keeps its data, unless it is told otherwise. */
export function usualFolderOf(image: string | undefined): string | undefined {
  return aboutImage(image).usualFolder;
}

/** Whether a container runs a known database as its image does, and is no client or script. */
function runsServer(container: DeepReadonly<Container>): boolean {
  const { command, args } = container;
  return (
    !command?.length &&
    SERVER_ARGUMENT.test(args?.[0] ?? '-') &&
    isDatabase(container) &&
    !args?.some((argument) => KEEPS_NOTHING.test(argument))
  );
}

const asFolder = memoized((path: string) => posix.join(path, '/'));

/** The mounts that may have a container's data: all of them, unless its data folder is certain. */
function mountsNearData(container: DeepReadonly<Container>): readonly Mount[] {
  const mounts = container.volumeMounts ?? [];
  const folder = mounts.length > 0 && runsServer(container) && certainFolderOf(container);
  const isWithin = (inner: string, outer: string) => asFolder(inner).startsWith(asFolder(outer));
  return folder ? mounts.filter(({ mountPath }) => isWithin(folder, mountPath) || isWithin(mountPath, folder)) : mounts;
}

/** A server's data folder, if no argument, settings file or unseen variable may move it. */
function certainFolderOf({ image, args, env, envFrom, volumeMounts }: DeepReadonly<Container>): string | undefined {
  const usual = usualFolderOf(image);
  const mayBeMoved =
    args?.some((argument) => !PLAIN_ARGUMENT.test(argument)) ||
    volumeMounts?.some(({ mountPath }) => mountPath.startsWith('/etc'));
  if (mayBeMoved) return undefined;
  if (usual !== USUAL_FOLDERS.get('postgres')) return usual;
  const told = env?.findLast(({ name }) => name === 'PGDATA');
  if (told) return /^\/[\w./-]+$/.test(told.value ?? '') ? told.value : undefined;
  return envFrom?.length ? undefined : usual;
}
