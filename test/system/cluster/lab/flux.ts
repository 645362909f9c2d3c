import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { expect } from 'vitest';
import { readKubernetesYaml } from '../../../../src/core/kube/read-yaml.js';
import { eventually, freePorts } from './processes.ts';

const NAMESPACE = 'flux-system';
const REQUESTED_AT = 'reconcile.fluxcd.io/requestedAt';
const EVERY_KIND =
  'kustomizations,helmreleases,artifactgenerators,helmcharts,gitrepositories,ocirepositories,helmrepositories,buckets';

const readinessOf = ({ status }) => status?.conditions?.find(({ type }) => type === 'Ready') ?? {};
/** Flux has an app for each leaf of each namespace. The tests name only the leaf, as Argo CD's apps do. */
const withoutNamespace = (name) => name.replace(/^(trueup\.[^.]+)\.[^.]+(\.[^.]+)$/, '$1$2');

function expectReady(object) {
  const { status, observedGeneration, message } = readinessOf(object);
  expect([status, observedGeneration], `${object.metadata.name}: ${message}`).toEqual([
    'True',
    object.metadata.generation,
  ]);
}

/** Flux's kinds, as its command line has them, and its namespace. */
export async function defineFluxKinds(cluster) {
  const objects = readKubernetesYaml(cluster.run('flux', ['install', '--export', '--components-extra=source-watcher']));
  cluster.create(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } },
    objects.filter((object) => object?.kind === 'CustomResourceDefinition'),
  );
  await eventually(() => cluster.list(EVERY_KIND));
}

/** Flux's own controllers, and a Git server for the projects, all on loopback. */
export class Flux {
  settings = { controller: 'flux' };

  constructor(cluster, env = {}) {
    this.cluster = cluster;
    this.env = env;
  }

  async start() {
    await defineFluxKinds(this.cluster);
    this.server = new Worker(new URL('./git-server.worker.js', import.meta.url), { workerData: { root: tmpdir() } });
    this.server.unref();
    [this.port] = await once(this.server, 'message');
    const generated = { 'feature-gates': 'ExternalArtifact=true' };
    await Promise.all([
      this.startController('source-controller', await this.storageFlags('sources')),
      this.startController('kustomize-controller', generated),
      this.startController('helm-controller', generated),
    ]);
    return this;
  }

  async startArtifactGenerators() {
    await this.startController('source-watcher', await this.storageFlags('generated'));
  }

  async storageFlags(name) {
    const [address, path] = [`127.0.0.1:${await freePorts(1)}`, join(this.cluster.folder, name)];
    mkdirSync(path);
    return { 'storage-path': path, 'storage-addr': address, 'storage-adv-addr': address };
  }

  async startController(program, more) {
    const { processes, folder, kubeconfig } = this.cluster;
    const flags = { 'metrics-addr': '0', 'health-addr': '0', 'requeue-dependency': '300ms', ...more };
    const env = { KUBECONFIG: kubeconfig, HOME: folder, TMPDIR: folder, RUNTIME_NAMESPACE: NAMESPACE, ...this.env };
    await processes.start(program, program, flags, env);
    await processes.ready(program, () => expect(processes.log(program)).toContain('Starting workers'));
  }

  /** Lets Flux deploy to another cluster, and gives the settings for that. Flux reads no file that a kubeconfig names. */
  serve(name, { kubeconfig, server, authority }) {
    const config = JSON.parse(readFileSync(kubeconfig, 'utf8'));
    config.clusters[0].cluster = { server, 'certificate-authority-data': readFileSync(authority, 'base64') };
    const metadata = { name, namespace: NAMESPACE };
    this.cluster.create({ apiVersion: 'v1', kind: 'Secret', metadata, stringData: { value: JSON.stringify(config) } });
    return { kubeConfig: { secretRef: { name } } };
  }

  repoUrlOf(project) {
    return `http://127.0.0.1:${this.port}/${basename(project.directory)}`;
  }

  /** Makes a project the source `flux-system`, as a bootstrap does. */
  bootstrap(project) {
    if (this.project === project) return;
    this.project = project;
    this.cluster.create({
      apiVersion: 'source.toolkit.fluxcd.io/v1',
      kind: 'GitRepository',
      metadata: { name: NAMESPACE, namespace: NAMESPACE },
      spec: { url: project.repoURL, ref: { branch: 'main' }, interval: '1h' },
    });
  }

  apps() {
    return this.cluster.list('kustomizations', NAMESPACE);
  }

  /** What the last sync of an app said. */
  messageOf(name) {
    return readinessOf(this.apps().find(({ metadata }) => withoutNamespace(metadata.name) === name)).message;
  }

  /** Someone else's app, which deploys a folder of the project's repository. */
  deploy(project, name, namespace, { path = `apps/${name}`, spec = {} } = {}) {
    this.bootstrap(project);
    const sourceRef = { kind: 'GitRepository', name: NAMESPACE };
    this.cluster.create({
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata: { name, namespace: NAMESPACE },
      spec: { sourceRef, path, targetNamespace: namespace, interval: '1h', prune: false, ...spec },
    });
  }

  /** The same for a folder that is a chart. Nothing here makes pods ready, so the release does not wait for them. */
  deployChart(project, name, namespace) {
    this.bootstrap(project);
    this.cluster.create(this.releaseOf(name, namespace));
  }

  releaseOf(name, namespace) {
    const sourceRef = { kind: 'GitRepository', name: NAMESPACE, namespace: NAMESPACE };
    const chart = { spec: { chart: `./apps/${name}`, sourceRef, reconcileStrategy: 'Revision' } };
    return {
      apiVersion: 'helm.toolkit.fluxcd.io/v2',
      kind: 'HelmRelease',
      metadata: { name, namespace },
      spec: { chart, interval: '1h', install: { disableWait: true }, upgrade: { disableWait: true } },
    };
  }

  /** Has some objects reconciled now, as at their interval. */
  request(objects) {
    const items = objects.map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
      apiVersion,
      kind,
      metadata: { name, namespace },
    }));
    // An app takes over kubectl's fields in the objects that it deploys, and would drop the request.
    const args = ['annotate', '--overwrite', '--field-manager=flux', '--filename=-', `${REQUESTED_AT}=${randomUUID()}`];
    if (items.length > 0) this.cluster.kubectl(args, { apiVersion: 'v1', kind: 'List', items });
  }

  /** Waits until all that `read` gives has been reconciled anew, and passes a check. */
  reconcile(read, check) {
    const requested = new Set();
    return eventually(() => {
      const objects = read();
      const isHandled = ({ metadata, status }) =>
        requested.has(metadata.uid) && status?.lastHandledReconcileAt === metadata.annotations[REQUESTED_AT];
      const waiting = objects.filter((object) => !isHandled(object) && !object.spec.suspend);
      const due = waiting.filter(({ metadata }) => !requested.has(metadata.uid));
      this.request(due);
      for (const { metadata } of due) requested.add(metadata.uid);
      expect(waiting.map((object) => `${object.metadata.name}: ${readinessOf(object).message}`)).toEqual([]);
      check(objects);
      return objects;
    }, 60);
  }

  /** Has every source fetch what there is now. */
  refreshSources() {
    return this.reconcile(
      () => this.cluster.list('gitrepositories,ocirepositories,buckets'),
      (sources) => sources.forEach(expectReady),
    );
  }

  /** Waits until the source has the last commit, and gives that as Flux spells it. */
  async fetch(project) {
    this.bootstrap(project);
    const revision = `main@sha1:${project.git('rev-parse', 'main')}`;
    await this.reconcile(
      () => [this.cluster.get('gitrepository', NAMESPACE, NAMESPACE)],
      ([source]) => expect(source.status.artifact?.revision, readinessOf(source).message).toBe(revision),
    );
    return revision;
  }

  /** Waits until exactly the expected apps exist, and each has applied the last commit anew, or has failed as expected. */
  async settle(project, { failing = [], unsynced = [] } = {}) {
    const revision = await this.fetch(project);
    const wanted = project.hasRoot ? project.syncedApps() : [];
    const check = (apps) => {
      const names = apps.map(({ metadata }) => metadata.name);
      expect(names.filter((name) => name.startsWith('trueup.')).sort()).toEqual(wanted);
      for (const app of apps) {
        const { metadata, spec, status } = app;
        const { reason, message } = readinessOf(app);
        const isAmong = (list) => list.includes(metadata.name) || list.includes(withoutNamespace(metadata.name));
        if (isAmong(unsynced)) continue;
        const detail = `${metadata.name}: ${message}`;
        expect(reason, detail).toBe(isAmong(failing) ? 'ReconciliationFailed' : 'ReconciliationSucceeded');
        if (spec.sourceRef.name === NAMESPACE) expect(status.lastAttemptedRevision, detail).toBe(revision);
      }
    };
    const apps = await this.reconcile(() => this.apps(), check);
    await this.settleReleases(revision);
    return apps;
  }

  /** Waits until the releases have installed their latest declarations, with the chart of this revision if that is in Git. */
  settleReleases(revision, isDue = () => true) {
    return this.reconcile(
      () => this.cluster.list('helmreleases').filter(isDue),
      (releases) => {
        releases.forEach(expectReady);
        for (const { status } of releases.filter(({ spec }) => spec.chart?.spec.reconcileStrategy === 'Revision'))
          expect(revision).toContain(/\+(\w+)/.exec(status.history[0].chartVersion)[1]);
      },
    );
  }

  /** Leaves what the apps deployed: Flux prunes nothing for an app that is suspended. */
  forget(project) {
    if (this.project !== project) return;
    this.project = undefined;
    const items = this.cluster.list('kustomizations,helmreleases');
    const suspend = ['patch', '--type=merge', '--patch={"spec":{"suspend":true}}', '--filename=-'];
    if (items.length > 0) this.cluster.kubectl(suspend, { apiVersion: 'v1', kind: 'List', items });
    this.cluster.kubectl(['delete', EVERY_KIND, '--all', '--all-namespaces']);
  }
}
