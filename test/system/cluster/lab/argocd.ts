import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { eventually, freePorts } from './processes.ts';

const APPLICATIONS = 'applications.argoproj.io';

const sourcesOf = ({ source, sources, sourceHydrator }) => sources ?? [source ?? sourceHydrator.drySource];

/** Argo CD's controller and repo server, with Redis, syncing from `file://` repositories. */
export class ArgoCd {
  constructor(cluster, env = {}) {
    this.cluster = cluster;
    this.env = env;
  }

  envOf(binary) {
    const folders = ['HOME', 'TMPDIR', 'ARGOCD_SSH_DATA_PATH', 'ARGOCD_TLS_DATA_PATH', 'ARGOCD_PLUGINSOCKFILEPATH'];
    return {
      ARGOCD_BINARY_NAME: binary,
      // Makes the in-cluster destination mean the kubeconfig.
      ARGOCD_FAKE_IN_CLUSTER: 'true',
      KUBECONFIG: this.cluster.kubeconfig,
      ARGOCD_GPG_ENABLED: 'false',
      ...Object.fromEntries(folders.map((name) => [name, this.cluster.folder])),
      ...this.env,
    };
  }

  async start() {
    const { cluster } = this;
    const { processes, folder } = cluster;
    await cluster.defineKinds(['Application.argoproj.io/v1alpha1', 'AppProject.argoproj.io/v1alpha1']);
    await cluster.namespace('argocd');
    const metadata = (name) => ({ name, namespace: 'argocd', labels: { 'app.kubernetes.io/part-of': 'argocd' } });
    const anything = {
      sourceRepos: ['*'],
      destinations: [{ server: '*', namespace: '*' }],
      clusterResourceWhitelist: [{ group: '*', kind: '*' }],
    };
    cluster.create(
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: metadata('argocd-cm') },
      {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: metadata('argocd-secret'),
        stringData: { 'server.secretkey': randomUUID() },
      },
      { apiVersion: 'argoproj.io/v1alpha1', kind: 'AppProject', metadata: metadata('default'), spec: anything },
    );

    const [redisPort, repoPort, repoMetrics, controllerMetrics] = await freePorts(4);
    const redis = `127.0.0.1:${redisPort}`;
    this.repoServer = `127.0.0.1:${repoPort}`;
    await processes.start('redis', 'redis-server', [
      '--bind',
      '127.0.0.1',
      '--port',
      `${redisPort}`,
      '--save',
      '',
      '--dir',
      folder,
    ]);
    const repoFlags = {
      address: '127.0.0.1',
      port: repoPort,
      'metrics-address': '127.0.0.1',
      'metrics-port': repoMetrics,
      redis,
      'disable-tls': true,
    };
    await processes.start('repo', 'argocd', repoFlags, this.envOf('argocd-repo-server'));
    await processes.ready('repo', () => expect(processes.log('repo')).toContain('starting grpc server'));
    const hydrating = this.env.ARGOCD_HYDRATOR_ENABLED && { 'commit-server': await this.startCommitServer() };
    const controllerFlags = {
      ...hydrating,
      'repo-server': this.repoServer,
      'repo-server-plaintext': true,
      'metrics-port': controllerMetrics,
      redis,
    };
    await processes.start('argocd', 'argocd', controllerFlags, this.envOf('argocd-application-controller'));
    await processes.ready('argocd', () => expect(processes.log('argocd')).toContain('subscribed to settings updates'));
    return this;
  }

  /** The hydrator pushes through this. */
  async startCommitServer() {
    const { processes } = this.cluster;
    const [port, metrics] = await freePorts(2);
    const flags = { address: '127.0.0.1', port, 'metrics-address': '127.0.0.1', 'metrics-port': metrics };
    await processes.start('commits', 'argocd', flags, this.envOf('argocd-commit-server'));
    return `127.0.0.1:${port}`;
  }

  async startApplicationSets() {
    const { processes } = this.cluster;
    await this.cluster.defineKinds(['ApplicationSet.argoproj.io/v1alpha1'], 'Namespaced', { status: {} });
    const [metrics, probe, webhook] = await freePorts(3);
    const flags = {
      'argocd-repo-server': this.repoServer,
      'repo-server-plaintext': true,
      'metrics-addr': `127.0.0.1:${metrics}`,
      'probe-addr': `127.0.0.1:${probe}`,
      'webhook-addr': `127.0.0.1:${webhook}`,
    };
    await processes.start('sets', 'argocd', flags, this.envOf('argocd-applicationset-controller'));
    await processes.ready('sets', () => expect(processes.log('sets')).toContain('Starting workers'));
  }

  /** Argo CD cannot tell by itself that an address with a port is a registry. */
  addOciRegistry(url) {
    this.cluster.create({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'registry', namespace: 'argocd', labels: { 'argocd.argoproj.io/secret-type': 'repository' } },
      stringData: { name: 'registry', type: 'helm', enableOCI: 'true', url },
    });
  }

  /** Lets Argo CD deploy to another cluster, and gives the settings for that. */
  serve(name, cluster) {
    const config = {
      bearerToken: cluster.token,
      tlsClientConfig: { caData: readFileSync(cluster.authority, 'base64') },
    };
    this.cluster.create({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name, namespace: 'argocd', labels: { 'argocd.argoproj.io/secret-type': 'cluster' } },
      stringData: { name, server: cluster.server, config: JSON.stringify(config) },
    });
    return { destination: { name } };
  }

  repoUrlOf(project) {
    return `file://${project.directory}`;
  }

  /** What the last sync of an app said. */
  messageOf(name) {
    return this.cluster.get(APPLICATIONS, name, 'argocd').status.operationState.message;
  }

  /** The Applications that read a project's repository. */
  apps(project) {
    return this.cluster
      .list(APPLICATIONS, 'argocd')
      .filter(({ spec }) => sourcesOf(spec).some(({ repoURL }) => repoURL === project.repoURL));
  }

  /** Someone else's app, which deploys a folder of the project's repository. */
  deploy(
    project,
    name,
    namespace,
    { path = `apps/${name}`, source = {}, syncPolicy = { automated: { selfHeal: true } } } = {},
  ) {
    const spec = {
      project: 'default',
      source: { repoURL: project.repoURL, targetRevision: 'main', path, ...source },
      destination: { server: 'https://kubernetes.default.svc', namespace },
      syncPolicy,
    };
    this.cluster.create({
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name, namespace: 'argocd' },
      spec,
    });
  }

  deployChart(project, name, namespace) {
    this.deploy(project, name, namespace);
  }

  /** Waits until exactly the expected apps exist, and each is Synced with the last commit, or has failed as expected. */
  async settle(project, { failing = [], unsynced = [] } = {}) {
    const revision = project.git('rev-parse', 'HEAD');
    const wanted = project.hasRoot ? project.syncedApps() : [];
    const refreshed = new Map();
    return eventually(() => {
      const apps = this.apps(project);
      // Right after a sync Argo CD may compare with its cache of before. Its own poll, in minutes, would put that right.
      const isDue = ({ metadata: { name }, status, operation }) =>
        !refreshed.has(name) ||
        (status?.sync?.status === 'OutOfSync' && !operation && Date.now() - refreshed.get(name) > 10_000);
      const stale = apps.filter(isDue).map(({ metadata }) => metadata.name);
      if (stale.length > 0)
        this.cluster.kubectl(['annotate', '--overwrite', APPLICATIONS, ...stale, 'argocd.argoproj.io/refresh=normal']);
      for (const name of stale) refreshed.set(name, Date.now());

      const names = apps.map(({ metadata }) => metadata.name);
      expect(names.filter((name) => name.startsWith('trueup.')).sort()).toEqual(wanted);
      for (const { metadata, status, operation } of apps) {
        const seen = status?.sync?.revisions?.find((candidate) => candidate === revision) ?? status?.sync?.revision;
        const state = {
          name: metadata.name,
          revision: seen,
          conditions: status?.conditions ?? [],
        };
        const detail = `${metadata.name}: ${status?.operationState?.message}`;
        if (failing.includes(metadata.name)) {
          expect(status?.operationState?.syncResult?.revision, detail).toBe(revision);
          expect(status.operationState.message, detail).toMatch(/failed|unsuccessfully|not valid/i);
        } else if (unsynced.includes(metadata.name)) {
          expect(state.revision, detail).toBe(revision);
        } else {
          expect({ ...state, sync: status?.sync?.status, operation }, detail).toEqual({
            name: metadata.name,
            revision,
            conditions: [],
            sync: 'Synced',
          });
        }
      }
      return apps;
    });
  }

  /** Settles apps that other apps and ApplicationSets declare: each has to be Synced with its latest declaration. */
  async settleEstate(project, names) {
    await eventually(() => {
      const apps = this.cluster.list(APPLICATIONS, 'argocd');
      expect(apps.map(({ metadata }) => metadata.name)).toEqual(expect.arrayContaining(names));
    });
    await this.settle(project);
    await eventually(() => {
      for (const { metadata, spec, status, operation } of this.cluster.list(APPLICATIONS, 'argocd')) {
        const detail = `${metadata.name}: ${JSON.stringify(status?.conditions ?? status?.operationState?.message)}`;
        expect({ sync: status?.sync?.status, operation }, detail).toEqual({ sync: 'Synced' });
        expect(sourcesOf(status.sync.comparedTo), detail).toEqual(sourcesOf(spec));
      }
    });
  }

  /** Leaves what the apps deployed. */
  forget(project) {
    const names = this.apps(project)
      .map(({ metadata }) => metadata.name)
      .sort();
    if (names.length > 0) this.cluster.kubectl(['delete', APPLICATIONS, '--ignore-not-found', ...names]);
  }
}
