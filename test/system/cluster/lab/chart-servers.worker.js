import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { parentPort, workerData } from 'node:worker_threads';

const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';
const { tls, log } = workerData;
let { packages } = workerData;

const sha256 = (body) => createHash('sha256').update(body).digest('hex');
const resource = (mediaType, body) => ({ mediaType, body: Buffer.from(body), digest: `sha256:${sha256(body)}` });
const json = (value, mediaType = 'application/json') => resource(mediaType, JSON.stringify(value));
const descriptorOf = ({ mediaType, digest, body }) => ({ mediaType, digest, size: body.length });

function repositoryResources() {
  const resources = new Map();
  const entries = {};
  for (const { metadata, archive } of packages) {
    const file = `${metadata.name}-${metadata.version}.tgz`;
    resources.set(`/${file}`, resource('application/gzip', archive));
    entries[metadata.name] ??= [];
    entries[metadata.name].push({ ...metadata, digest: sha256(archive), urls: [file] });
  }
  return resources.set('/index.yaml', json({ apiVersion: 'v1', entries }));
}

function registryResources() {
  const resources = new Map([['/v2/', json({})]]);
  for (const { metadata, archive } of packages) {
    const base = `/v2/charts/${metadata.name}`;
    const config = json(metadata, 'application/vnd.cncf.helm.config.v1+json');
    const layer = resource('application/vnd.cncf.helm.chart.content.v1.tar+gzip', archive);
    const manifest = json(
      { schemaVersion: 2, mediaType: MANIFEST, config: descriptorOf(config), layers: [descriptorOf(layer)] },
      MANIFEST,
    );
    for (const blob of [config, layer]) resources.set(`${base}/blobs/${blob.digest}`, blob);
    for (const name of [metadata.version, manifest.digest]) resources.set(`${base}/manifests/${name}`, manifest);
    const versions = packages.filter((other) => other.metadata.name === metadata.name);
    const tags = versions.map((other) => other.metadata.version);
    resources.set(`${base}/tags/list`, json({ name: `charts/${metadata.name}`, tags }));
  }
  return resources;
}

async function serve(server, resourcesNow) {
  server.on('request', ({ method, url }, response) => {
    appendFileSync(log, `${method} ${url}\n`);
    const found = resourcesNow().get(url.split('?')[0]);
    if (!found) return response.writeHead(404).end();
    const { mediaType, body, digest } = found;
    const headers = { 'Content-Type': mediaType, 'Content-Length': body.length, 'Docker-Content-Digest': digest };
    response.writeHead(200, headers).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

parentPort.on('message', (published) => {
  packages = published;
  parentPort.postMessage('published');
});

parentPort.postMessage([
  await serve(http.createServer(), repositoryResources),
  await serve(https.createServer(tls), registryResources),
]);
