import { memoized } from '../base/collections.js';
import { fullRepositoryOf, parseImage } from './image.js';

/** Where one version of an image keeps its data, unless it is told otherwise. */
export interface Layout {
  readonly folder: string;
  /** The image's own VOLUME. containerd mounts an empty folder there, even inside a claim, unless the pod has a mount at that very path. */
  readonly volume?: string;
}

export interface Storage {
  /** There are several if the tag does not tell the version. */
  readonly layouts: readonly Layout[];
  /** The image is its maker's own, so that the layouts are facts. Others only have its name. */
  readonly isKnown: boolean;
  /** The variable that moves the data. */
  readonly variable?: string;
  /** The paths from which the server reads settings without being told to. */
  readonly settings?: RegExp;
}

export interface DatabaseImage {
  /** Its members elect a leader: always, or unless others do that for them. Otherwise it replicates from a primary. */
  readonly votes?: 'always' | 'mostly';
  readonly storage?: Storage;
}

const named = (names: string) => new RegExp(`(^|/)(${names})$`);

const ALWAYS_VOTES = named('etcd|zookeeper|cp-zookeeper|consul|cockroach');
const MOSTLY_VOTES = named(
  'mongo|mongodb|mongodb-community-server|percona-server-mongodb|mariadb-galera|percona-xtradb-cluster|rabbitmq|kafka|cp-kafka|redpanda|cassandra|scylla|elasticsearch|opensearch|minio',
);
const HAS_PRIMARY = named(
  'postgres|postgresql|postgresql-repmgr|postgis|pgvector|timescaledb|timescaledb-ha|spilo-\\d+|mysql|mysql-server|mariadb|percona-server|mssql/server|mssql/rhel/server|clickhouse|clickhouse-server|couchdb|neo4j|influxdb|prometheus|victoria-metrics|arangodb',
);
/** These are no databases: without a claim, they are meant to start empty. */
const CACHE = named(
  'redis|redis-stack|redis-stack-server|redis-cluster|valkey|valkey-cluster|keydb|dragonfly|memcached',
);

const inVolume = (folder: string): Layout => ({ folder, volume: folder });
const BEFORE_POSTGRES_18 = inVolume('/var/lib/postgresql/data');
const sincePostgres18 = (major: number) => ({
  folder: `/var/lib/postgresql/${major}/docker`,
  volume: '/var/lib/postgresql',
});

/** Undefined if the image is no known database. Thousands of pods share a few images. */
export const databaseIn = memoized((image: string | undefined): DatabaseImage | undefined => {
  const { repository = '', tag = '' } = parseImage(image ?? '') ?? {};
  const votes = ALWAYS_VOTES.test(repository) ? 'always' : MOSTLY_VOTES.test(repository) ? 'mostly' : undefined;
  if (!votes && !HAS_PRIMARY.test(repository)) return undefined;
  return { votes, storage: storageOf(fullRepositoryOf(repository), tag) };
});

export function isCache(image: string | undefined): boolean {
  return CACHE.test(parseImage(image ?? '')?.repository ?? '');
}

function storageOf(repository: string, tag: string): Storage | undefined {
  const [, bitnami] = /\/bitnami\w*\/(postgresql|mysql|mariadb|mongodb)$/.exec(repository) ?? [];
  if (bitnami) return { layouts: [{ folder: `/bitnami/${bitnami}/data` }], isKnown: false };
  if (/\/mssql\/(rhel\/)?server$/.test(repository))
    return { layouts: [{ folder: '/var/opt/mssql/data' }], isKnown: false, variable: 'MSSQL_DATA_DIR' };
  const isKnown = /\/(library\/\w+|pgvector\/pgvector|postgis\/postgis)$/.test(repository);
  const name = repository.slice(repository.lastIndexOf('/') + 1);
  if (name === 'mongo') return { layouts: [inVolume('/data/db')], isKnown };
  if (name === 'mysql' || name === 'mariadb')
    return { layouts: [inVolume('/var/lib/mysql')], isKnown, settings: /^\/etc(\/?$|\/my)/ };
  if (!['postgres', 'postgis', 'pgvector', 'timescaledb'].includes(name)) return undefined;
  // An extension's tag may begin with its own version, as in 0.8.0-pg17.
  const major = Number((name.startsWith('post') ? /^(\d+)(?:[.-]|beta|rc|$)/ : /(?:^|-)pg(\d+)/).exec(tag)?.[1]);
  const layouts = [...(major >= 18 ? [] : [BEFORE_POSTGRES_18]), ...(major < 18 ? [] : [sincePostgres18(major || 18)])];
  return { layouts, isKnown, variable: 'PGDATA' };
}
