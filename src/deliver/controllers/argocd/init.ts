import { ARGO_CD } from '../../../core/kube/controllers.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { textAt } from '../../../core/yaml/location.js';
import type { WrittenGitOps } from '../../../policy/settings/settings.js';
import { withoutLogin } from '../../git/repository/git.js';
import type { InitReader, InitRepository } from '../init-reader.js';
import { commonest, ofKind, unless } from '../init-reader.js';
import { APPLICATION, argoSourcesOf } from './spec.js';

export const argoInit: InitReader = {
  // Argo Rollouts and Workflows share the group of Argo CD.
  filePatterns: ['^apiVersion: *.?argoproj[.]io/', '^kind: *.?(Application|AppProject)'],
  settingsIn(objects, repository) {
    const gitops = commonest(candidatesIn(objects, repository)) ?? { repoURL: repository.origin };
    if (gitops.repoURL) return { gitops };
    return {
      gitops,
      comment: '  # repoURL: https://git.example.com/platform.git\n',
      doubt: 'Set gitops.repoURL in trueup.yaml to the address under which Argo CD knows this repository.',
    };
  },
};

/** Argo CD finds a repository's credentials by its address, so ours has to spell it as the other Applications do. */
function candidatesIn(objects: readonly AnyObject[], repository: InitRepository): WrittenGitOps[] {
  return ofKind(objects, APPLICATION).flatMap((application) =>
    argoSourcesOf(application).flatMap(({ source }) => {
      const repoURL = withoutLogin(textAt(source, 'repoURL') ?? '');
      const namespace = unless(ARGO_CD.namespace, application.metadata.namespace);
      return repoURL && repository.isReadAt(repoURL, textAt(source, 'path')) ? [{ repoURL, namespace }] : [];
    }),
  );
}
