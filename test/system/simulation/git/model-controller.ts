import { fieldsOf } from '../../../../src/core/kube/diff.js';
import { application, appliedBy } from '../../../support/gitops.ts';
import { buildApp, releaseOf } from './builds.ts';
import { fluxAppsOf, SOURCES } from './estate.ts';

function managing(manager, operation, fields) {
  const fieldsV1 = {};
  for (const { path } of fields) {
    const keys = path.map((step) => (typeof step === 'string' ? `f:${step}` : `k:${JSON.stringify(step)}`));
    keys.reduce((parent, key) => Object.assign(parent, { [key]: parent[key] ?? {} })[key], fieldsV1);
  }
  return { manager, operation, fieldsType: 'FieldsV1', fieldsV1 };
}

/** A controller and its cluster, in which a sync gives an app's objects what the repository builds. */
export class ModelController {
  applied = new Map();
  releases = new Map();
  revisions = new Map();

  deploy(project, namespace, isFlux) {
    const ofArgoCd = ([name, source]) => application(name, { ...source, repoURL: project.repoURL }, { namespace });
    this.isFlux = isFlux;
    this.apps = isFlux ? fluxAppsOf(project.repoURL, namespace) : Object.entries(SOURCES).map(ofArgoCd);
  }

  sync(project, names) {
    for (const app of this.apps.filter(
      ({ kind, metadata }) => kind !== 'GitRepository' && names.includes(metadata.name),
    )) {
      const { name } = app.metadata;
      // Flux acts on a new commit, while Argo CD is told to sync.
      const revision = project.git('rev-parse', 'HEAD');
      if (this.isFlux && this.revisions.get(name) === revision) continue;
      this.revisions.set(name, revision);
      const [release] = appliedBy(app, [releaseOf(project, name)]);
      if (release) this.releases.set(name, release);
      for (const built of buildApp(project, name) ?? []) {
        const [object] = appliedBy(release ?? app, [built]);
        const manager = release ? 'helm-controller' : this.isFlux ? 'kustomize-controller' : 'argocd-controller';
        object.metadata.managedFields = [
          managing(manager, 'Apply', fieldsOf({ spec: built.spec, apiVersion: built.apiVersion, kind: built.kind })),
        ];
        const old = this.applied.get(object.metadata.name);
        const isSame = JSON.stringify(old?.spec) === JSON.stringify(object.spec);
        if (object.kind === 'StatefulSet')
          object.metadata.generation = (old?.metadata.generation ?? 0) + Number(!isSame);
        this.applied.set(object.metadata.name, { ...object, status: old?.status });
      }
    }
  }

  setImage(name, image) {
    const object = this.applied.get(name);
    const container = object.spec.template.spec.containers.find((one) => one.name === 'db');
    if (container.image === image) return;
    container.image = image;
    object.metadata.generation++;
    const [{ fieldsV1 }] = object.metadata.managedFields;
    delete fieldsV1['f:spec']['f:template']['f:spec']['f:containers']['k:{"name":"db"}']['f:image'];
    const path = ['spec', 'template', 'spec', 'containers', { name: 'db' }, 'image'];
    object.metadata.managedFields[1] = managing('kubectl-set', 'Update', [{ path }]);
  }

  rollOut() {
    const replicas = { replicas: 1, readyReplicas: 1, availableReplicas: 1, updatedReplicas: 1 };
    for (const object of this.applied.values())
      if (object.kind === 'StatefulSet')
        object.status = { observedGeneration: object.metadata.generation, ...replicas };
  }

  objects() {
    return structuredClone([...this.apps, ...this.releases.values(), ...this.applied.values()]);
  }
}
