import { spawn } from 'node:child_process';
import { buffer } from 'node:stream/consumers';
import { GIT_ENV } from './repository.js';

/** Answers one of Git's requests for a repository under `root`. Without `account`, Git refuses a push. */
export async function serveGit(root, { method, url, headers, bytes, account }) {
  const env = {
    ...GIT_ENV,
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: 'true',
    GIT_PROTOCOL: headers['git-protocol'],
    PATH_INFO: url.pathname,
    QUERY_STRING: url.search.slice(1),
    REQUEST_METHOD: method,
    REMOTE_USER: account,
    CONTENT_TYPE: headers['content-type'],
    HTTP_CONTENT_ENCODING: headers['content-encoding'],
  };
  const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  // It may refuse a request without reading it.
  backend.stdin.on('error', () => {}).end(bytes);
  const output = await buffer(backend.stdout);
  const end = output.indexOf('\r\n\r\n');
  const lines = output.toString('utf8', 0, end).split('\r\n');
  const { Status = '200', ...rest } = Object.fromEntries(lines.map((line) => line.split(': ')));
  return { status: Number.parseInt(Status, 10), headers: rest, body: output.subarray(end + 4) };
}
