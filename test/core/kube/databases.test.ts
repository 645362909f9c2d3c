import { expect, it } from 'vitest';
import { declaredFleetingVolumesOf, fleetingVolumesOf } from '../../../src/core/kube/databases.js';

const DATA = '/var/lib/postgresql/data';
const volumes = [
  { name: 'claim', persistentVolumeClaim: { claimName: 'data' } },
  { name: 'scratch', emptyDir: {} },
  { name: 'disk', hostPath: { path: '/mnt' } },
  { name: 'settings', configMap: { name: 'settings' } },
];
const mounting = (paths, rest) => ({
  volumeMounts: Object.entries(paths).map(([name, mountPath]) => ({ name, mountPath })),
  ...rest,
});
const ELSEWHERE = { claim: '/data' };
const told = (value) => ({ env: [{ name: 'PGDATA', value }] });

const PARENT = { claim: '/var/lib/postgresql/' };
const UNSEEN = { envFrom: [{ secretRef: { name: 'login' } }] };
const DIGEST = `postgres@sha256:${'0'.repeat(64)}`;
const mongo = (...args) => ({ image: 'mongo:7', args });
const shell = (script) => ({ command: ['/bin/sh', '-c', script] });
const withVariable = (image, name, value) => ({ image, env: [{ name, value }] });
const ARBITER = withVariable('bitnami/mongodb:7', 'MONGODB_REPLICA_SET_MODE', 'arbiter');

const specOf = (container, ...others) => ({
  volumes,
  containers: [{ name: 'main', image: 'postgres:17', ...container }, ...others],
});
/** The container or volume in which the database would be lost, or else `unknown` or `safe`. */
function answerOf(fleeting) {
  const lostIn = fleeting.find(({ hasDatabase }) => hasDatabase)?.name;
  return lostIn ?? (fleeting.some(({ isContainer }) => isContainer) ? 'unknown' : 'safe');
}

it.each([
  ['no mount', {}, 'main'],
  ['only settings', mounting({ settings: '/etc/postgresql' }), 'main'],
  ['a claim at the data folder', mounting({ claim: DATA }), 'safe'],
  ["a claim that the image's volume hides", mounting(PARENT), 'main'],
  ["a node's folder that it hides", mounting({ disk: '/var/lib/postgresql' }), 'main'],
  ['PGDATA beside that volume', mounting(PARENT, told('/var/lib/postgresql/pgdata')), 'safe'],
  ['PGDATA inside that volume', mounting(PARENT, told(`${DATA}/pgdata`)), 'main'],
  ['PGDATA below its claim', mounting({ claim: DATA }, told(`${DATA}/pgdata`)), 'safe'],
  ['an emptyDir inside the claim', mounting({ ...PARENT, scratch: DATA }), 'scratch'],
  ['version 18 and its own folder', mounting(PARENT, { image: 'postgres:18.1-alpine' }), 'safe'],
  ['version 18 and the old folder', mounting({ claim: DATA }, { image: 'postgres:18' }), 'main'],
  [
    'version 18 that is told the old folder',
    mounting({ claim: DATA }, { image: 'postgres:18', ...told(DATA) }),
    'safe',
  ],
  ['no version and the old folder', mounting({ claim: DATA }, { image: DIGEST }), 'unknown'],
  ['no version and the new folder', mounting(PARENT, { image: 'postgres:alpine' }), 'unknown'],
  ['no version and neither folder', mounting(ELSEWHERE, { image: DIGEST }), 'main'],
  ['no version, but PGDATA', mounting({ claim: DATA }, { image: DIGEST, ...told(DATA) }), 'safe'],
  ['a claim elsewhere', mounting(ELSEWHERE), 'main'],
  ['the same from a mirror', mounting(ELSEWHERE, { image: 'example.com/hub/library/postgres:17' }), 'main'],
  ['the same with an extension', mounting(ELSEWHERE, { image: 'pgvector/pgvector:pg17' }), 'main'],
  ['an extension for version 18', mounting(PARENT, { image: 'pgvector/pgvector:0.8.1-pg18' }), 'safe'],
  ['the same in an image that only has the name', mounting(ELSEWHERE, { image: 'example.com/postgres:17' }), 'unknown'],
  ['the same with certificates', mounting({ ...ELSEWHERE, settings: '/etc/ssl/ca' }), 'main'],
  ['a claim at a folder with a like name', mounting({ claim: '/var/lib/postgres' }), 'main'],
  ['a claim for backups, and the data in an emptyDir', mounting({ claim: '/backups', scratch: DATA }), 'scratch'],
  ['PGDATA in the claim', mounting(ELSEWHERE, told('/data/pg')), 'safe'],
  ['PGDATA beside the claim', mounting({ claim: DATA }, told('/pgdata')), 'main'],
  ['PGDATA from another variable', mounting(ELSEWHERE, told('$(HOME)/pg')), 'unknown'],
  ['variables that cannot be seen', mounting(ELSEWHERE, UNSEEN), 'unknown'],
  ['those and a claim at the data folder', mounting({ claim: DATA }, UNSEEN), 'safe'],
  ['an argument that names the claim', mounting(ELSEWHERE, { args: ['-D', '/data'] }), 'safe'],
  ['a settings file', mounting(ELSEWHERE, { args: ['-c', 'config_file=/etc/pg.conf'] }), 'unknown'],
  ['other arguments', mounting(ELSEWHERE, { args: ['-c', 'max_connections=200'] }), 'main'],
  ["MySQL with Postgres's folder", mounting({ claim: DATA }, { image: 'mysql:8' }), 'main'],
  ['MySQL with settings', mounting({ ...ELSEWHERE, settings: '/etc/mysql/conf.d' }, { image: 'mysql:8' }), 'unknown'],
  ['MongoDB with a claim above its folder', mounting(ELSEWHERE, mongo()), 'main'],
  ['MongoDB that is told to use it', mounting(ELSEWHERE, mongo('--dbpath=/data/rs0')), 'safe'],
  ['MongoDB with a claim at its folder', mounting({ claim: '/data/db' }, mongo('--keyFile', '/etc/key')), 'safe'],
  ["Bitnami's image and another folder", mounting({ claim: '/srv' }, { image: 'bitnami/mysql:8' }), 'unknown'],
  ["Bitnami's image and its folder", mounting({ claim: '/bitnami/mysql' }, { image: 'bitnami/mysql:8' }), 'safe'],
  ['a claim, where no folder is usual', mounting(ELSEWHERE, { image: 'quay.io/coreos/etcd:v3.5.0' }), 'safe'],
  ['SQL Server and no mount', { image: 'mcr.microsoft.com/mssql/server:2022-CU1' }, 'main'],
  [
    'SQL Server and a claim',
    mounting({ claim: '/var/opt/mssql' }, { image: 'mcr.microsoft.com/mssql/server' }),
    'safe',
  ],
  ['a raw device', { volumeDevices: [{ name: 'claim', devicePath: '/dev/data' }] }, 'safe'],
  ['a command that names the server', { image: 'mongo:7', command: ['mongod', '--replSet', 'rs0'] }, 'main'],
  ['its own entrypoint as the command', { command: ['docker-entrypoint.sh', 'postgres'] }, 'main'],
  ['a script that starts the server', shell('umask 077; exec postgres -c fsync=on'), 'main'],
  ['that script and a claim elsewhere', mounting(ELSEWHERE, shell('exec postgres')), 'unknown'],
  ['a script in a file', { command: ['/scripts/start.sh'] }, 'unknown'],
  ['that file and a claim', mounting({ claim: DATA }, { command: ['/scripts/start.sh'] }), 'safe'],
  ['a client', { args: ['psql'] }, 'safe'],
  ['a client in a script', shell('while true; do psql -U postgres -c vacuum; done'), 'safe'],
  ['a cache', { image: 'redis:8' }, 'safe'],
  ['Prometheus as an agent', { image: 'prom/prometheus:v3', args: ['--agent'] }, 'safe'],
  ['etcd as a proxy', { image: 'quay.io/coreos/etcd:v3.5.0', args: ['etcd', 'grpc-proxy', 'start'] }, 'safe'],
  ['etcd as a member', { image: 'quay.io/coreos/etcd:v3.5.0', args: ['etcd'] }, 'main'],
  ['an arbiter', mounting({ scratch: '/bitnami/mongodb' }, ARBITER), 'safe'],
  ['a secondary', withVariable('bitnami/mongodb:7', 'MONGODB_REPLICA_SET_MODE', 'secondary'), 'main'],
  ['no roles', withVariable('elasticsearch:8.5.1', 'node.roles', '[]'), 'safe'],
  ['the role master', withVariable('elasticsearch:8.5.1', 'node.roles', 'ingest,master'), 'main'],
])('a database with %s', (_, container, answer) => {
  expect(answerOf(fleetingVolumesOf(specOf(container)))).toBe(answer);
});

it("takes an unknown command for a tool's beside the server, and in a Job", () => {
  const dump = { name: 'dump', image: 'postgres:17', args: ['/scripts/dump.sh'] };
  expect(answerOf(fleetingVolumesOf(specOf(mounting({ claim: DATA }), dump)))).toBe('safe');
  expect(answerOf(fleetingVolumesOf({ ...specOf(dump), restartPolicy: 'Never' }))).toBe('safe');
});

it('cannot tell from a template alone that a database has no volume', () => {
  expect(answerOf(declaredFleetingVolumesOf(specOf({})))).toBe('unknown');
});

it("names the image's folder, and never one from the pod's own text", () => {
  const folderOf = (container) => fleetingVolumesOf(specOf(container)).at(-1).folder;
  expect([{}, { image: 'postgres:18' }, told('/private')].map(folderOf)).toEqual([
    DATA,
    '/var/lib/postgresql',
    undefined,
  ]);
});
