import type { Store } from '../../../cluster/store/store.js';
import { listOf } from '../../../core/base/words.js';
import type { GitOps } from '../../../policy/settings/settings.js';
import type { Repository } from '../../git/repository/repository.js';
import type { Site } from '../../owners/site.js';
import type { SetupFailure } from '../setup-failure.js';
import { failuresOf } from '../setup-failure.js';
import { fluxSourceKind, KUSTOMIZATION } from './kinds.js';
import { compileArtifactFilter } from './sources.js';

export function accountFailuresIn(facts: Store, { applyAs }: GitOps): SetupFailure[] {
  const remedy =
    'Let gitops.serviceAccountName create that role and its binding, or name an account of your own that cannot delete in gitops.applyAs.';
  const causes = applyAs ? [] : failuresOf(facts, [KUSTOMIZATION], '-account');
  return causes.map((cause) => ({
    part: 'account',
    effect: 'the corrections that it applies are not synced',
    cause,
    remedy,
  }));
}

/** For a cluster whose Flux has sources of that kind, but not the one that our Kustomizations name. */
export function missingSourceIn(facts: Store, gitops: GitOps): string | undefined {
  const { kind, name, namespace = gitops.namespace } = gitops.sourceRef;
  const sources = gitops.kubeConfig ? [] : facts.list(fluxSourceKind(kind));
  const names = sources.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  if (names.length === 0 || names.includes(`${namespace}/${name}`)) return undefined;
  return `The cluster has no ${kind} ${namespace}/${name}, so Flux would sync none of the output. Set gitops.sourceRef to the source that has this repository, from among ${listOf(names.slice(0, 5))}.`;
}

/** Flux builds from an artifact, and would never see an output that is left out of it. */
export function omissionIn(
  { settings: { gitops }, facts, outputPath }: Site,
  repository: Repository,
): string | undefined {
  const { kind, name, namespace = gitops.namespace } = gitops.sourceRef;
  const isLeftOut = compileArtifactFilter(facts.get(fluxSourceKind(kind), name, namespace), repository.top, repository);
  if (!isLeftOut(`${outputPath}/root.yaml`)) return undefined;
  return `is left out of the artifact of ${kind} ${name}, by .sourceignore or its own ignore or sparseCheckout, so Flux would never apply it; include it there`;
}
