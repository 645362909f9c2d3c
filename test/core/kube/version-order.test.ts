import { describe, expect, it } from 'vitest';
import { orderOfDatabases, orderOfImages } from '../../../src/core/kube/version-order.js';

const [A, B] = ['a', 'b'].map((letter) => `@sha256:${letter.repeat(64)}`);

describe('an upgrade goes through, and its reverse is older', () => {
  it.each([
    ['postgres', '16.4', '17.2'],
    ['postgres', '9.6.24', '10.1'],
    ['postgres', '16.9', '16.10'],
    ['postgres', '16', '17.2-bookworm'],
    ['postgres', '16.4-alpine3.20', '16.5'],
    ['postgres', '16.4-alpine3.19', '16.4-alpine3.20'],
    ['postgres', '17beta3', '17rc1'],
    ['postgres', '17rc1', '17.0'],
    ['postgres', '17beta1', '17beta2'],
    ['postgres', `16.4${A}`, `17.2${B}`],
    ['postgresql', '16.4-28', '17.2-1'],
    ['postgresql', '16.4-28-bookworm', '17.2-202501130807-minimal-bookworm'],
    ['postgresql', '16.4.0-debian-12-r30', '17.2.0-debian-12-r0'],
    ['postgresql', '16.4.0-debian-11-r30', '16.4.0-debian-12-r0'],
    ['postgresql', '16.4.0-debian-12-r3', '16.4.0-debian-12-r12'],
    ['pgvector', 'pg16', 'pg17'],
    ['pgvector', 'pg16', '0.8.0-pg17'],
    ['timescaledb', '2.17.2-pg16', '2.17.2-pg17'],
    ['timescaledb', '2.16.1-pg16-oss', '2.17.2-pg16-oss'],
    ['timescaledb', 'latest-pg16', 'latest-pg17'],
    ['timescaledb-ha', 'pg16.4-ts2.16.1-all', 'pg16.4-ts2.17.2-all'],
    ['crunchy-postgres', 'ubi8-16.6-3', 'ubi8-17.2-0'],
    ['crunchy-postgres', 'ubi8-16.6-0', 'ubi9-17.5-2520'],
    ['crunchy-postgres-gis', 'ubi8-16.6-3.4-2', 'ubi8-17.2-3.4-0'],
    ['percona-postgresql-operator', '2.5.0-ppg15.8-postgres', '2.5.0-ppg16.4-postgres'],
    ['postgis', '16-3.4', '16-3.5'],
    ['spilo-16', '3.2-p3', '3.3-p1'],
    ['minio', 'RELEASE.2022-12-29T23-57-59Z', 'RELEASE.2024-01-05T02-03-04Z'],
    ['minio', 'RELEASE.2024-01-05T02-59-04Z', 'RELEASE.2024-01-05T22-03-04Z.fips'],
    ['minio', 'RELEASE.2024-01-05T02-03-04Z-cpuv1', 'RELEASE.2024-10-02T01-00-00Z-cpuv1'],
    ['mysql', '8.0.40-oraclelinux9', '8.4.3-oraclelinux9'],
    ['mysql', '5.7.44', '8.0.40-debian'],
    ['percona-server', '8.0.36-28', '8.4.0-1'],
    ['mariadb', '10.11.10-jammy', '11.4.4-ubi9'],
    ['mongo', '7.0.15-jammy', '8.0.3-noble'],
    ['mongo', '8.0.0-rc20', '8.0.0'],
    ['clickhouse-server', '23.12.6.19-alpine', '24.3.1.2672-alpine'],
    ['clickhouse-server', '24.3.5.47.altinitystable', '24.8.11.5.altinitystable'],
    ['server', '2019-CU28-ubuntu-20.04', '2022-CU14-ubuntu-22.04'],
    ['server', '2022-CU9-ubuntu-22.04', '2022-CU14-ubuntu-22.04'],
    ['kafka', '0.43.0-kafka-3.7.1', '0.43.0-kafka-3.8.0'],
    ['redis-stack', '7.2.0-v13', '7.4.0-v1'],
    ['yugabyte', '2.20.7.0-b58', '2024.1.3.0-b5'],
    ['cockroach', 'latest-v23.2', 'v24.1.0'],
    ['neo4j', '5.26.0-enterprise', '2025.01.0-enterprise'],
    ['app', 'v1.9.3-9f8e7d6', 'v1.10.0-1a2b3c4'],
    ['app', '2024-12-31', '2025-01-02'],
  ])('%s from %s to %s', (name, low, high) => {
    const [older, newer] = [low, high].map((tag) => `registry.example.com:5000/${name}:${tag}`);
    expect(orderOfImages(older, newer)).not.toBe('older');
    expect(orderOfImages(newer, older)).toBe('older');
    if (high !== '0.8.0-pg17') expect(orderOfImages(older, newer)).toBe('not-older');
  });
});

it.each([
  ['timescaledb:2.16.1-pg17', 'timescaledb:2.17.2-pg16', 'older'],
  ['timescaledb:2.17.2-pg16', 'timescaledb:2.16.1-pg17', 'older'],
  ['crunchy-postgres:ubi8-17.2-0', 'crunchy-postgres:ubi9-16.6-0', 'older'],
  ['postgres:17.2', 'bitnami/postgresql:16.4.0-debian-12-r3', 'older'],
  ['spilo-17:4.0-p2', 'spilo-16:4.0-p2', 'older'],
  ['postgresql-16-c9s', 'postgresql-15-c9s', 'older'],

  ['spilo-16:4.0-p2', 'spilo-17:4.0-p2', 'not-older'],
  ['postgres:16.4', 'postgres:16', 'not-older'],
  ['postgres:16.4-alpine', 'postgres:16.4-bookworm', 'not-older'],
  ['postgres:16.4', `postgres:16.4${A}`, 'not-older'],
  [`postgres:16.4${A}`, `postgres:16.4${B}`, 'not-older'],
  ['postgres', 'mirror.example.com/postgres:latest', 'not-older'],
  [`postgres${A}`, `mirror.example.com/database${A}`, 'not-older'],
  ['app:1.2.0-9f8e7d6', 'app:1.2.0-1a2b3c4', 'not-older'],

  ['postgres:latest', 'postgres:16.4', 'unknown'],
  ['postgres:16.4', 'postgres', 'unknown'],
  ['postgres:bookworm', 'postgres:bullseye', 'unknown'],
  ['postgres:16.4-alpine3.20', 'postgres:alpine3.20', 'unknown'],
  ['mysql:8', 'mysql:8.0', 'unknown'],
  ['postgres:17.2', `postgres${A}`, 'unknown'],
  [`postgres${A}`, `postgres${B}`, 'unknown'],
  [`postgres:latest${A}`, `postgres:latest${B}`, 'unknown'],
  ['postgres:17.2', 'timescaledb:2.17.2-pg17', 'unknown'],
  ['redis:7.4', 'valkey:7.2', 'unknown'],
  ['postgis:16-3.5', 'postgis:17-3.4', 'unknown'],
  ['percona-xtradb-cluster:8.0.36-28.1', 'percona-xtradb-cluster:8.4.0-1.1', 'unknown'],
  ['app:9f8e7d6', 'app:1a2b3c4', 'unknown'],
  ['app:sha-9876543', 'app:sha-1234567', 'unknown'],
  ['postgres:17', 'not an image', 'unknown'],
])('from %s to %s is %s', (from, to, order) => {
  expect(orderOfImages(from, to)).toBe(order);
});

it.each([
  ['postgres:17.2', 'pgvector/pgvector:pg16', 'older'],
  ['postgres:17.2', 'timescaledb:2.17.2-pg16', 'older'],
  ['timescaledb:2.17.2-pg17', 'postgres:16.4', 'older'],
  ['mysql:8.4.2', 'percona-server:8.0.39', 'older'],
  ['redis:7.4', 'valkey:7.2', 'older'],
  ['postgres:17.2', 'pgvector/pgvector:0.8.0-pg17', 'unknown'],
  ['redis:7.2', 'valkey:8.0', 'unknown'],
  ['paradedb:v0.15.0-pg17', 'paradedb:16-v0.15.1', 'older'],
  ['paradedb:v0.15.0-pg17', 'paradedb:17-v0.15.1', 'unknown'],
  ['percona:8.0.39-30', 'percona:ps-8.0.36-28', 'older'],
  ['postgres:16.4', 'postgres:alpine3.20', 'unknown'],
  ['timescaledb:2.16.1-pg17', 'timescaledb:2.17.2-pg17', 'not-older'],
  ['postgres:latest', 'postgres:16.4', 'unknown'],
  ['postgres:16.4', 'postgres:17.2', 'not-older'],
])('for a database, from %s to %s is %s', (from, to, order) => {
  expect(orderOfDatabases(from, to)).toBe(order);
});
