import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { request } from 'node:https';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

const EXPIRED = {
  apiVersion: 'v1',
  kind: 'Status',
  status: 'Failure',
  reason: 'Expired',
  code: 410,
  message: 'too old',
};

/** A kubeconfig for a proxy that serves the cluster under a path. A request for which `rewrite` gives nothing has expired. */
export async function behindProxy(cluster, path, rewrite = (url) => url) {
  const config = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
  const options = {
    ca: readFileSync(cluster.authority),
    headers: { authorization: `Bearer ${config.users[0].user.token}` },
  };
  const server = createServer(({ url }, response) => {
    const answer = (code, body) =>
      response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (!url.startsWith(path)) return answer(200, { items: [] });
    const target = rewrite(url.slice(path.length));
    if (!target) return answer(410, EXPIRED);
    request(cluster.server + target, options, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    ).end();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');

  config.clusters[0].cluster = { server: `http://127.0.0.1:${server.address().port}${path}` };
  const file = join(cluster.folder, 'proxy.json');
  writeFileSync(file, JSON.stringify(config));
  return file;
}
