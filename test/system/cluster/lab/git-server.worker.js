import { spawnSync } from 'node:child_process';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { parentPort, workerData } from 'node:worker_threads';

// Git's own CGI program, for the projects of the tests. Flux reads no `file://` repository.
const server = createServer(async (request, response) => {
  const { pathname, search } = new URL(request.url, 'http://127.0.0.1');
  if (!pathname.startsWith('/trueup-test-')) return response.writeHead(404).end();
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: workerData.root,
    GIT_HTTP_EXPORT_ALL: 'true',
    PATH_INFO: pathname,
    QUERY_STRING: search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers['content-type'],
  };
  const { stdout } = spawnSync('git', ['http-backend'], { env, input: await buffer(request), maxBuffer: 2 ** 30 });
  const end = stdout.indexOf('\r\n\r\n');
  const lines = stdout.toString('utf8', 0, end).split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  response.writeHead(Number.parseInt(Status, 10), headers).end(stdout.subarray(end + 4));
}).listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));
