import { groupBy } from '../../core/base/collections.js';
import { InputError } from '../../core/base/problems.js';
import { listOf } from '../../core/base/words.js';
import { APPLICATION, unlessInCluster } from '../../deliver/controllers/argocd/spec.js';
import type { Site } from '../../deliver/owners/site.js';
import { type Settings, settingsFor } from '../../policy/settings/settings.js';

function isStated(settings: Settings, cluster: string): boolean {
  return (settings.clusters?.[cluster]?.gitops?.destination ?? settings.gitops?.destination) !== undefined;
}

/**
 * An address or a name means one cluster, except the one by which every Argo CD means its own.
 * @throws InputError
 */
export function checkDestinations(settings: Settings, clusters: readonly string[]): void {
  const remote = clusters.flatMap((cluster) => {
    const { controller, destination, kubeConfig } = settingsFor(settings, cluster).gitops;
    const isHere = controller === 'flux' ? !kubeConfig : !unlessInCluster(destination);
    return isHere ? [] : [{ cluster, target: JSON.stringify(controller === 'flux' ? kubeConfig : destination) }];
  });
  const [clash] = [...groupBy(remote, ({ target }) => target).values()].filter(({ length }) => length > 1);
  if (!clash) return;
  throw new InputError({
    where: 'trueup.yaml',
    message: `the output of ${listOf(clash.map(({ cluster }) => cluster))} would go to the same cluster, ${clash[0]?.target}; give each its own under clusters`,
  });
}

/** Those without a destination whose state shows no Argo CD. If another's does, that one would apply their output to itself. */
export function mayBeSpokes(settings: Settings, sites: readonly Site[]): string[] {
  return sites
    .filter(
      ({ name, facts, settings: { gitops } }) =>
        gitops.controller === 'argocd' && gitops.repoURL && !isStated(settings, name) && !facts.knows(APPLICATION),
    )
    .map(({ name }) => name);
}
