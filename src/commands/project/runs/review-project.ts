import { join, resolve } from 'node:path';
import { unique } from '../../../core/base/collections.js';
import { isInside, portableRelative } from '../../../core/base/paths.js';
import { InputError, type Problem } from '../../../core/base/problems.js';
import { suggest } from '../../../core/base/words.js';
import { controllerNamed } from '../../../deliver/controllers/catalog.js';
import { firstIgnored } from '../../../deliver/git/repository/git.js';
import type { Site } from '../../../deliver/owners/site.js';
import type { ClusterResult } from '../../../engine/plan/result.js';
import { settingsFor } from '../../../policy/settings/settings.js';
import type { Inputs } from '../inputs.js';
import type { Project } from '../project.js';

const SETTINGS = 'trueup.yaml';

/** What is amiss with a project's settings, now that its clusters are known. */
export function reviewProject({ project, policies, clusters }: Inputs, results: readonly ClusterResult[]): Problem[] {
  const { settings, repository } = project;
  const { sources = [], repositories = [], charts = [] } = settings;
  const unsynced = results.flatMap(({ plan, entries }) => {
    const { gitops } = settingsFor(settings, plan.name);
    const { title, sync } = controllerNamed(gitops.controller);
    const key = entries.some(({ manifest }) => manifest) && sync.missingSettingIn?.(gitops);
    return key
      ? `without gitops.${key} there is no sync/ or root.yaml, so nothing tells ${title} to apply the output`
      : [];
  });
  const named = [...Object.keys(settings.clusters ?? {}), ...sources.flatMap((source) => source.clusters ?? [])];
  const find = (path: string) => repository.disk.find(resolve(project.root, path))?.path;
  return [
    ...(policies.length === 0
      ? [{ where: 'policies', message: 'there are no policies; trueup init writes some to start from' }]
      : []),
    ...unique(unsynced).map((message) => ({ where: SETTINGS, message })),
    ...unique(named)
      .filter((name) => !clusters.includes(name))
      .map((name) => ({ where: SETTINGS, message: `no cluster is called "${name}" yet${suggest(name, clusters)}` })),
    ...sources
      .filter(({ path }) => ![find(path)].some((found) => found && isInside(found, project.top)))
      .map(({ path, where = SETTINGS }) => ({
        where,
        message: `the source ${path} is missing, or leads out of the repository`,
      })),
    ...[...repositories, ...charts]
      .filter(({ path }) => !find(path))
      .map(({ path, where = SETTINGS }) => ({ where, message: `${path} is missing` })),
  ];
}

/** @throws InputError */
export function checkOutputIsShipped(site: Site, { repository }: Project): void {
  const message = controllerNamed(site.settings.gitops.controller).sync.omissionIn?.(site, repository);
  if (message) throw new InputError({ where: site.outputPath, message });
}

/**
 * Refuses output that Git would ignore. With `volumes/` in .gitignore, a volume that the plan calls protected would not
 * be.
 * @throws InputError
 */
export function checkIsCommitted(project: Project, cluster: string, files: readonly string[]): void {
  // Output that is written elsewhere is only a preview, and is never committed.
  if (project.options.out !== undefined || !isInside(project.out, project.top)) return;
  const folder = portableRelative(project.top, join(project.out, cluster));
  const paths = files.map((file) => `${folder}/${file}`);
  const ignored = firstIgnored(project.top, paths);
  if (!ignored) return;
  throw new InputError({
    where: ignored.rule,
    message: `makes Git ignore ${ignored.path}, which would then never be applied; add the line !/${portableRelative(project.top, project.out)}/** after it`,
  });
}
