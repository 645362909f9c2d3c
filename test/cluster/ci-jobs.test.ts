import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { agent } from '../support/policies.ts';
import { BIN, newProject } from '../support/project.ts';
import { statefulSetManifest, useLab } from './lab/index.ts';

const { cluster } = useLab({ argo: false, controllers: false });

const BRANCH = 'trueup/corrections';

/** Stand-ins for the two forges, which note each call and know of one pull request once it has been opened. */
const FORGE = {
  npm: 'mkdir -p node_modules/.bin && ln -sf "$TRUEUP_BIN" node_modules/.bin/trueup',
  npx: 'shift 2; exec node "$TRUEUP_BIN" "$@"',
  gh: `case "$1 $2" in
    'pr list') cat "$FORGE/open" 2>/dev/null || true ;;
    pr*) echo "$2" >> "$FORGE/calls"; [ "$2" != create ] || echo 7 > "$FORGE/open"; [ "$2" = close ] || cp "\${@: -1}" "$FORGE/body" ;;
  esac`,
  curl: `for word in "$@"; do case $word in description@*|body@*) cp "\${word#*@}" "$FORGE/body" ;; esac; done
  case "$*" in
    *GET*) if [ -e "$FORGE/open" ]; then echo '[{"iid": 7}]'; else echo '[]'; fi ;;
    *notes*) echo comment >> "$FORGE/calls" ;;
    *POST*) echo create >> "$FORGE/calls"; echo 7 > "$FORGE/open" ;;
    *state_event=close*) echo close >> "$FORGE/calls" ;;
    *PUT*) echo edit >> "$FORGE/calls" ;;
  esac`,
};

const SYSTEMS = {
  github(project, job, facts) {
    const { steps, env: jobEnv } = parse(project.read('.github/workflows/trueup.yaml')).jobs[job];
    const values = {
      KUBECONFIG_TEXT: readFileSync(cluster.kubeconfig, 'utf8'),
      BASE: facts.base ?? 'main',
      BRANCH,
      NUMBER: '7',
    };
    return steps
      .filter((step) => step.run)
      .map((step) => ({
        script: step.run,
        env: Object.fromEntries(Object.keys({ ...jobEnv, ...step.env }).map((name) => [name, values[name] ?? ''])),
      }));
  },
  gitlab(project, job, facts) {
    const pipeline = parse(project.read('.gitlab-ci.yml'));
    const env = {
      TRUEUP_KUBECONFIG: cluster.kubeconfig,
      TRUEUP_VERIFY_KUBECONFIG: cluster.kubeconfig,
      TRUEUP_TOKEN: 'token',
      TRUEUP_COMMENT_TOKEN: 'token',
      CI_PROJECT_URL: facts.remote.replace(/\.git$/, ''),
      CI_SERVER_HOST: 'git.example.com',
      CI_COMMIT_BRANCH: 'main',
      CI_MERGE_REQUEST_DIFF_BASE_SHA: facts.base,
    };
    return [{ script: [...pipeline['.trueup'].before_script, ...pipeline[`trueup:${job}`].script].join('\n'), env }];
  },
};

it('writes a workflow that actionlint accepts', async () => {
  const project = newProject();
  await project.succeed('init');
  expect(spawnSync('actionlint', [project.path('.github/workflows/trueup.yaml')], { encoding: 'utf8' })).toMatchObject({
    status: 0,
    stdout: '',
  });
});

it.each(Object.keys(SYSTEMS))('the %s jobs open, check, update and close one pull request', async (system) => {
  cluster.create(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: system } },
    statefulSetManifest('db', system),
  );
  const forge = newProject(
    Object.fromEntries(
      Object.entries(FORGE).map(([name, script]) => [`bin/${name}`, `#!/usr/bin/env bash\n${script}\n`]),
    ),
  );
  for (const name of Object.keys(FORGE)) chmodSync(forge.path(`bin/${name}`), 0o755);
  const remote = forge.path('platform.git');
  execFileSync('git', ['init', '--quiet', '--bare', '--initial-branch=main', remote]);

  const project = newProject();
  await project.succeed('init', '--ci', system);
  const push = (...policies) => {
    const commit = project.policies(...policies).commit();
    project.git('push', remote, 'main');
    return commit;
  };
  const runJob = (job, branch, base) => {
    const clone = newProject();
    clone.git('clone', `--branch=${branch}`, `file://${remote}`, '.');
    const runner = {
      ...clone.env,
      PATH: `${forge.path('bin')}:${clone.env.PATH}`,
      HOME: forge.directory,
      FORGE: forge.directory,
      TRUEUP_BIN: BIN,
      RUNNER_TEMP: forge.directory,
      GITHUB_STEP_SUMMARY: forge.path('summary'),
    };
    const run = ({ script, env }) =>
      execFileSync('bash', ['-eo', 'pipefail', '-c', script], {
        cwd: clone.directory,
        env: { ...runner, ...env },
        encoding: 'utf8',
        stdio: 'pipe',
      });
    return SYSTEMS[system](project, job, { base, remote }).map(run).join('');
  };
  const onBranch = (...args) => project.git(`--git-dir=${remote}`, ...args);
  const match = { namespaces: [system] };

  project.write({ 'snapshots/sample': null, policies: null });
  const base = push(agent('2.0', { match }));
  runJob('propose', 'main');
  expect(forge.read('body')).toContain('**1 change · 1 pod restart**');
  expect(onBranch('diff', '--name-only', 'main', BRANCH)).toMatch(
    /^.*guard\/policy.yaml\nmanifests\/prod\/apply\/.*statefulset_db.yaml\nmanifests\/prod\/record.json\n(snapshots\/prod\/.*\n?)+$/,
  );
  expect(runJob('check', BRANCH, base)).toMatch(/The output is up to date.[\s\S]*only the planned fields would change/);

  const first = onBranch('rev-parse', BRANCH);
  runJob('propose', 'main');
  expect(onBranch('rev-parse', BRANCH)).toBe(first);
  push(agent('3.0', { match }));
  runJob('propose', 'main');
  expect(forge.read('body')).toContain('agent:3.0');
  expect(onBranch('grep', '--count', 'agent:3.0', BRANCH, '--', 'manifests/prod/apply')).toMatch(/:1$/);

  const stale = newProject();
  stale.git('clone', `--branch=${BRANCH}`, remote, '.');
  stale.policies(agent('4.0', { match })).commit();
  stale.git('push', 'origin', 'HEAD:stale');
  expect(() => runJob('check', 'stale', base)).toThrow(/trueup synth/);

  await project.policies(agent('1.0', { match })).synth('--kubeconfig', cluster.kubeconfig);
  push(agent('1.0', { match }));
  runJob('propose', 'main');
  expect(forge.read('calls').trim().split('\n')).toEqual(['create', 'comment', 'edit', 'edit', 'comment', 'close']);
});
