import { arangoDb } from './known/arangodb.js';
import { cloudNativePg } from './known/cloudnative-pg.js';
import { elasticsearch } from './known/elasticsearch.js';
import { kubeBlocks } from './known/kubeblocks.js';
import { innoDbCluster } from './known/mysql.js';
import { perconaMongoDb, perconaMySql, perconaXtraDb } from './known/percona.js';
import { alertmanager, prometheus, thanosRuler } from './known/prometheus.js';
import { rabbitMq } from './known/rabbitmq.js';
import { kafka, kafkaNodePool } from './known/strimzi.js';
import { tidbCluster, tidbGroups } from './known/tidb.js';
import { zalandoPostgres } from './known/zalando-postgres.js';
import type { Operator } from './operator.js';

/** The operators that every project knows. */
export const KNOWN_OPERATORS: readonly Operator[] = [
  arangoDb,
  cloudNativePg,
  elasticsearch,
  kubeBlocks,
  innoDbCluster,
  perconaMongoDb,
  perconaMySql,
  perconaXtraDb,
  alertmanager,
  prometheus,
  thanosRuler,
  rabbitMq,
  kafka,
  kafkaNodePool,
  tidbCluster,
  ...tidbGroups,
  zalandoPostgres,
];

/** The built-in operators and the project's own. The project's replaces a built-in one for the same kind. */
export function withKnownOperators(own: readonly Operator[] = []): readonly Operator[] {
  return own.length === 0
    ? KNOWN_OPERATORS
    : [...own, ...KNOWN_OPERATORS.filter(({ kind }) => !own.some((one) => one.kind === kind))];
}
