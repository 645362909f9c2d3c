import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { request } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

const EXPIRED = {
  apiVersion: 'v1',
  kind: 'Status',
  status: 'Failure',
  reason: 'Expired',
  code: 410,
  message: 'too old',
};

const answer = (response, code, body) =>
  response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body));

/** A kubeconfig for a server on loopback. `handle` gets each request, and a function that has the cluster answer a URL. */
async function startProxy(cluster, path, handle) {
  const config = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
  const options = {
    ca: readFileSync(cluster.authority),
    headers: { authorization: `Bearer ${config.users[0].user.token}` },
  };
  const server = createServer((incoming, response) =>
    handle(incoming, response, (url) =>
      request(cluster.server + url, options, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      ).end(),
    ),
  ).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');

  config.clusters[0].cluster = { server: `http://127.0.0.1:${server.address().port}${path}` };
  const file = join(cluster.folder, 'proxy.json');
  writeFileSync(file, JSON.stringify(config));
  return file;
}

/** A kubeconfig for a proxy that serves the cluster under a path. A request for which `rewrite` gives nothing has expired. */
export function behindProxy(cluster, path, rewrite = (url) => url) {
  return startProxy(cluster, path, ({ url }, response, forward) => {
    if (!url.startsWith(path)) return answer(response, 200, { items: [] });
    const target = rewrite(url.slice(path.length));
    return target ? forward(target) : answer(response, 410, EXPIRED);
  });
}

/** A proxy that keeps the body of every apply, and passes none on. */
export async function recordingProxy(cluster) {
  const bodies = [];
  const kubeconfig = await startProxy(cluster, '', async (incoming, response, forward) => {
    if (incoming.method !== 'PATCH') return forward(incoming.url);
    bodies.push(await json(incoming));
    answer(response, 200, bodies.at(-1));
  });
  return { kubeconfig, bodies };
}
