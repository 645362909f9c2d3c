import { deepStrictEqual, match, strictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dump, loadAll } from 'js-yaml';
import { TOLERATION } from './fleet.js';

const REPO_URL = 'https://git.example.com/company.git';
const SETTINGS = { gitops: { controller: 'flux', repoURL: REPO_URL, revision: 'main' } };
const CHART = 'charts/service';
const ENVIRONMENTS = ['dev', 'test', 'demo', 'staging', 'prod'];
const RELEASES_PER_TEAM = 10;
const SOURCE = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };
const KUSTOMIZATION = { apiVersion: 'kustomize.toolkit.fluxcd.io/v1', kind: 'Kustomization' };
const RELEASE = { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease' };
const GIT_REPOSITORY = {
  apiVersion: 'source.toolkit.fluxcd.io/v1',
  kind: 'GitRepository',
  metadata: { name: 'flux-system', namespace: 'flux-system' },
  spec: { url: REPO_URL, ref: { branch: 'main' }, interval: '1m' },
};
const DEFAULTS = { interval: '1m', prune: true, sourceRef: SOURCE };
const CORRECTED = { tolerations: [TOLERATION], terminationGracePeriodSeconds: 60, memoryRequests: '256Mi' };
const inStaging = { clusters: ['staging'], kinds: ['Deployment'] };
const POLICIES = [
  { name: 'tolerate', rule: 'tolerations', match: inStaging, add: [TOLERATION] },
  {
    name: 'floors',
    rule: 'fields',
    match: inStaging,
    atLeast: {
      'spec.template.spec.terminationGracePeriodSeconds': CORRECTED.terminationGracePeriodSeconds,
      'spec.template.spec.containers[*].resources.requests.memory': CORRECTED.memoryRequests,
    },
  },
];

export const COMPANY_KINDS = [KUSTOMIZATION, RELEASE, GIT_REPOSITORY].map(
  ({ kind, apiVersion }) => `${kind}.${apiVersion}`,
);

/** The last release of each team has no patch file in any environment. */
function teamAt(index) {
  const team = `team-${index}`;
  const releases = Array.from({ length: RELEASES_PER_TEAM }, (_, i) => ({
    team,
    name: `service-${index}-${i}`,
    hasPatch: i < RELEASES_PER_TEAM - 1,
  }));
  return { team, releases };
}

const patchValuesOf = (environment) => ({ environment: { STAGE: environment } });

function releaseOf({ name, team }, values) {
  const spec = {
    interval: '5m',
    chart: { spec: { chart: CHART, sourceRef: SOURCE } },
    values: { image: `registry.example.com/${name}:1.0`, ...values },
  };
  return { ...RELEASE, metadata: { name, namespace: team }, spec };
}

const syncOf = (name, spec) => ({ ...KUSTOMIZATION, metadata: { name, namespace: 'flux-system' }, spec });

function filesOf(teams) {
  const files = {
    'clusters/defaults.yaml': syncOf('any', DEFAULTS),
    'trueup.yaml': SETTINGS,
    'policies/staging.yaml': POLICIES,
    '.gitignore': '/.cache\n/.work\n/*.txt\n',
  };
  for (const { team, releases } of teams) {
    files[`apps/${team}/base/kustomization.yaml`] = {
      resources: releases.map(({ name }) => `../${name}/release.yaml`),
    };
    for (const release of releases) files[`apps/${team}/${release.name}/release.yaml`] = releaseOf(release);
    for (const environment of ENVIRONMENTS) {
      const patched = releases.filter(({ hasPatch }) => hasPatch);
      files[`clusters/${environment}/${team}.yaml`] = syncOf(team, { path: `./apps/${team}/${environment}` });
      files[`apps/${team}/${environment}/kustomization.yaml`] = {
        resources: ['../base'],
        patches: patched.map(({ name }) => ({ path: `../${name}/${environment}.yaml` })),
      };
      for (const { name } of patched) {
        const spec = { values: patchValuesOf(environment) };
        files[`apps/${team}/${name}/${environment}.yaml`] = { ...RELEASE, metadata: { name, namespace: team }, spec };
      }
    }
  }
  for (const environment of ENVIRONMENTS) {
    files[`clusters/${environment}/root.yaml`] = syncOf('flux-system', {
      ...DEFAULTS,
      path: `./clusters/${environment}`,
    });
    files[`clusters/${environment}/source.yaml`] = GIT_REPOSITORY;
    files[`clusters/${environment}/kustomization.yaml`] = {
      resources: ['root.yaml', 'source.yaml', ...teams.map(({ team }) => `${team}.yaml`)],
      patches: [{ path: '../defaults.yaml', target: { kind: 'Kustomization' } }],
    };
  }
  return files;
}

function appliedBy(controller, name, namespace, object) {
  const prefix = `${controller}.toolkit.fluxcd.io`;
  const labels = { [`${prefix}/name`]: name, [`${prefix}/namespace`]: namespace };
  return { ...object, metadata: { ...object.metadata, labels, generation: 1 } };
}

/**
 * Makes a Flux repository with a base for each team, a patch of each release for each environment, and a library chart.
 * Every environment has a snapshot, and the policies are for staging. Gives its live objects, and the steps to time.
 */
export function company(folder, amount, kubeconfig) {
  const teams = Array.from({ length: amount / RELEASES_PER_TEAM }, (_, index) => teamAt(index));
  const releases = teams.flatMap((one) => one.releases);
  const env = { PATH: process.env.PATH, HOME: folder, KUBECONFIG: kubeconfig };
  const run = (program, args, input) =>
    execFileSync(program, args, { cwd: folder, env, input, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 });
  const git = (...args) => run('git', ['-c', 'user.name=bench', '-c', 'user.email=bench@example.com', ...args]);
  const write = (file, content) => {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), typeof content === 'string' ? content : dump(content, { noRefs: true }));
  };
  const commit = () => {
    git('add', '--all');
    git('commit', '--allow-empty', '--message=Change');
  };
  const cli = (...args) => [process.execPath, join(import.meta.dirname, '../dist/bin.js'), ...args];
  const trueup = (...args) => run(process.execPath, cli(...args).slice(1));
  const releaseIn = (environment, release, values) =>
    releaseOf(release, { ...(release.hasPatch && patchValuesOf(environment)), ...values });

  function stateOf(environment, values) {
    // Releases differ only in their names, so one render of each sort stands for all.
    const rendered = [false, true].map((hasPatch) => {
      const { spec } = releaseIn(environment, { name: 'any-service', hasPatch }, values);
      return run('helm', ['template', 'any-service', CHART, '--values=-'], dump(spec.values));
    });
    const ready = { replicas: 2, readyReplicas: 2, updatedReplicas: 2, availableReplicas: 2, observedGeneration: 1 };
    const ofRelease = ({ name, team, hasPatch }) =>
      loadAll(rendered[Number(hasPatch)].replaceAll('any-service', name))
        .filter(Boolean)
        .map((object) => ({
          ...object,
          metadata: { name, namespace: team },
          ...(object.kind === 'Deployment' && { status: ready }),
        }))
        .map((object) => appliedBy('helm', name, team, object));
    const syncs = [
      syncOf('flux-system', { ...DEFAULTS, path: `./clusters/${environment}` }),
      ...teams.map(({ team }) => syncOf(team, { ...DEFAULTS, path: `./apps/${team}/${environment}` })),
    ];
    return [
      ...[GIT_REPOSITORY, ...syncs].map((object) => appliedBy('kustomize', 'flux-system', 'flux-system', object)),
      ...releases.map((one) => appliedBy('kustomize', one.team, 'flux-system', releaseIn(environment, one, values))),
      ...releases.flatMap(ofRelease),
    ];
  }

  function exportOf(environment, values) {
    const items = stateOf(environment, values);
    write(`.work/${environment}.json`, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    return [`--state=.work/${environment}.json`, `--cluster=${environment}`];
  }

  cpSync(join(import.meta.dirname, 'service'), join(folder, CHART), { recursive: true });
  for (const [file, content] of Object.entries(filesOf(teams))) write(file, content);
  git('init', '--initial-branch=main');
  for (const environment of ENVIRONMENTS.filter((one) => one !== 'staging'))
    trueup('snapshot', ...exportOf(environment));
  commit();

  const live = stateOf('staging');
  const builds = live.flatMap((object) => {
    const { kind, metadata, spec } = object;
    const file = `.work/${kind}-${metadata.name}.yaml`;
    if (kind === 'Kustomization') {
      write(file, object);
      return `flux build kustomization ${metadata.name} --path=${spec.path} --kustomization-file=${file} --dry-run --kubeconfig=${kubeconfig}`;
    }
    if (kind !== 'HelmRelease') return [];
    write(file, spec.values);
    return `helm template ${metadata.name} ${CHART} --namespace=${metadata.namespace} --values=${file}`;
  });
  write('.work/build.sh', builds.join('\n'));

  const emptyCache = () => rmSync(join(folder, '.cache/trueup'), { recursive: true, force: true });
  const restore = () => {
    git('reset', '--hard');
    git('clean', '--force', '-d');
  };
  const editedApps = () => git('diff', '--name-only', '--', 'apps', 'charts', 'clusters').split('\n').slice(0, -1);
  const expectOwnFilesEdited = () =>
    deepStrictEqual(
      editedApps(),
      releases
        .map(
          ({ team, name, hasPatch }) => `apps/${team}/${hasPatch ? `${name}/staging` : 'staging/kustomization'}.yaml`,
        )
        .sort(),
    );
  /** Someone else changes a line of a release, in a way that no policy minds. */
  const changeOneLine = (from, to) => {
    commit();
    const file = 'apps/team-0/service-0-0/release.yaml';
    write(file, readFileSync(join(folder, file), 'utf8').replace(from, to));
    commit();
  };

  // Each step starts from what the one before it has left.
  const steps = {
    'build once': {
      command: ['sh', '-e', '.work/build.sh'],
      check: (output) => strictEqual(output.split('kind: Deployment').length - 1, amount),
    },
    'snapshot, empty cache': { command: cli('snapshot', ...exportOf('staging')), before: emptyCache },
    plan: {
      command: cli('plan'),
      before: commit,
      check: (output) =>
        match(output, new RegExp(`staging: ${amount.toLocaleString('en').replace(',', ',?')} changes`)),
    },
    explain: {
      command: cli('explain', 'Deployment/team-0/service-0-0', '--cluster=staging'),
      check: (output) => match(output, /Route: source/),
    },
    propose: {
      command: cli('propose', '--dry-run'),
      check: (output) => strictEqual(output.match(/^Would push/gm).length, 1),
    },
    'propose, by team': {
      command: cli('propose', '--dry-run'),
      before: () => write('trueup.yaml', { ...SETTINGS, pullRequests: { splitBy: 'namespace' } }),
      check: (output) => strictEqual(output.match(/^Would push/gm).length, teams.length),
    },
    synth: { command: cli('synth'), before: restore, check: expectOwnFilesEdited },
    'synth, empty cache, all held': {
      command: cli('synth'),
      before() {
        restore();
        emptyCache();
        write('mirror/kustomization.yaml', {
          resources: ['../clusters/staging', ...teams.map(({ team }) => `../apps/${team}/staging`)],
        });
      },
      check: () => deepStrictEqual(editedApps(), []),
    },
    'synth, empty cache': {
      command: cli('synth'),
      before() {
        restore();
        emptyCache();
      },
      check: expectOwnFilesEdited,
    },
    verify: { command: cli('verify', `--kubeconfig=${kubeconfig}`, '--cluster=staging') },
    '--check, before the sync': { command: cli('synth', '--check'), before: () => changeOneLine('5m', '6m') },
    check: { command: cli('check', '--base=HEAD~'), check: (output) => match(output, /check passed/) },
    '--check, after the sync': {
      command: cli('synth', '--check'),
      before() {
        trueup('snapshot', ...exportOf('staging', CORRECTED));
        trueup('synth');
        changeOneLine('6m', '7m');
      },
    },
    undo: {
      command: cli('undo', ...POLICIES.map(({ name }) => name)),
      before: () => rmSync(join(folder, 'policies/staging.yaml')),
      check: expectOwnFilesEdited,
    },
  };
  return { live, steps };
}
