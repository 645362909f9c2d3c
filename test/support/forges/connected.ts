import { randomUUID } from 'node:crypto';

/** A real client waits for seconds between tries. */
export const SHORT_LIMITS = { retries: 3, firstWaitMs: 2, longestWaitMs: 2500, timeoutMs: 30_000 };

export const PAGE = { title: 'Protect volumes', body: 'Two of them.' };

/** A new repository on a stand-in, with `main` and these branches, and a client of it. */
export async function connected(driver, kind, Client, branches = ['fix']) {
  const path = `team/${randomUUID()}`;
  await driver.createRepository(path);
  const repository = driver.site.repository(path);
  const commit = (branch, from) =>
    `commit refs/heads/${branch}\ncommitter A <a@example.com> 0 +0000\ndata 0\n${from}` +
    `M 644 inline ${branch}.txt\ndata 2\nx\n\n`;
  const input = [commit('main', ''), ...branches.map((branch) => commit(branch, 'from refs/heads/main\n'))].join('');
  repository.git(['fast-import'], { input });
  const address = { server: driver.server, api: kind.apiAt(driver.server), path };
  const connect = (token = driver.token, limits = {}) => new Client(address, token, { ...SHORT_LIMITS, ...limits });
  driver.calls.length = 0;
  return { path, address, repository, connect, forge: connect() };
}
