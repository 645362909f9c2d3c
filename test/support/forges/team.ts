import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { database } from '../../../src/engine/testing/index.js';
import { CONTAINERS } from '../policies.js';
import { BIN, listOf, newProject } from '../project.js';

export const [QUIET, RESTARTS] = ['trueup/corrections', 'trueup/restarts'];

/** A database with an agent, on a volume that is not retained. */
export function databaseIn(namespace, name = 'db', more = {}) {
  const objects = database(name, { namespace, replicas: 2, containers: CONTAINERS, ...more });
  objects[0].metadata.generation ??= 1;
  return objects;
}

/** A repository on a forge, and a person's clone of it. */
export class Hosted {
  static async create(forge, files) {
    const hosted = new this();
    const path = `team/r${randomUUID().slice(0, 8)}`;
    Object.assign(hosted, { forge, path, ...(await forge.createRepository(path)), project: newProject() });
    hosted.person = forge.asPerson();
    hosted.project.git('init', '--initial-branch=main');
    hosted.project.git('remote', 'add', 'origin', hosted.url);
    await hosted.commit(typeof files === 'function' ? files(hosted) : files);
    return hosted;
  }

  git(...args) {
    return this.project.git(`--git-dir=${this.gitDir}`, ...args);
  }

  /** Puts the person's clone on a branch as the forge has it, or else on the base. */
  pull(branch = 'main') {
    const start = [branch, 'main'].find((name) => this.git('branch', '--list', name));
    if (!start) return this.project;
    this.project.git('fetch', this.gitDir, start);
    this.project.git('checkout', '--force', '-B', branch, 'FETCH_HEAD');
    return this.project;
  }

  /** A person's commit. `change` is some files, or a function that changes the clone. */
  async commit(change, branch = 'main') {
    const project = this.pull(branch);
    if (typeof change === 'function') await change(project);
    else project.write(change);
    project.commit();
    await this.forge.push(this.path, project.directory, `HEAD:refs/heads/${branch}`);
  }

  /** A CI job's checkout. */
  clone(branch = 'main', into = newProject(), folder = '.', flags = []) {
    into.git('clone', ...flags, `--branch=${branch}`, `file://${this.gitDir}`, folder);
    into.git('-C', folder, 'remote', 'set-url', 'origin', this.url);
    return into;
  }

  requests() {
    return this.forge.pullRequests(this.path);
  }

  async open() {
    return (await this.requests()).filter(({ state }) => state === 'open');
  }

  async openBranches() {
    return (await this.open()).map(({ branch }) => branch).sort();
  }

  /** A branch's open pull request, or else its newest. */
  async request(branch) {
    const own = (await this.requests()).filter((request) => request.branch === branch);
    return own.find(({ state }) => state === 'open') ?? own.at(-1);
  }

  async comments(branch) {
    return (await this.forge.comments(this.path, (await this.request(branch)).number)).map(({ body }) => body);
  }

  /** What the person does with a branch's pull request: `approve`, `merge`, `close` and so on. */
  async does(deed, branch, ...rest) {
    await this.person[deed](this.path, (await this.request(branch)).number, ...rest);
  }

  heads() {
    return this.git('for-each-ref', '--format=%(refname:short) %(objectname)', 'refs/heads/trueup');
  }

  /** What a branch changes, apart from the snapshots. */
  diffOf(branch, base = 'main') {
    return this.git('diff', `${base}...${branch}`, '--', '.', ':!snapshots');
  }

  /** The objects whose entry in the record a branch changes, as `namespace/name`. */
  objectsOn(branch) {
    const files = this.git('diff', '--name-only', `main...${branch}`, '--', 'manifests/*/record/*').split('\n');
    const objects = files.filter(Boolean).map((file) => JSON.parse(this.git('show', `${branch}:${file}`)).object);
    return objects.map(({ namespace, name }) => (namespace ? `${namespace}/${name}` : name)).sort();
  }
}

/** A hosted project with CI jobs. Without a kubeconfig, `states` stand for the clusters. */
export class Team extends Hosted {
  states = {};
  /** The other checkouts of a job: by their folder, a repository and its branch. */
  checkouts = {};

  set state(objects) {
    this.states = { prod: objects };
  }

  async job(branch = 'main', request = {}, flags = []) {
    const job = this.clone(branch, newProject(), '.', flags);
    for (const [folder, [hosted, revision]] of Object.entries(this.checkouts)) hosted.clone(revision, job, folder);
    this.home ??= newProject();
    job.env = { ...this.home.env, ...this.forge.jobEnv(this.path, request), ...this.env };
    return job;
  }

  async proposingJob(flags) {
    const job = await this.job('main', {}, flags);
    job.env = { TRUEUP_TOKEN: this.forge.token, ...job.env };
    for (const [cluster, objects] of Object.entries(this.states)) {
      const file = this.home.write({ 'export.json': listOf(objects) }).path('export.json');
      await job.succeed('snapshot', '--state', file, '--cluster', cluster);
    }
    return job;
  }

  async propose(...flags) {
    const job = await this.proposingJob();
    this.forge.calls.length = 0;
    return (await job.succeed('propose', ...flags)).stdout;
  }

  async expectNothingToDo() {
    expect(await this.propose()).toMatch(/^Nothing to do/);
    const calls = this.forge.calls.filter(({ isGit }) => !isGit);
    expect(calls.length, JSON.stringify(calls)).toBeLessThanOrEqual(10);
    expect(this.forge.calls.filter(({ isPush }) => isPush)).toEqual([]);
  }

  /** The check of a branch's pull request, on its merge with the base. */
  async check(branch, env = { TRUEUP_COMMENT_TOKEN: this.forge.token }) {
    const number =
      (await this.request(branch))?.number ?? (await this.person.openPullRequest(this.path, branch, 'main'));
    const job = await this.job('main', { number, branch, baseBranch: 'main' });
    job.git('checkout', '--detach');
    job.git('merge', '--no-ff', '--no-edit', `origin/${branch}`);
    Object.assign(job.env, env);
    return job.trueup('check');
  }

  async expectToPass(branch) {
    const { code, stdout, stderr } = await this.check(branch);
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  }

  async dashboard() {
    const issues = (await this.forge.issues(this.path)).filter(({ author }) => author === 'trueup');
    expect(issues.filter(({ state }) => state === 'open').length).toBeLessThan(2);
    return issues[0];
  }

  /** `trueup propose` as a process of its own, which a test can kill. */
  start(job) {
    const child = spawn(process.execPath, [BIN, 'propose'], {
      cwd: job.directory,
      env: { ...job.env, TMPDIR: this.home.directory },
      detached: true,
    });
    const ended = Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)]);
    const kill = () => child.exitCode === null && !child.signalCode && process.kill(-child.pid, 'SIGKILL');
    onTestFinished(kill);
    return { kill, result: ended.then(([[code], ...output]) => ({ code, output: output.join('') })) };
  }

  /** Kills each run once it has written one thing, until a run has nothing left to write. Gives the number of kills. */
  async proposeWithKills() {
    const job = await this.proposingJob();
    // A step that leaves no trace, such as asking for a review, is done again, and then goes on.
    let last = '';
    for (let kills = 0; kills < 40; kills++) {
      const run = this.start(job);
      let isFirst = true;
      this.forge.intercept(async ({ method, path, isGit }, when) => {
        const isWrite = method !== 'GET' && (isGit ? path.endsWith('receive-pack') : !path.endsWith('graphql'));
        if (when !== 'after' || !isWrite) return;
        if (!isFirst || path !== last) run.kill();
        [isFirst, last] = [false, path];
      });
      const { code, output } = await run.result;
      this.forge.intercept(undefined);
      if (code !== null) {
        expect(code, output).toBe(0);
        return kills;
      }
    }
    throw new Error('Each run writes something again.');
  }
}

/** A project with these policies and settings, whose one cluster has these objects. */
export async function teamOn(forge, { policies, settings = {}, files = {}, state }) {
  const team = await Team.create(forge, ({ url }) => ({
    'trueup.yaml': { gitops: { repoURL: url }, ...settings },
    'policies/policies.yaml': policies,
    '.gitignore': '/checkouts\n',
    ...files,
  }));
  if (state) team.state = state;
  return team;
}
