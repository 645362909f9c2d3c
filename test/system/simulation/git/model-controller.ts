import { application, appliedBy } from '../../../support/gitops.ts';
import { buildApp, releaseOf } from './builds.ts';
import { fluxAppsOf, SOURCES } from './estate.ts';

/** A controller and its cluster, in which a sync gives an app's objects what the repository builds. */
export class ModelController {
  applied = new Map();
  releases = new Map();

  deploy(project, namespace, isFlux) {
    const ofArgoCd = ([name, source]) => application(name, { ...source, repoURL: project.repoURL }, { namespace });
    this.apps = isFlux ? fluxAppsOf(project.repoURL, namespace) : Object.entries(SOURCES).map(ofArgoCd);
  }

  sync(project, names) {
    for (const app of this.apps.filter(
      ({ kind, metadata }) => kind !== 'GitRepository' && names.includes(metadata.name),
    )) {
      const { name } = app.metadata;
      const [release] = appliedBy(app, [releaseOf(project, name)]);
      if (release) this.releases.set(name, release);
      for (const object of appliedBy(release ?? app, buildApp(project, name) ?? [])) {
        const old = this.applied.get(object.metadata.name);
        const isSame = JSON.stringify(old?.spec) === JSON.stringify(object.spec);
        if (object.kind === 'StatefulSet')
          object.metadata.generation = (old?.metadata.generation ?? 0) + Number(!isSame);
        this.applied.set(object.metadata.name, { ...object, status: old?.status });
      }
    }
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
