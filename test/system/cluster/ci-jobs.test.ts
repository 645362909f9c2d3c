import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { agent, retain } from '../../support/policies.ts';
import { BIN, newProject } from '../../support/project.ts';
import { statefulSetManifest, useLab, volumeManifest } from './lab/index.ts';

const { cluster } = useLab({ gitops: false, controllers: false });

const [QUIET, RESTARTS] = ['trueup/corrections', 'trueup/restarts'];
const REPO_URL = 'https://git.example.com/platform.git';
const PROGRAMS = { npm: 'mkdir -p node_modules/trueup', npx: 'shift 3; exec node "$TRUEUP_BIN" "$@"' };
/** What other steps of a job leave in its workspace. */
const LITTER = {
  'gha-creds-1.json': 'litter',
  'staged.txt': 'litter',
  'manifests/prod/notes.txt': 'litter',
  'apps/token.txt': 'litter',
  '.gitattributes': '# litter',
};

/** What the jobs use of GitHub's and GitLab's API, under the names of both. */
async function startForge() {
  const [requests, comments] = [[], []];
  const routes = {
    'GET (?:pulls|merge_requests)$': (_, query) =>
      requests.filter(
        ({ state, branch }) =>
          state === 'open' && branch === (query.get('source_branch') ?? query.get('head').replace('team:', '')),
      ),
    'POST (?:pulls|merge_requests)$': ({ head, source_branch, base, target_branch, title, body, description }) => {
      const number = requests.length + 1;
      const branches = { branch: head ?? source_branch, base: base ?? target_branch };
      return requests.push({ number, iid: number, state: 'open', ...branches, title, body: body ?? description });
    },
    '(?:PATCH pulls|PUT merge_requests)/(\\d+)$': ({ state, state_event, title, body, description }, _, number) =>
      Object.assign(
        requests[number - 1],
        state === 'closed' || state_event === 'close' ? { state: 'closed' } : { title, body: body ?? description },
      ),
    'GET (?:issues/\\d+/comments|merge_requests/\\d+/notes)$': () => comments,
    'POST (?:issues/\\d+/comments|merge_requests/\\d+/notes)$': ({ body }) =>
      comments.push({ id: comments.length + 1, body }),
    '(?:PATCH issues/comments|PUT merge_requests/\\d+/notes)/(\\d+)$': ({ body }, _, id) =>
      Object.assign(comments[id - 1], { body }),
  };
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
    const call = `${request.method} ${pathname.replace(/^\/(repos\/team\/platform|projects\/1)\//, '')}`;
    const route = Object.keys(routes).find((pattern) => call.match(`^${pattern}`));
    if (!route || request.headers.authorization !== 'Bearer token') return response.writeHead(404).end();
    const body = JSON.parse((await text(request)) || '{}');
    response.end(JSON.stringify(routes[route](body, searchParams, call.match(route)[1])));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return { requests, comments, url: `http://127.0.0.1:${server.address().port}` };
}

/** The shell steps of a job, each with the variables that its CI system would give it. */
const SYSTEMS = {
  github(project, job, { branch, base, api, server, kubeconfig, token }) {
    const config = readFileSync(kubeconfig, 'utf8');
    const values = {
      TRUEUP_KUBECONFIG: config,
      TRUEUP_VERIFY_KUBECONFIG: config,
      TRUEUP_TOKEN: token,
      TRUEUP_COMMENT_TOKEN: token,
      BASE: base,
      NUMBER: '1',
    };
    const given = {
      GITHUB_API_URL: api,
      GITHUB_SERVER_URL: server,
      GITHUB_REPOSITORY: 'team/platform',
      ...(job === 'check' ? { GITHUB_HEAD_REF: branch, GITHUB_REF_NAME: '1/merge' } : { GITHUB_REF_NAME: branch }),
    };
    return parse(project.read('.github/workflows/trueup.yaml'))
      .jobs[job].steps.filter(({ run }) => run)
      .map(({ run, env = {} }) => ({
        script: run,
        env: { ...given, ...Object.fromEntries(Object.keys(env).map((name) => [name, values[name] ?? ''])) },
      }));
  },
  gitlab(project, job, { branch, base, api, server, kubeconfig, token, isBranchPipeline }) {
    const pipeline = parse(project.read('.gitlab-ci.yml'));
    const env = {
      GITLAB_CI: 'true',
      CI_API_V4_URL: api,
      CI_PROJECT_ID: '1',
      CI_PROJECT_URL: `${server}/team/platform`,
      CI_DEFAULT_BRANCH: 'main',
      TRUEUP_KUBECONFIG: kubeconfig,
      TRUEUP_VERIFY_KUBECONFIG: kubeconfig,
      TRUEUP_TOKEN: token,
      TRUEUP_COMMENT_TOKEN: token,
      ...(job === 'check' && !isBranchPipeline
        ? {
            CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: branch,
            CI_MERGE_REQUEST_DIFF_BASE_SHA: base,
            CI_MERGE_REQUEST_IID: '1',
          }
        : { CI_COMMIT_BRANCH: branch }),
    };
    return [...pipeline['.trueup'].before_script, ...pipeline[`trueup:${job}`].script].map((script) => ({
      script,
      env,
    }));
  },
};

const labelling = (namespace) =>
  `export default { name: 'team', match: { kinds: ['StatefulSet'], namespaces: ['${namespace}'] }, correct({ metadata }) { metadata.labels.team = 'data'; } };`;

/** Two StatefulSets, of which an app deploys one. Each lacks a label, which restarts nothing, and an image, which does. */
async function setUp(system, namespace) {
  const forge = await startForge();
  const host = newProject(
    Object.fromEntries(
      Object.entries(PROGRAMS).map(([name, script]) => [`bin/${name}`, `#!/usr/bin/env bash\n${script}\n`]),
    ),
  );
  for (const name of Object.keys(PROGRAMS)) chmodSync(host.path(`bin/${name}`), 0o755);
  const remote = host.path('team/platform.git');
  host.git('init', '--bare', '--initial-branch=main', remote);

  const deployed = statefulSetManifest('deployed', namespace);
  const annotations = { 'argocd.argoproj.io/tracking-id': `${namespace}:apps/StatefulSet:${namespace}/deployed` };
  cluster.create(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    statefulSetManifest('db', namespace),
    { ...deployed, metadata: { ...deployed.metadata, annotations } },
    {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name: namespace, namespace: 'argocd' },
      spec: {
        source: { repoURL: REPO_URL, targetRevision: 'main', path: `apps/${namespace}` },
        destination: { server: 'https://kubernetes.default.svc', namespace },
      },
    },
  );
  const project = newProject();
  await project.succeed('init', '--ci', system);
  project.write({ 'snapshots/sample': null, policies: null }).write({
    'trueup.yaml': { gitops: { repoURL: REPO_URL, revision: 'main' } },
    'policies/team.ts': labelling(namespace),
    [`apps/${namespace}/deployed.yaml`]: deployed,
  });
  const git = (...args) => host.git(`--git-dir=${remote}`, ...args);
  const ci = {
    ...forge,
    project,
    git,
    open: () => forge.requests.filter(({ state }) => state === 'open').map(({ branch }) => branch),
    heads: () => git('rev-parse', QUIET, RESTARTS),
    push(tag, branch = 'main') {
      project.policies(agent(tag, { match: { namespaces: [namespace] } })).commit();
      project.git('push', remote, `HEAD:refs/heads/${branch}`);
    },
    merge(branch) {
      project.git('pull', '--no-rebase', '--no-ff', '--no-edit', remote, branch);
      project.git('push', remote, 'main');
      forge.requests.findLast((request) => request.branch === branch).state = 'merged';
    },
    /** Never the step that downloads the tools. */
    async run(job, branch = 'main', more = {}) {
      const clone = newProject();
      clone.git('clone', `--branch=${branch}`, `file://${remote}`, '.');
      const facts = {
        branch,
        base: git('merge-base', 'main', branch),
        api: forge.url,
        server: host.directory,
        kubeconfig: cluster.kubeconfig,
        token: 'token',
        ...more,
      };
      const runner = {
        ...host.env,
        PATH: `${host.path('bin')}:${host.env.PATH}`,
        TRUEUP_BIN: BIN,
        XDG_CACHE_HOME: clone.path('.trueup-cache'),
      };
      clone.write({ '.trueup-cache/trueup/chart': '' });
      if (job === 'propose') clone.write(LITTER).git('add', 'staged.txt');
      const steps = SYSTEMS[system](project, job, facts).filter(({ script }) => !/\binstall\b/.test(script));
      let output = '';
      for (const { script, env } of steps) {
        const code = await new Promise((resolve) =>
          execFile(
            'bash',
            ['-ec', script],
            { cwd: clone.directory, env: { ...runner, ...env } },
            (error, stdout, stderr) => {
              output += stdout + stderr;
              resolve(error?.code ?? 0);
            },
          ),
        );
        if (code !== 0) throw new Error(output);
      }
      return output;
    },
  };
  ci.push('2.0');
  return ci;
}

beforeAll(async () => {
  await cluster.defineKinds(['Application.argoproj.io/v1alpha1']);
  cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'argocd' } });
});

it('writes a workflow that actionlint accepts, with the cloud login too', async () => {
  const project = newProject();
  await project.succeed('init');
  const workflow = project.read('.github/workflows/trueup.yaml');
  project.write({ 'login.yaml': workflow.replace(/^( +)# (?=id-token|- uses| {2})/gm, '$1') });
  expect(parse(project.read('login.yaml')).jobs.propose.permissions['id-token']).toBe('write');
  for (const { steps } of Object.values(parse(workflow).jobs))
    expect(steps.at(-1).env.TRUEUP_HASH_KEY).toContain('secrets.TRUEUP_HASH_KEY');
  const files = ['.github/workflows/trueup.yaml', 'login.yaml'].map((file) => project.path(file));
  expect(spawnSync('actionlint', files, { encoding: 'utf8' })).toMatchObject({ status: 0, stdout: '' });
});

describe.each(Object.keys(SYSTEMS))('the %s jobs', (system) => {
  it('offer the restarts apart, and again once the rest is merged', async () => {
    const ci = await setUp(system, `${system}-quiet`);
    await ci.run('propose');
    expect(ci.requests).toMatchObject([
      { branch: QUIET, base: 'main', title: expect.not.stringMatching(/Restart|^$/) },
      {
        branch: RESTARTS,
        base: 'main',
        title: expect.stringMatching(/^Restart 2 pods/),
        body: expect.stringContaining('agent:2.0'),
      },
    ]);
    const filesWith = (branch, words) =>
      ci.git('grep', '--name-only', words, branch, '--', 'apps', 'manifests/prod/apply').split('\n');
    expect(filesWith(QUIET, 'team: data')).toHaveLength(2);
    expect(ci.git('diff', 'main', QUIET, '--', 'apps', 'manifests')).not.toContain('agent:2.0');
    expect(filesWith(RESTARTS, 'image: .*agent:2.0')).toHaveLength(2);
    expect(filesWith(RESTARTS, 'trueup/revision: "1-')).toHaveLength(1);
    expect(ci.git('ls-tree', '--name-only', RESTARTS)).not.toContain('cache');
    for (const branch of [QUIET, RESTARTS]) expect(ci.git('diff', 'main', branch)).not.toContain('litter');

    ci.comments.push({ id: 1, body: 'Coverage: 90%' });
    for (const branch of [QUIET, RESTARTS])
      expect(await ci.run('check', branch, { isBranchPipeline: branch === QUIET })).toMatch(
        /The output is up to date.[\s\S]*only the planned fields would change/,
      );
    expect(ci.comments.map(({ body }) => body)).toEqual(['Coverage: 90%', expect.stringContaining('agent:2.0')]);

    const heads = ci.heads();
    ci.project.write({ 'README.md': 'Unrelated.' });
    ci.push('2.0');
    await ci.run('propose');
    expect(ci.heads()).toBe(heads);

    ci.merge(QUIET);
    expect(() => ci.git('merge-tree', '--write-tree', 'main', RESTARTS)).toThrow(
      expect.objectContaining({ stdout: expect.stringContaining('CONFLICT') }),
    );
    ci.push('2.0', 'unrelated');
    await ci.run('check', 'unrelated');
    await ci.run('propose');
    expect(ci.open()).toEqual([RESTARTS]);
    await ci.run('check', RESTARTS);
    ci.merge(RESTARTS);
    await ci.project.succeed('synth', '--check');
  }, 180_000);

  it('follow a policy, fail stale output, and close the rest once the restarts are merged', async () => {
    const ci = await setUp(system, `${system}-restarts`);
    await ci.run('propose');
    const quiet = ci.git('rev-parse', QUIET);
    ci.push('3.0');
    await ci.run('propose');
    expect(ci.requests[1].body).toContain('agent:3.0');
    expect(ci.git('rev-parse', QUIET)).toBe(quiet);

    const restarts = ci.git('rev-parse', RESTARTS);
    ci.git('branch', '--force', RESTARTS, QUIET);
    await expect(ci.run('check', RESTARTS)).rejects.toThrow('The output is stale');
    ci.git('branch', '--force', RESTARTS, restarts);

    ci.merge(RESTARTS);
    await ci.run('propose');
    expect(ci.requests.map(({ state }) => state)).toEqual(['closed', 'merged']);
    expect(ci.project.read(`apps/${system}-restarts/deployed.yaml`)).toMatch(/team: data[\s\S]*agent:3.0/);
  }, 180_000);

  it('leave the restarts as they were reviewed if they still merge', async () => {
    const ci = await setUp(system, `${system}-apart`);
    const volume = volumeManifest(`${system}-apart`, `${system}-apart`);
    cluster.create(volume);
    const match = { kinds: ['PersistentVolume'], names: [volume.metadata.name] };
    ci.project.write({ 'policies/team.ts': null, 'policies/volumes.yaml': [retain({ match })] });
    ci.push('2.0');
    await ci.run('propose');
    expect(ci.requests[0].title).toBe('Protect 1 volume for retain');
    const heads = ci.heads();
    ci.merge(QUIET);
    await ci.run('propose');
    expect([ci.open(), ci.heads()]).toEqual([[RESTARTS], heads]);
    ci.merge(RESTARTS);
    await ci.project.succeed('synth', '--check');
    await ci.project.succeed('synth', '--check', '--no-restarts');
  }, 180_000);

  it('go on without a cluster that fails, and then fail', async () => {
    const ci = await setUp(system, `${system}-fleet`);
    await expect(ci.run('propose', 'main', { token: '' })).rejects.toThrow('Set TRUEUP_TOKEN');
    const { token } = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8')).users[0].user;
    const marker = ci.project.path('ran');
    const fleet = cluster.writeKubeconfig('fleet.json', { [`a $(touch ${marker})`]: 'expired', prod: token });
    await expect(ci.run('propose', 'main', { kubeconfig: fleet })).rejects.toThrow('Not every cluster');
    expect(ci.open()).toEqual([QUIET, RESTARTS]);
    expect(existsSync(marker)).toBe(false);

    const kubeconfig = cluster.writeKubeconfig('expired.json', { prod: 'expired' });
    await expect(ci.run('propose', 'main', { kubeconfig })).rejects.toThrow('Not every cluster');
    expect(ci.open()).toEqual([QUIET, RESTARTS]);
  }, 180_000);
});
