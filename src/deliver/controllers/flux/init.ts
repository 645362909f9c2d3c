import { FLUX } from '../../../core/kube/controllers.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { textAt } from '../../../core/yaml/location.js';
import type { WrittenGitOps } from '../../../policy/settings/settings.js';
import type { InitReader, InitRepository } from '../init-reader.js';
import { commonest, ofKind, unless } from '../init-reader.js';
import { fluxSourceKind, KUSTOMIZATION } from './kinds.js';

export const fluxInit: InitReader = {
  filePatterns: ['^apiVersion: *.?(kustomize|helm|source)[.]toolkit[.]fluxcd[.]io/'],
  settingsIn(objects, repository) {
    const best = commonest(candidatesIn(objects, repository));
    const gitops = best ?? { sourceRef: 'flux-system' };
    // Without a kustomization, Flux takes every YAML file under an app's path for a manifest.
    const overAll = ofKind(objects, KUSTOMIZATION).find(
      (app) =>
        /^[./]+$/.test(textAt(app, 'spec', 'path') ?? '') &&
        textAt(app, 'spec', 'sourceRef', 'name') === gitops.sourceRef &&
        !repository.has('kustomization.yaml'),
    );
    const doubt =
      'Check gitops.sourceRef in trueup.yaml: it has to name the source from which Flux gets this repository.';
    return {
      gitops,
      danger:
        overAll &&
        `Before you merge, give the Kustomization ${overAll.metadata.name} a kustomization.yaml that lists your own folders. Its path is the whole repository, so it would apply trueup's files too.`,
      doubt: best ? undefined : doubt,
    };
  },
};

function candidatesIn(objects: readonly AnyObject[], repository: InitRepository): WrittenGitOps[] {
  const repositories = ofKind(objects, fluxSourceKind('GitRepository'));
  const uses = [
    ...repositories.map(({ kind, metadata }) => ({ kind, ...metadata, path: undefined })),
    ...ofKind(objects, KUSTOMIZATION).map((app) => ({
      kind: textAt(app, 'spec', 'sourceRef', 'kind'),
      name: textAt(app, 'spec', 'sourceRef', 'name'),
      namespace: textAt(app, 'spec', 'sourceRef', 'namespace') ?? app.metadata.namespace,
      path: textAt(app, 'spec', 'path'),
    })),
  ];
  return uses.flatMap(({ kind, name, namespace, path }): WrittenGitOps[] => {
    const source = repositories.find((one) => one.kind === kind && one.metadata.name === name);
    if (!kind || !name || !repository.isReadAt(textAt(source, 'spec', 'url'), path)) return [];
    const sourceRef = kind === 'GitRepository' ? name : ({ kind, name } as WrittenGitOps['sourceRef']);
    const revision = unless('main', unless('master', textAt(source, 'spec', 'ref', 'branch')));
    return [{ sourceRef, namespace: unless(FLUX.namespace, namespace), revision }];
  });
}
