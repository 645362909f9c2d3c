import { groupBy } from '../../../core/base/collections.js';
import { InputError } from '../../../core/base/problems.js';
import { listOf } from '../../../core/base/words.js';
import { controllerNamed } from '../../../deliver/controllers/catalog.js';
import type { Spoke } from '../../../deliver/controllers/controller.js';
import type { Site } from '../../../deliver/owners/site.js';
import { type Settings, settingsFor, writtenGitOpsOf } from '../../../policy/settings/settings.js';

/**
 * Refuses settings that send the outputs of two clusters to one address. A cluster that runs its own controller has
 * none.
 * @throws InputError
 */
export function checkDestinations(settings: Settings, clusters: readonly string[]): void {
  const remote = clusters.flatMap((cluster) => {
    const { gitops } = settingsFor(settings, cluster);
    const target = controllerNamed(gitops.controller).sync.remoteOf(gitops);
    return target ? [{ cluster, target: JSON.stringify(target) }] : [];
  });
  const [clash] = [...groupBy(remote, ({ target }) => target).values()].filter(({ length }) => length > 1);
  if (!clash) return;
  throw new InputError({
    where: 'trueup.yaml',
    message: `the output of ${listOf(clash.map(({ cluster }) => cluster))} would go to the same cluster, ${clash[0].target}; give each its own under clusters`,
  });
}

/**
 * The clusters whose state shows no controller while another's does. With no destination, that controller would apply
 * their output to its own cluster.
 */
export async function spokesAmong(
  sites: readonly Site[],
  settings: Settings,
  otherSites: () => Promise<Site[]>,
): Promise<Map<string, Spoke>> {
  const unsure = sites.flatMap(({ name, facts, settings: { gitops } }) => {
    const { syncKind, sync } = controllerNamed(gitops.controller);
    const spoke = !facts.knows(syncKind.kind) && sync.asSpoke?.(name, writtenGitOpsOf(settings, name));
    return spoke ? [{ name, spoke, kind: syncKind.kind }] : [];
  });
  const all = unsure.length > 0 ? [...sites, ...(await otherSites())] : [];
  const served = unsure.filter(({ kind }) => all.some(({ facts }) => facts.knows(kind)));
  return new Map(served.map(({ name, spoke }) => [name, spoke]));
}
