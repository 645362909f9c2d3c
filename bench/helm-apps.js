import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dump, load, loadAll } from 'js-yaml';
import { AGENT, TOLERATION, writeFleet } from './fleet.js';

const REPO_URL = 'https://git.example.com/platform.git';
const CHART = 'charts/database';
const match = { labels: 'tier=database' };
const POLICIES = [
  { name: 'agent', rule: 'containerImage', match, container: 'agent', tag: '2.0' },
  { name: 'tolerate', rule: 'tolerations', match, add: [TOLERATION] },
];

function appAt(index) {
  const [name, namespace] = [`db-${index}`, `team-${Math.floor(index / 10)}`];
  const valuesFile = `values/${name}.yaml`;
  const helmArgs = ['template', name, CHART, `--namespace=${namespace}`, `--values=${valuesFile}`];
  return { index, name, namespace, valuesFile, helmArgs };
}

/** No two are alike, and some pin the agent's tag while the others take the chart's. */
function valuesOf({ index }, complies) {
  const tag = complies ? '2.0' : index % 2 === 0 && '1.1';
  return {
    auth: { database: `service_${index}` },
    configuration: { max_connections: 100 + index },
    primary: {
      resources: { requests: { cpu: `${250 * (1 + (index % 4))}m` } },
      persistence: { size: `${10 * (1 + (index % 7))}Gi` },
      ...(index % 3 === 0 && { nodeSelector: { disk: 'ssd' } }),
      ...(complies && { tolerations: [TOLERATION] }),
    },
    ...(tag && { agent: { image: { tag } } }),
  };
}

function applicationOf(name, namespace, source) {
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name, namespace: 'argocd' },
    spec: {
      project: 'default',
      source: { repoURL: REPO_URL, targetRevision: 'main', ...source },
      destination: { server: 'https://kubernetes.default.svc', namespace },
      syncPolicy: { automated: { selfHeal: true } },
    },
  };
}

const declarationOf = ({ name, namespace, valuesFile }) =>
  applicationOf(name, namespace, { path: CHART, helm: { valueFiles: [`../../${valuesFile}`] } });

function trackedBy(app, object) {
  const { apiVersion, kind, metadata } = object;
  const id = `${app}:${apiVersion.split('/')[0]}/${kind}:${metadata.namespace}/${metadata.name}`;
  return { ...object, metadata: { ...metadata, generation: 1, annotations: { 'argocd.argoproj.io/tracking-id': id } } };
}

function synced(application, sourceType, objects) {
  const resources = objects.map(({ apiVersion, kind, metadata: { name, namespace } }) => {
    const [version, group] = apiVersion.split('/').reverse();
    return { group, version, kind, namespace, name, status: 'Synced' };
  });
  return {
    ...application,
    status: { sourceType, resources, sync: { status: 'Synced' }, health: { status: 'Healthy' } },
  };
}

/** With the API server's defaults, and rolled out. */
function running(statefulSet) {
  const { spec, metadata } = statefulSet;
  const pod = spec.template.spec;
  Object.assign(pod, { dnsPolicy: 'ClusterFirst', restartPolicy: 'Always', schedulerName: 'default-scheduler' });
  for (const container of pod.containers) {
    Object.assign(container, { terminationMessagePath: '/dev/termination-log', terminationMessagePolicy: 'File' });
    for (const port of container.ports) port.protocol = 'TCP';
  }
  const [replicas, revision] = [spec.replicas, `${metadata.name}-7d9f8c6b5`];
  const counts = { replicas, availableReplicas: replicas, readyReplicas: replicas, updatedReplicas: replicas };
  const status = { ...counts, observedGeneration: 1, currentRevision: revision, updateRevision: revision };
  return { ...statefulSet, spec: { ...spec, revisionHistoryLimit: 10 }, status };
}

/** Makes a Git repository of Argo CD apps that share a chart, and gives the programs that can run on it. */
export function helmContestants(folder, amount) {
  const apps = Array.from({ length: amount }, (_, index) => appAt(index));
  const env = { PATH: process.env.PATH, HOME: folder, KUBECONFIG: join(folder, 'no-kubeconfig') };
  const run = (program, args) => execFileSync(program, args, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' });
  const git = (...args) => run('git', ['-c', 'user.name=bench', '-c', 'user.email=bench@example.com', ...args]);
  const write = (file, content) => {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), typeof content === 'string' ? content : dump(content, { noRefs: true }));
  };

  function liveObjectsOf(app) {
    const objects = loadAll(run('helm', app.helmArgs));
    const statefulSet = running(objects.find(({ kind }) => kind === 'StatefulSet'));
    return [trackedBy('root', synced(declarationOf(app), 'Helm', objects)), trackedBy(app.name, statefulSet)];
  }

  function commitWithState({ complies }) {
    for (const app of apps) write(app.valuesFile, valuesOf(app, complies));
    const root = synced(applicationOf('root', 'argocd', { path: 'argocd' }), 'Directory', apps.map(declarationOf));
    writeFleet(join(folder, 'snapshots/prod.json'), 'json', [root, ...apps.flatMap(liveObjectsOf)]);
    git('add', '--all');
    git('commit', '--message=Change');
    return git('rev-parse', 'HEAD').trim();
  }

  cpSync(join(import.meta.dirname, 'chart'), join(folder, CHART), { recursive: true });
  mkdirSync(join(folder, 'snapshots'));
  write('.gitignore', '/.cache\n/*.txt\n');
  write('trueup.yaml', { gitops: { repoURL: REPO_URL, revision: 'main' } });
  write('policies/databases.yaml', POLICIES);
  for (const app of apps) write(`argocd/${app.name}.yaml`, declarationOf(app));
  git('init', '--initial-branch=main');
  const broken = commitWithState({ complies: false });
  const complying = commitWithState({ complies: true });

  function restore(commit) {
    git('reset', '--hard', commit);
    git('clean', '--force', '-d');
  }

  const trueup = (commit, { isCacheWarm = false } = {}) => ({
    command: [process.execPath, join(import.meta.dirname, '../dist/bin.js'), 'synth'],
    before() {
      restore(commit);
      if (!isCacheWarm) rmSync(join(folder, '.cache/trueup'), { recursive: true, force: true });
    },
    check() {
      const edited = git('diff', '--name-only').split('\n').slice(0, -1);
      deepStrictEqual(edited, commit === broken ? apps.map(({ valuesFile }) => valuesFile).sort() : []);
      for (const app of apps)
        deepStrictEqual(load(readFileSync(join(folder, app.valuesFile), 'utf8')), valuesOf(app, true));
    },
  });

  return {
    helm: {
      command: ['sh', '-e', '-c', apps.map(({ helmArgs }) => `helm ${helmArgs.join(' ')}`).join('\n')],
      before: () => restore(broken),
      check: (output) => deepStrictEqual(output.split(`image: ${AGENT}:1.`).length - 1, amount),
    },
    cold: trueup(broken),
    warm: trueup(broken, { isCacheWarm: true }),
    complying: trueup(complying),
  };
}
