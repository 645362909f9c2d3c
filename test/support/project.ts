import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { Readable } from 'node:stream';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { run } from '../../src/commands/cli/program.js';
import { readKubernetesYaml } from '../../src/core/kube/read-yaml.js';

export const ROOT = join(import.meta.dirname, '../..');
export const BIN = join(ROOT, 'dist/bin.js');

export const listOf = (...objects) => ({ apiVersion: 'v1', items: objects.flat(9), kind: 'List', metadata: {} });

/** A project in a temporary folder, used through the command line. */
export class TestProject {
  directory = realpathSync(mkdtempSync(join(tmpdir(), 'trueup-test-')));
  // No test may reach the kubeconfig of whoever runs it.
  env = { PATH: process.env.PATH, HOME: this.directory, KUBECONFIG: join(this.directory, 'no-kubeconfig') };

  constructor(files = {}) {
    this.write(files);
  }

  path(file) {
    return join(this.directory, file);
  }

  /** A value that is no text is written as the file's ending says; null removes the file. */
  write(files) {
    for (const [file, content] of Object.entries(files)) {
      if (content === null) {
        rmSync(this.path(file), { recursive: true, force: true });
        continue;
      }
      const print = file.endsWith('.json')
        ? (value) => JSON.stringify(value, null, 2)
        : (value) => stringify(value, { version: '1.1', aliasDuplicateObjects: false });
      mkdirSync(dirname(this.path(file)), { recursive: true });
      writeFileSync(
        this.path(file),
        typeof content === 'string' || Buffer.isBuffer(content) ? content : print(content),
      );
    }
    return this;
  }

  state(...objects) {
    return this.write({ 'snapshots/prod.json': listOf(objects) });
  }

  policies(...policies) {
    return this.write({ 'policies/policies.yaml': policies });
  }

  read(file) {
    return readFileSync(this.path(file), 'utf8');
  }

  /** Every text under a folder, by its path in that folder. */
  files(folder = 'manifests') {
    if (!existsSync(this.path(folder))) return {};
    const entries = readdirSync(this.path(folder), { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const paths = entries.map((entry) => join(entry.parentPath, entry.name)).sort();
    return Object.fromEntries(paths.map((path) => [relative(this.path(folder), path), readFileSync(path, 'utf8')]));
  }

  /** The corrections under `apply/`, by their path there. */
  manifests(cluster = 'prod') {
    const files = Object.entries(this.files(`manifests/${cluster}/apply`)).filter(
      ([file]) => !file.includes('/guard/'),
    );
    return Object.fromEntries(files.map(([file, text]) => [file, readKubernetesYaml(text)[0]]));
  }

  manifest(name, cluster = 'prod') {
    return Object.values(this.manifests(cluster)).find(({ metadata }) => metadata.name === name);
  }

  async trueup(...args) {
    const input = Buffer.isBuffer(args.at(-1)) ? args.pop() : Buffer.alloc(0);
    const result = { stdout: '', stderr: '' };
    const stream = (name) => ({
      write(text) {
        result[name] += text;
      },
    });
    const io = {
      directory: this.directory,
      env: this.env,
      stdout: stream('stdout'),
      stderr: stream('stderr'),
      stdin: Readable.from([input]),
      now: () => 0,
    };
    const code = await run(args, io);
    return { code, ...result };
  }

  async succeed(...args) {
    const result = await this.trueup(...args);
    expect(result.code, result.stdout + result.stderr).toBe(0);
    return result;
  }

  synth(...args) {
    return this.succeed('synth', ...args);
  }

  /** The plan of the first cluster. */
  async plan(...args) {
    return JSON.parse((await this.succeed('plan', '--format', 'json', ...args)).stdout).clusters[0];
  }

  git(...args) {
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
    return execFileSync('git', [...identity, ...args], {
      cwd: this.directory,
      env: this.env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  }

  commit() {
    if (!existsSync(this.path('.git'))) this.git('init', '--initial-branch=main');
    this.git('add', '--all');
    this.git('commit', '--allow-empty', '--message=Change');
    return this.git('rev-parse', 'HEAD');
  }

  remove() {
    rmSync(this.directory, { recursive: true, force: true });
  }
}

/** A project that is removed when the test ends. */
export function newProject(files = {}) {
  const project = new TestProject(files);
  onTestFinished(() => project.remove());
  return project;
}
