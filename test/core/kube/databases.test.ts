import { expect, it } from 'vitest';
import { fleetingVolumesOf } from '../../../src/core/kube/databases.js';

const DATA = '/var/lib/postgresql/data';
const volumes = [
  { name: 'claim', persistentVolumeClaim: { claimName: 'data' } },
  { name: 'scratch', emptyDir: {} },
  { name: 'settings', configMap: { name: 'settings' } },
];
const mounting = (paths, rest) => ({
  volumeMounts: Object.entries(paths).map(([name, mountPath]) => ({ name, mountPath })),
  ...rest,
});
const ELSEWHERE = { claim: '/data' };
const told = (value) => ({ env: [{ name: 'PGDATA', value }] });

/** A case, its container, and the container or volume in which its database would be lost. */
it.each([
  ['no mount', {}, 'main'],
  ['only settings', mounting({ settings: '/etc/postgresql' }), 'main'],
  ['a claim at the data folder', mounting({ claim: DATA })],
  ['a claim above it', mounting({ claim: '/var/lib/postgresql/' })],
  ['a claim elsewhere', mounting(ELSEWHERE), 'main'],
  ['the same from a mirror', mounting(ELSEWHERE, { image: 'example.com/hub/library/postgres:17' }), 'main'],
  ['a claim at a folder with a like name', mounting({ claim: '/var/lib/postgres' }), 'main'],
  ['a claim for backups, and the data in an emptyDir', mounting({ claim: '/backups', scratch: DATA }), 'scratch'],
  ['PGDATA in the claim', mounting(ELSEWHERE, told('/data/pg'))],
  ['PGDATA beside the claim', mounting({ claim: DATA }, told('/pgdata')), 'main'],
  ['PGDATA from another variable', mounting(ELSEWHERE, told('$(HOME)/pg'))],
  ['variables that cannot be seen', mounting(ELSEWHERE, { envFrom: [{ secretRef: { name: 'login' } }] })],
  ['an argument with a path', mounting(ELSEWHERE, { args: ['-D', '/data'] })],
  ['arguments without one', mounting(ELSEWHERE, { args: ['-c', 'max_connections=200'] }), 'main'],
  ["MySQL with Postgres's folder", mounting({ claim: DATA }, { image: 'mysql:8' }), 'main'],
  ['MySQL with a settings file', mounting({ ...ELSEWHERE, settings: '/etc/mysql/conf.d' }, { image: 'mysql:8' })],
  ['MongoDB with a claim above its folder', mounting(ELSEWHERE, { image: 'mongo:8' })],
  ["another maker's image, whose folder is not known", mounting({ claim: '/srv' }, { image: 'bitnami/mysql:8' })],
  ['a raw device', { volumeDevices: [{ name: 'claim', devicePath: '/dev/data' }] }],
  ['a client', { args: ['psql'] }],
  ['a script', mounting(ELSEWHERE, { command: ['sh'] })],
  ['a cache', { image: 'redis:8' }],
  ['Prometheus as an agent', { image: 'prom/prometheus:v3', args: ['--agent'] }],
])('a database with %s', (_, container, lostIn = undefined) => {
  const spec = { volumes, containers: [{ name: 'main', image: 'postgres:17', ...container }] };
  expect(fleetingVolumesOf(spec).find(({ hasDatabase }) => hasDatabase)?.name).toBe(lostIn);
});
