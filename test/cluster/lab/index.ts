import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { diffObjects } from '../../../src/kube/diff.js';
import { formatPath } from '../../../src/kube/field-path.js';
import { readKubernetesYaml } from '../../../src/kube/read-yaml.js';
import { TestProject } from '../../support/project.ts';
import { ArgoCd } from './argocd.ts';
import { ControlPlane } from './control-plane.ts';

export { inFolder, serveCharts } from './chart-servers.ts';
export { installGuard } from './guard.ts';
export { eventually } from './processes.ts';
export * from './workloads.ts';

/** A project that is also the Git repository that Argo CD reads. */
class GitOpsProject extends TestProject {
  repoURL = `file://${this.directory}`;
  hasRoot = false;

  constructor(lab, namespaces) {
    super();
    this.lab = lab;
    this.namespaces = namespaces;
    this.env.KUBECONFIG = lab.cluster.kubeconfig;
    this.write({ '.gitignore': '.kube\n.cache\n' }).settings({});
  }

  settings({ gitops, ...rest }) {
    return this.write({ 'trueup.yaml': { gitops: { repoURL: this.repoURL, revision: 'main', ...gitops }, ...rest } });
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

  /** Merges what is there, and waits for Argo CD. */
  merge(expectations) {
    this.commit();
    if (!this.hasRoot && this.files()['prod/root.yaml']) {
      this.lab.cluster.kubectl(['apply', '--filename', this.path('manifests/prod/root.yaml')]);
      this.hasRoot = true;
    }
    return this.lab.argo.settle(this, expectations);
  }

  async deliver(...args) {
    await this.synth(...args);
    return this.merge();
  }
}

/** Starts a cluster for the tests of one file. */
export function useLab({ argo = true, argoEnv = {}, controllers = true } = {}) {
  const cluster = new ControlPlane();
  const lab = {
    cluster,
    argo: argo ? new ArgoCd(cluster, argoEnv) : undefined,
    async project(...namespaces) {
      const project = new GitOpsProject(lab, namespaces);
      onTestFinished(() => {
        lab.argo?.forget(project);
        project.remove();
      });
      for (const namespace of namespaces.filter((name) => !name.includes('*'))) await cluster.namespace(namespace);
      return project;
    },
  };
  beforeAll(async () => {
    await cluster.start({ controllers });
    await lab.argo?.start();
  });
  afterAll(() => cluster.stop());
  return lab;
}

const BOOKKEEPING =
  /^status|^metadata\.(resourceVersion|generation)$|^metadata\.annotations\["(trueup|argocd\.argoproj\.io|kustomize\.toolkit\.fluxcd\.io|kubectl\.kubernetes\.io)\//;

/** The fields in which two versions of an object differ, apart from GitOps bookkeeping, with their new values. */
export function changedFields(before, after) {
  const annotated = (object) => ({ ...object, metadata: { annotations: {}, ...object.metadata } });
  const fields = diffObjects(annotated(before), annotated(after)).map(({ path, to }) => [formatPath(path), to]);
  return Object.fromEntries(fields.filter(([path]) => !BOOKKEEPING.test(path)));
}
