import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';

// Serves two folders as a pipeline would publish them: one as the OCI artifact `bundle`, one as the S3 bucket `bucket`.

const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';
const sha256 = (body) => createHash('sha256').update(body).digest('hex');
const blobs = new Map();

function descriptorOf(mediaType, body) {
  blobs.set(`sha256:${sha256(body)}`, [mediaType, body]);
  return { mediaType, digest: `sha256:${sha256(body)}`, size: body.length };
}

function latestBundle() {
  const archive = execFileSync('tar', ['-cz', '-C', workerData.bundle, ...readdirSync(workerData.bundle)]);
  const config = descriptorOf('application/vnd.cncf.flux.config.v1+json', Buffer.from('{}'));
  const layers = [descriptorOf('application/vnd.cncf.flux.content.v1.tar+gzip', archive)];
  const manifest = JSON.stringify({ schemaVersion: 2, mediaType: MANIFEST, config, layers });
  return blobs.get(descriptorOf(MANIFEST, Buffer.from(manifest)).digest);
}

function inBucket(key) {
  const read = (file) => readFileSync(join(workerData.bucket, file));
  const keys = readdirSync(workerData.bucket, { recursive: true }).filter((file) => file.endsWith('.yaml'));
  if (key) return keys.includes(key) ? ['application/octet-stream', read(key)] : undefined;
  const entries = keys.map((one) => `<Contents><Key>${one}</Key><ETag>"${sha256(read(one))}"</ETag></Contents>`);
  return ['application/xml', Buffer.from(`<ListBucketResult>${entries.join('')}</ListBucketResult>`)];
}

function find(path) {
  if (path.startsWith('/bucket')) return inBucket(path.slice('/bucket/'.length));
  if (path === '/v2/') return ['application/json', Buffer.from('{}')];
  return path.endsWith('/latest') ? latestBundle() : blobs.get(path.split('/').at(-1));
}

const server = createServer(({ url }, response) => {
  const [type, body] = find(url.split('?')[0]) ?? [];
  if (!body) return response.writeHead(404).end();
  const versions = { 'Docker-Content-Digest': `sha256:${sha256(body)}`, ETag: `"${sha256(body)}"` };
  const headers = { 'Content-Type': type, 'Content-Length': body.length, 'Last-Modified': new Date().toUTCString() };
  response.writeHead(200, { ...headers, ...versions }).end(body);
}).listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));
