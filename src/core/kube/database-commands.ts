import type { DeepReadonly } from '../base/json.js';
import type { Storage } from './database-images.js';
import type { Container } from './types.js';

type Given = DeepReadonly<Container>;

/**
 * What a container does with a database's image.
 *
 * - `server`: it runs the server, by the image's own command or by name.
 * - `scripted`: a shell script that is written out in the command starts the server.
 * - `stateless`: it runs a member that has no data, such as an arbiter or a proxy.
 * - `client`: it runs a tool.
 * - `unknown`: it runs something else, such as a script in a file.
 */
export type Role = 'server' | 'scripted' | 'stateless' | 'client' | 'unknown';

const program = (names: string) => new RegExp(`^(\\S*/)?(${names})$`);

const SERVERS =
  'postgres|mysqld|mysqld_safe|mariadbd|mongod|etcd|sqlservr|prometheus|influxd|clickhouse-server|rabbitmq-server|cockroach start|minio server';
/** These only hand over to the next word. */
const LAUNCHER = program('docker-entrypoint\\.sh|tini|dumb-init|--|minio|cockroach');
const SERVER = program(`-.*|${SERVERS}|server|start|start-single-node`);
const SHELL = program('(ba|a|da)?sh');
const CLIENTS =
  'psql|pg_(?!ctl)\\w+|pgbench|mysql(admin|dump|sh)?|mariadb-(admin|dump)|mongo(s|sh|dump|restore)?|garbd|sqlcmd|cqlsh|(etcd|rabbitmq)ctl|clickhouse-client|sql|agent|sleep|tail|cat';
const CLIENT = program(CLIENTS);
const CALLS_CLIENT = new RegExp(`(^|[;&|(\\n]|\\b(exec|do|until) )[ \\t]*(${CLIENTS})(\\s|;|$)`);
/** The server's name where a command stands, unlike the user in `psql -U postgres`. */
const STARTS_SERVER = new RegExp(`(^|[;&\\n]|\\bexec |entrypoint\\.sh )[ \\t]*([\\w./-]*/)?(${SERVERS})(\\s|;|$)`);
const CALLS_FILE = /\.sh\b/;

/** Prometheus as an agent, and etcd as a proxy, only pass data on. */
const PASSES_ON = /^(--agent$|--enable-feature=.*agent|grpc-proxy$|gateway$)/;
/** Elasticsearch and OpenSearch keep nothing on a node that has only these roles, or none. */
const ROLES_WITHOUT_DATA = /^([\s,"'[\]]|ingest|ml|transform|remote_cluster_client)*$/;

const FOLDER_FLAG = /^(?:-D|--(?:dbpath|datadir)(?:=|$)|(?:--)?data[_-]directory=)(.*)$/;
const SETTINGS_FLAG = /^(-f$|--config(=|$)|(--)?config[_-]file=|--defaults-)|\$/;
const PLAIN_PATH = /^\/[\w./-]+$/;

function wordsOf({ command, args }: Given): readonly string[] {
  return command?.length ? [...command, ...(args ?? [])] : (args ?? []);
}

/** Undefined if the variable is not set. One whose value comes from elsewhere gives a reference to itself. */
function variableOf({ env }: Given, name: string | undefined): string | undefined {
  const found = env?.findLast((one) => one.name === name);
  return found && (found.valueFrom ? `$(${name})` : (found.value ?? ''));
}

export function roleOf(container: Given): Role {
  const words = wordsOf(container);
  if (words.some((word) => PASSES_ON.test(word)) || isToldToKeepNothing(container)) return 'stateless';
  const first = words.find((word) => !LAUNCHER.test(word));
  if (first === undefined || SERVER.test(first)) return 'server';
  if (!SHELL.test(first)) return CLIENT.test(first) ? 'client' : 'unknown';
  const script = words.slice(words.indexOf(first) + 1);
  const calls = (what: RegExp) => script.some((text) => what.test(text));
  if (calls(STARTS_SERVER)) return 'scripted';
  return calls(CALLS_CLIENT) && !calls(CALLS_FILE) ? 'client' : 'unknown';
}

function isToldToKeepNothing(container: Given): boolean {
  const roles = variableOf(container, 'node.roles');
  return (
    variableOf(container, 'MONGODB_REPLICA_SET_MODE') === 'arbiter' ||
    (roles !== undefined && ROLES_WITHOUT_DATA.test(roles)) ||
    (variableOf(container, 'node.data') === 'false' && variableOf(container, 'node.master') === 'false')
  );
}

/** The data folder that a flag or a variable names, and whether something that cannot be seen may name another. */
export function toldFolderOf(container: Given, { variable, settings }: Storage): { folder?: string; mayMove: boolean } {
  const words = wordsOf(container);
  const at = words.findLastIndex((word) => FOLDER_FLAG.test(word));
  const told = at < 0 ? variableOf(container, variable) : FOLDER_FLAG.exec(words[at] ?? '')?.[1] || words[at + 1];
  const folder = PLAIN_PATH.test(told ?? '') ? told : undefined;
  const mayMove =
    (told === undefined ? variable && container.envFrom?.length : !folder) ||
    words.some((word) => SETTINGS_FLAG.test(word)) ||
    (settings && container.volumeMounts?.some(({ mountPath }) => settings.test(mountPath)));
  return { folder, mayMove: Boolean(mayMove) };
}
