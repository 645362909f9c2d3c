import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { digestsOf } from '../../../src/core/kube/digests.js';
import { forPolicies, redact } from '../../../src/core/kube/redact.js';
import { configMap, pod, resource } from '../../../src/engine/testing/index.js';
import { appliedByKubectl } from '../../support/sync.ts';

const SECRET = 'hunter2x';
const seen = (object, hashKey) => forPolicies(object, () => ({ hashKey }));
const running = (container) => pod('app', { podSpec: { containers: [{ name: 'app', image: 'app:1', ...container }] } });
const env = (name, value = SECRET) => [`${name}=${value}`, running({ env: [{ name, value }] })];
const args = (...words) => [words.join(' '), running({ args: words })];
const file = (text) => [text, configMap('app', { 'app.conf': text })];

it.each([
  ...[
    'POSTGRES_PASSWORD',
    'PGPASSWORD',
    'DB_PASS',
    'MYSQL_PWD',
    'apiKey',
    'STRIPE_KEY',
    'AWS_SECRET_ACCESS_KEY',
    'GITHUB_TOKEN',
    'REDISCLI_AUTH',
    'ERLANG_COOKIE',
    'SECRET_KEY_BASE',
  ].map((name) => env(name)),
  ...['API_KEY_PROD', 'DBPASS', 'DB_ENCRYPTION_KEY_V2'].map((name) => env(name)),
  env('AWS_SECRET_ACCESS_KEY', `/Jalr/K7/${SECRET}`),
  ...[
    `postgres://app@srv:${SECRET}@db`,
    `postgres://app:%24${SECRET}@db`,
    `postgres://app:a/${SECRET}@db`,
    `jdbc:oracle:thin:scott/${SECRET}@db`,
    `exporter:${SECRET}@/`,
  ].map((url) => env('TARGET', url)),
  ...[
    `sqlcmd -U sa -P ${SECRET}`,
    `cqlsh -u app -p ${SECRET}`,
    `valkey-cli -a ${SECRET}`,
    `etcdctl --user root:${SECRET}`,
  ].flatMap((line) => [args('sh', '-c', line), args(...line.split(' '))]),
  args('sh', '-c', `mysqladmin -uroot \\\n  -p${SECRET}`),
  args('sh', '-c', `exec db "\${DB_PASSWORD:-${SECRET}}"`),
  ...[
    `db:5432:*:app:${SECRET}`,
    `sentinel auth-pass main ${SECRET}`,
    `user app on >${SECRET} ~*`,
    `CREATE USER a IDENTIFIED BY "${SECRET}"`,
    `SET PASSWORD FOR a = '${SECRET}'`,
  ].map(file),
  ...[
    `<secret_access_key>${SECRET}</secret_access_key>`,
    `client-key-data: ${SECRET}`,
    `password:\n  ${SECRET}\n`,
    `password${' '.repeat(30)}= ${SECRET}`,
  ].map(file),
  ["PgBouncer's user list", configMap('app', { 'userlist.txt': `"app" "${SECRET}"` })],
  ...[
    { extra: [{ kind: 'Secret', stringData: { a: SECRET } }] },
    { password: { value: SECRET } },
    { secrets: { db: SECRET } },
    { env: [{ key: 'DB_PASSWORD', value: SECRET }] },
  ].map((spec) => [JSON.stringify(spec), resource('example.com/v1', 'Release', 'db', { spec })]),
  env('DB_PASSWORD', `$${SECRET}`),
  env('DB_PASSWORD', `/${SECRET}`),
  env('DATABASE_URL', `postgres://app:${SECRET}@db/app`),
  env('REDIS_URL', `redis://:${SECRET}@cache`),
  env('DSN', `app:${SECRET}@tcp(db:3306)/app`),
  env('JDBC', `jdbc:postgresql://db/app?user=app&password=${SECRET}`),
  env('JAVA_OPTS', `-Xmx1g -Ddb.password=${SECRET}`),
  env('CONNECTION', `Server=db;Pwd=${SECRET};`),
  env('SOMETHING', `${SECRET}Aq7Zr4Lm9Xw2Pd6Tn3`),
  env('SOMETHING', `ghp_${SECRET}abcdefghijklmnop`),
  args(`--password=${SECRET}`),
  args('--requirepass', SECRET),
  args('mysqldump', `-p${SECRET}`),
  args('redis-cli', '-a', SECRET, 'ping'),
  args('sh', '-c', `PGPASSWORD=${SECRET} psql`),
  args('sh', '-c', `mysqladmin ping -uroot -p${SECRET}`),
  args('sh', '-c', `exec server --api-token ${SECRET}`),
  args('sh', '-c', `curl -u admin:${SECRET} http://localhost`),
  file(`port 6379\nrequirepass ${SECRET}\n`),
  file(`[client]\npassword = "${SECRET}"\n`),
  file(`db:\n  password: ${SECRET}\n`),
  file(`db:\n  password: |\n    ${SECRET}\n`),
  file(`env:\n- name: DB_PASSWORD\n  value: ${SECRET}\n`),
  file(`{"auth":{"clientSecret":"${SECRET}"}}`),
  file(`CREATE USER app WITH PASSWORD '${SECRET}';`),
  file(`-----BEGIN RSA PRIVATE KEY-----\n${SECRET}`),
  ['a key of a ConfigMap', configMap('app', { password: SECRET })],
  [
    'a header of a probe',
    running({
      livenessProbe: { httpGet: { port: 80, httpHeaders: [{ name: 'Authorization', value: `Bearer ${SECRET}` }] } },
    }),
  ],
  ['an annotation', pod('app', { annotations: { 'example.com/api-token': SECRET } })],
  ["a chart's digest of a Secret", pod('app', { annotations: { 'checksum/secret': SECRET } })],
  [
    'a custom resource',
    resource('example.com/v1', 'Database', 'db', { spec: { users: [{ name: 'app', password: SECRET }] } }),
  ],
  [
    'a custom resource with an image section',
    resource('example.com/v1', 'Release', 'db', { spec: { values: { image: { password: SECRET } } } }),
  ],
  [
    'a mount option',
    resource('v1', 'PersistentVolume', 'share', { spec: { mountOptions: ['vers=3.0', `password=${SECRET}`] } }),
  ],
  ['a Secret', resource('v1', 'Secret', 'app', { data: { colour: SECRET } }, { annotations: { copy: SECRET } })],
])('hides %s, in last-applied too', (_, object) => {
  const safe = seen(appliedByKubectl(object), 'key');
  expect(JSON.stringify(safe)).not.toContain(SECRET);
  expect(seen(safe, 'another key')).toEqual(safe);
});

it.each([
  env('POSTGRES_PASSWORD_FILE', '/run/secrets/db'),
  env('DB_PASSWORD', '$(FROM_SECRET)'),
  env('DB_SECRET_ARN', 'arn:aws:secretsmanager:eu-west-1:123456789012:secret:db'),
  env('DB_PASSWORD', 'vault:secret/data/db#password'),
  args('--password-history=5'),
  args('sh', '-c', 'PGPASSWORD="$(< /run/login)" psql'),
  env('ALLOW_EMPTY_PASSWORD', 'yes'),
  env('SECRET_NAME', 'db-login'),
  env('DATABASE_URL', 'postgres://app:$(PASSWORD)@db/app'),
  env('CASSANDRA_NUM_TOKENS', '256'),
  env('TOKEN_EXPIRY', '3600'),
  env('TOPOLOGY_KEY', 'kubernetes.io/hostname'),
  env('GOOGLE_APPLICATION_CREDENTIALS', '/key.json'),
  env('POSTGRES_INITDB_ARGS', '--auth=scram-sha-256'),
  env('TARGET', 'postgres://db/app?password=$(PW)&sslmode=require'),
  env('TARGET', 'https://registry.example.com:5000/@scope/name'),
  env('PREFIX', 'backups/Prod/orders/2024/daily'),
  args('sh', '-c', `PGPASSWORD="\${POSTGRES_PASSWORD:-}" psql`),
  args('sh', '-c', 'PGPASSWORD=`cat /run/secrets/pw` psql'),
  file('location / {\n  proxy_pass http://db;\n}\n'),
  [
    "Vault's annotation",
    pod('app', { annotations: { 'vault.hashicorp.com/agent-inject-secret-db': 'database/creds/app' } }),
  ],
  args('postgres', '-c', 'password_encryption=scram-sha-256', '-p', '5432'),
  args('sh', '-c', 'mysqladmin ping -p"$MYSQL_ROOT_PASSWORD"'),
  args('server', '-port=8080', '-persist', '--tls-key', '/etc/tls/tls.key'),
  file('max_connections = 100\n# Set the password in the Secret.\n'),
  [
    'a reference to a Secret',
    running({ env: [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'db-password', key: 'password' } } }] }),
  ],
  ['a mounted Secret', pod('app', { podSpec: { volumes: [{ name: 'tls', secret: { secretName: 'db-secret' } }] } })],
])('leaves %s', (_, object) => {
  expect(redact(object)).toBe(object);
});

it('tells a change of a redacted value, and gives a hash without a key only if there is none', () => {
  const [first, second, harmless] = [{ password: SECRET }, { password: 'other' }, { size: '1' }].map((data) =>
    digestsOf(seen(configMap('app', data))),
  );
  expect(first.keys).not.toEqual(second.keys);
  expect([first.fnv32, harmless.fnv32]).toEqual([undefined, expect.any(Number)]);
});

it('keeps no digest of a Secret without a key, and none that can be made without it', () => {
  const secret = resource('v1', 'Secret', 'app', { data: { password: SECRET } });
  expect(digestsOf(seen(secret))).toBeUndefined();
  const [first, second] = ['one', 'two'].map((key) => digestsOf(seen(secret, key)).keys.password);
  expect(first).not.toBe(second);
  expect(createHash('sha256').update(SECRET).digest('hex')).not.toContain(first);
});
