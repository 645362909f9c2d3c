import { posix } from 'node:path';
import { memoized } from '../base/collections.js';
import type { DeepReadonly } from '../base/json.js';
import { type Role, roleOf, toldFolderOf } from './database-commands.js';
import { type DatabaseImage, databaseIn, type Layout } from './database-images.js';
import type { Container, PodSpec } from './types.js';

type Spec = DeepReadonly<PodSpec>;
type Given = DeepReadonly<Container>;
type Mount = NonNullable<Given['volumeMounts']>[number];

/** A volume that does not follow its pod: one that is deleted with the pod, or a folder of the node. */
export interface FleetingVolume {
  readonly name: string;
  readonly isOnNode?: boolean;
  /** It is no volume, but the files of the container with this name. */
  readonly isContainer?: boolean;
  /** A database is kept there, going by the image or the folder. A container without this may have one or not. */
  readonly hasDatabase?: boolean;
  /** Where a container's claim belongs. Undefined if the image does not tell, or the pod names a folder of its own. */
  readonly folder?: string;
}

/** Where a container's data is, unless it is safe: in some volumes, in the container, or nobody can tell. */
type Whereabouts =
  | { readonly is: 'in-volumes'; readonly mounts: readonly Mount[] }
  | { readonly is: 'in-container' | 'unknown'; readonly folder?: string };

/** Where the known images keep their data, unlike their sockets, logs and settings. */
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

/** Whether pods of this spec run a known database that replicates without a vote. */
export function hasPrimary({ containers }: Spec): boolean {
  return containers.some(({ image }) => databaseIn(image) && !databaseIn(image)?.votes);
}

/** Whether pods of this spec are members of a known database that elects a leader. */
export function votingOf({ containers }: Spec): DatabaseImage['votes'] {
  return databaseIn(containers.find((one) => databaseIn(one.image) && roleOf(one) !== 'stateless')?.image)?.votes;
}

/** The places in a pod that do not follow it. A database that has no volume, or may have none, counts with its container. */
export function fleetingVolumesOf(spec: Spec): FleetingVolume[] | undefined {
  const withDatabase: string[] = [];
  const inContainers: FleetingVolume[] = [];
  for (const container of spec.containers) {
    const found = whereaboutsOf(container, spec);
    if (found?.is === 'in-volumes') withDatabase.push(...found.mounts.map(({ name }) => name));
    else if (found) {
      const hasDatabase = found.is === 'in-container' || undefined;
      inContainers.push({ name: container.name, isContainer: true, hasDatabase, folder: found.folder });
    }
  }
  const fleeting = (spec.volumes ?? [])
    .filter(({ emptyDir, ephemeral, hostPath }) => emptyDir || ephemeral || hostPath)
    .map(({ name, hostPath }) => ({
      name,
      isOnNode: hostPath ? true : undefined,
      hasDatabase: withDatabase.includes(name) || undefined,
    }));
  return fleeting.length + inContainers.length > 0 ? [...fleeting, ...inContainers] : undefined;
}

/** What a template tells. Only a pod shows for sure that a database has no volume, since a webhook may add one. */
export function declaredFleetingVolumesOf(spec: Spec): FleetingVolume[] | undefined {
  return fleetingVolumesOf(spec)?.map((one) => (one.isContainer ? { ...one, hasDatabase: undefined } : one));
}

/** Where the claim of a known image belongs, unless the server is told otherwise. */
export function usualFolderOf(image: string | undefined): string | undefined {
  const [layout] = databaseIn(image)?.storage?.layouts ?? [];
  return layout?.volume ?? layout?.folder;
}

function whereaboutsOf(container: Given, spec: Spec): Whereabouts | undefined {
  const database = databaseIn(container.image);
  const role = database ? roleIn(spec, container) : 'client';
  if (role === 'stateless') return undefined;
  const mounts = container.volumeMounts ?? [];
  const isLasting = (mount?: Mount) => mount !== undefined && lifeOf(mount, spec) === 'lasting';
  const isFleeting = (mount?: Mount): mount is Mount => mount !== undefined && lifeOf(mount, spec) === 'fleeting';
  const storage = role === 'client' ? undefined : database?.storage;
  const told = storage && toldFolderOf(container, storage);
  const layouts = storage?.layouts.map((layout) => ({ ...layout, folder: told?.folder ?? layout.folder })) ?? [];
  const holders = layouts.map((layout) => holderOf(layout, mounts));
  if (storage && holders.every(isLasting)) return undefined;

  // A folder that the pod names is free text, which no snapshot or message may have.
  const folder = layouts.length === 1 && !told?.folder ? usualFolderOf(container.image) : undefined;
  const hasDevice = Boolean(container.volumeDevices?.length);
  const lasting = mounts.filter(isLasting);
  const isCertain =
    role === 'server' &&
    storage?.isKnown &&
    !told?.mayMove &&
    !holders.some(isLasting) &&
    !lasting.some(({ mountPath }) => layouts.some((layout) => isWithin(mountPath, layout.folder)));
  if (isCertain && holders.every(isFleeting)) return { is: 'in-volumes', mounts: holders };
  if (isCertain && !hasDevice && !holders.some(isFleeting)) return { is: 'in-container', folder };
  if (lasting.length > 0) return storage && { is: 'unknown', folder };

  const ofData = mounts.filter(
    ({ mountPath, readOnly }) => !readOnly && (OWN_FOLDER.test(mountPath) || (database && DATA_FOLDER.test(mountPath))),
  );
  if (ofData.some(isFleeting)) return { is: 'in-volumes', mounts: ofData };
  if (role === 'client' || hasDevice) return undefined;
  const mayBeOnNode = mounts.some((mount) => volumeOf(mount, spec)?.hostPath);
  return { is: role === 'unknown' || mayBeOnNode ? 'unknown' : 'in-container', folder };
}

/** An unknown command is taken for a tool's in a Job, and beside another container that runs the server. */
function roleIn({ containers, restartPolicy = 'Always' }: Spec, container: Given): Role {
  const role = roleOf(container);
  if (role !== 'unknown') return role;
  const databases = containers.filter(({ image }) => databaseIn(image));
  const isHelper = databases[0] !== container || databases.some((one) => ['server', 'scripted'].includes(roleOf(one)));
  return isHelper || restartPolicy !== 'Always' ? 'client' : role;
}

function volumeOf({ name }: Mount, { volumes }: Spec) {
  return volumes?.find((one) => one.name === name);
}

function lifeOf(mount: Mount, spec: Spec): 'lasting' | 'fleeting' | 'settings' {
  // A StatefulSet's claim templates are not among its template's volumes.
  const volume = volumeOf(mount, spec);
  if (volume?.emptyDir || volume?.ephemeral || volume?.hostPath) return 'fleeting';
  const isSettings = volume?.configMap ?? volume?.secret ?? volume?.projected ?? volume?.downwardAPI;
  return isSettings || volume?.csi?.readOnly ? 'settings' : 'lasting';
}

const asFolder = memoized((path: string) => posix.join(path, '/'));
const isWithin = (inner: string, outer: string) => asFolder(inner).startsWith(asFolder(outer));

/** The mount that the data is written to: the deepest at or above its folder, unless the image's own volume hides that. */
function holderOf({ folder, volume }: Layout, mounts: readonly Mount[]): Mount | undefined {
  const top = volume && isWithin(folder, volume) ? volume : '/';
  return mounts
    .filter(({ mountPath }) => isWithin(folder, mountPath) && isWithin(mountPath, top))
    .sort((a, b) => b.mountPath.length - a.mountPath.length)[0];
}
