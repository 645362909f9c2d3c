import { lazy } from '../../../core/base/collections.js';
import { collectingEach } from '../../../core/base/problems.js';
import type { Repository } from '../../../deliver/git/repository/repository.js';
import type { Fleet, FleetResult } from '../../../engine/fleet.js';
import type { OldProject } from './migrate.js';
import { hasPatchesFolder, migratePatches } from './migrate.js';

export interface MigratedFleet extends FleetResult {
  /** The folders that stay in each cluster's output as they are. */
  readonly keptFolders: ReadonlyMap<string, readonly string[]>;
}

/** Migrates a project in memory, has `plan` start from that, and gives the changes of both as one. */
export async function planAfterMigration(
  project: OldProject,
  { members, sitesBesides }: Pick<Fleet, 'members' | 'sitesBesides'>,
  plan: (members: Fleet['members'], repository: Repository) => Promise<FleetResult>,
): Promise<MigratedFleet> {
  if (!members.some(({ name }) => hasPatchesFolder(project, name)))
    return { ...(await plan(members, project.repository)), keptFolders: new Map() };

  // A state can be read only once, since it may come from standard input.
  const loaded = members.map(({ name, load }) => ({ name, input: lazy(load) }));
  const inputs = await collectingEach([], loaded, ({ input }) => input());
  const sites = inputs.map(({ site }) => site);
  sites.push(...(await sitesBesides(sites.map(({ name }) => name))));

  const failing: string[] = [];
  for (;;) {
    const { tree, clusters } = await migratePatches(project, inputs, sites, failing);
    const repository = project.repository.asIn(tree);
    const migrated = loaded.map(({ name, input }) => ({
      name,
      load: () => input().then((one) => ({ ...one, history: clusters.get(name)?.history ?? one.history })),
    }));
    const fleet = await plan(migrated, repository);
    // Nothing is written for a cluster that fails, so its kustomizations have to stay as they are too.
    const failed = fleet.failed.filter((name) => clusters.has(name) && !failing.includes(name));
    failing.push(...failed);
    if (failed.length > 0 && fleet.results.length > 0) continue;
    return {
      ...fleet,
      results: fleet.results.map((result) => clusters.get(result.plan.name)?.complete(result) ?? result),
      tree: tree.withContents(
        fleet.tree.differingFrom(repository.tree).map((file) => [file, fleet.tree.read(file) as Buffer]),
      ),
      keptFolders: new Map([...clusters].map(([name, { keptFolders }]) => [name, keptFolders])),
    };
  }
}
