import { application, appliedBy } from '../../support/gitops.ts';
import { buildApp } from './builds.ts';
import { SOURCES } from './estate.ts';

/** A controller and its cluster, in which a sync gives an app's objects what the repository builds. */
export class ModelController {
  applied = new Map();

  deploy(project, namespace) {
    this.apps = Object.entries(SOURCES).map(([name, source]) =>
      application(name, { ...source, repoURL: project.repoURL }, { namespace }),
    );
  }

  sync(project, names) {
    for (const app of this.apps.filter(({ metadata }) => names.includes(metadata.name))) {
      for (const object of appliedBy(app, buildApp(project, app.metadata.name) ?? [])) {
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
    return structuredClone([...this.apps, ...this.applied.values()]);
  }
}
