import { unique } from '../../../core/base/collections.js';
import { collecting } from '../../../core/base/problems.js';
import type { Site } from '../../../deliver/owners/site.js';
import { SITE_NEEDS } from '../../../engine/snapshot/needs.js';
import type { Project } from '../project.js';
import { snapshotProviders } from './providers.js';

/** The apps of the clusters outside the run: those in each cluster's snapshot, and those that the settings name. */
export async function otherSites(project: Project, loaded: readonly string[]): Promise<Site[]> {
  const named = (project.settings.sources ?? []).flatMap((entry) => entry.clusters ?? []);
  const saved = snapshotProviders(project);
  const names = unique([...saved.map(({ name }) => name), ...project.writtenClusters(), ...named]);
  const sites: Site[] = [];
  for (const name of names.filter((other) => !loaded.includes(other))) {
    const state = await collecting([], () => saved.find((provider) => provider.name === name)?.read(SITE_NEEDS));
    sites.push(project.siteOf(name, state ?? { objects: [], listed: [] }));
  }
  return sites;
}
