import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Retries until the check stops throwing, and throws its last error if it never does. */
export async function eventually(check, seconds = 90) {
  for (const deadline = Date.now() + seconds * 1000; ; await sleep(250)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export async function freePorts(amount) {
  const servers = Array.from({ length: amount }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** The servers of one lab, each with a log in its folder. */
export class Processes {
  children = [];

  constructor(folder) {
    this.folder = folder;
    process.once('exit', () => this.kill());
  }

  async start(name, program, flags, env = {}) {
    const log = openSync(join(this.folder, `${name}.log`), 'w');
    const args = Array.isArray(flags) ? flags : Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    // Go's servers need less CPU if they collect their garbage less often.
    const child = spawn(program, args, { stdio: ['ignore', log, log], env: { GOGC: '300', ...process.env, ...env } });
    this.children.push(child);
    await once(child, 'spawn').catch(() => {
      throw new Error(`${program} is not on the PATH; install the programs of environment.yml`);
    });
  }

  log(name) {
    return readFileSync(join(this.folder, `${name}.log`), 'utf8');
  }

  /** Waits for a server, and shows the end of its log if it does not come up. */
  async ready(name, check) {
    await eventually(check, 120).catch((cause) => {
      throw new Error(`${name} did not start:\n${this.log(name).slice(-2000)}`, { cause });
    });
  }

  kill() {
    for (const child of this.children) child.kill('SIGKILL');
  }

  async stop() {
    const running = this.children.filter((child) => child.pid && child.exitCode === null && child.signalCode === null);
    const exits = running.map((child) => once(child, 'exit'));
    this.kill();
    await Promise.all(exits);
  }
}
