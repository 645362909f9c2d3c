import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePorts } from './processes.js';

export const PASSWORD = 'only-for-tests';

const settings = (folder, port, server) => `
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${server}/
LOCAL_ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = ${folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[repository]
ROOT = ${folder}/repositories
[security]
INSTALL_LOCK = true
INTERNAL_TOKEN = ${randomBytes(32).toString('hex')}
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
ENABLED = false
[api]
; So that a few items fill a page.
MAX_RESPONSE_ITEMS = 10
[webhook]
ALLOWED_HOST_LIST = loopback
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
; The queue on disk is polled, which takes up to two seconds.
TYPE = channel
[queue.push_update]
TYPE = immediate
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

/** Starts Gitea, which knows itself by the address `server`. Gives its own address, and a way to call it as its admin. */
export async function startGiteaServer(processes, server) {
  const { folder } = processes;
  const [port] = await freePorts(1);
  const [origin, config] = [`http://127.0.0.1:${port}`, join(folder, 'app.ini')];
  writeFileSync(config, settings(folder, port, server));
  const env = { HOME: folder, GITEA_WORK_DIR: folder };
  await processes.start('gitea', 'gitea', ['web', '--config', config], env);
  await processes.ready('gitea', () => fetch(`${origin}/api/healthz`));
  const admin = ['--admin', '--username=root', `--password=${PASSWORD}`, '--email=root@example.com', '--access-token'];
  const { stdout } = await promisify(execFile)('gitea', ['admin', 'user', 'create', '--config', config, ...admin], {
    env: { ...process.env, ...env },
  });
  const asAdmin = { authorization: `token ${/\b[0-9a-f]{40}\b/.exec(stdout)[0]}` };

  /** `headers` may have `sudo`, the name of an account to act as. */
  async function api(method, path, body, headers) {
    const response = await fetch(`${origin}/api/v1/${path}`, {
      method,
      headers: { ...asAdmin, 'content-type': 'application/json', ...headers },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }

  async function list(path) {
    const all = [];
    for (let page = 1; all.length === (page - 1) * 10; page++)
      all.push(...(await api('GET', `${path}${path.includes('?') ? '&' : '?'}limit=10&page=${page}`)));
    return all.sort((a, b) => a.id - b.id);
  }

  return { origin, api, list };
}
