import { afterAll, beforeAll, inject, onTestFinished } from 'vitest';
import { diffObjects } from '../../../../src/core/kube/diff.js';
import { formatPath } from '../../../../src/core/kube/field-path.js';
import { readKubernetesYaml } from '../../../../src/core/kube/read-yaml.js';
import { TestProject } from '../../../support/project.ts';
import { ArgoCd } from './argocd.ts';
import { ControlPlane } from './control-plane.ts';
import { Flux } from './flux.ts';

export { inFolder, serveCharts } from './chart-servers.ts';
export { defineFluxKinds } from './flux.ts';
export { installGuard } from './guard.ts';
export { eventually } from './processes.ts';
export * from './workloads.ts';

/** The tests of delivery run twice: on Argo CD, and with `npm run test:flux` on Flux. */
export const isFlux = inject('controller') === 'flux';

/** A project that is also the Git repository that the controller reads. */
class GitOpsProject extends TestProject {
  hasRoot = false;

  constructor(lab, namespaces) {
    super();
    this.lab = lab;
    this.repoURL = lab.controller?.repoUrlOf(this) ?? `file://${this.directory}`;
    this.namespaces = namespaces;
    this.env.KUBECONFIG = lab.cluster.kubeconfig;
    this.write({ '.gitignore': '.kube\n.cache\n' }).settings({});
  }

  settings({ gitops, ...rest }) {
    const usual = { repoURL: this.repoURL, revision: 'main', ...this.lab.controller?.settings };
    return this.write({ 'trueup.yaml': { gitops: { ...usual, ...gitops }, ...rest } });
  }

  /** The tests of a file share a cluster, so each keeps to its own namespaces. */
  policies(...policies) {
    return super.policies(
      ...policies.map((policy) => ({ ...policy, match: { namespaces: this.namespaces, ...policy.match } })),
    );
  }

  /** The raw export of the README. */
  export() {
    return this.write({
      'snapshots/prod.json': this.lab.cluster.kubectl(['get', 'statefulsets,pods,pvc,pv', '-A', '-o', 'json']),
    });
  }

  syncedApps() {
    const files = [this.read('manifests/prod/root.yaml'), ...Object.values(this.files('manifests/prod/sync'))];
    return files
      .flatMap(readKubernetesYaml)
      .flatMap((app) => app?.metadata.name ?? [])
      .sort();
  }

  /** Merges what is there, and waits for the controller. */
  merge(expectations) {
    this.commit();
    if (!this.hasRoot && this.files()['prod/root.yaml']) {
      this.lab.cluster.kubectl(['apply', '--filename', this.path('manifests/prod/root.yaml')]);
      this.hasRoot = true;
    }
    return this.lab.controller.settle(this, expectations);
  }

  async deliver(...args) {
    await this.synth(...args);
    return this.merge();
  }
}

/** Starts a cluster for the tests of one file. */
export function useLab({ gitops = true, env = {}, controllers = true, mutates = false } = {}) {
  const cluster = new ControlPlane();
  const lab = {
    cluster,
    controller: gitops ? new (isFlux ? Flux : ArgoCd)(cluster, env) : undefined,
    async project(...namespaces) {
      const project = new GitOpsProject(lab, namespaces);
      onTestFinished(() => {
        lab.controller?.forget(project);
        project.remove();
      });
      for (const namespace of namespaces.filter((name) => !name.includes('*'))) await cluster.namespace(namespace);
      return project;
    },
  };
  beforeAll(async () => {
    await cluster.start({ controllers, mutates });
    await lab.controller?.start();
  });
  afterAll(() => cluster.stop());
  return lab;
}

const BOOKKEEPING =
  /^status|^metadata\.(resourceVersion|generation)$|^metadata\.labels\["kustomize\.toolkit|^metadata\.annotations\["(trueup|argocd\.argoproj\.io|kustomize\.toolkit\.fluxcd\.io|kubectl\.kubernetes\.io)\//;

/** The fields in which two versions of an object differ, apart from GitOps bookkeeping, with their new values. */
export function changedFields(before, after) {
  const annotated = (object) => ({ ...object, metadata: { labels: {}, annotations: {}, ...object.metadata } });
  const fields = diffObjects(annotated(before), annotated(after)).map(({ path, to }) => [formatPath(path), to]);
  return Object.fromEntries(fields.filter(([path]) => !BOOKKEEPING.test(path)));
}
