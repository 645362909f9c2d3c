import { unique } from '../../core/base/collections.js';
import { collecting } from '../../core/base/problems.js';
import type { Site } from '../../deliver/owners/site.js';
import { SITE_NEEDS } from '../../engine/snapshot/needs.js';
import { savedSources } from './cluster-sources.js';
import type { Project } from './project.js';

/** A cluster that is not in the run has the apps of its snapshot, if it has one, and those that the settings name. */
export async function otherSites(project: Project, loaded: readonly string[]): Promise<Site[]> {
  const named = (project.settings.sources ?? []).flatMap((entry) => entry.clusters ?? []);
  const saved = savedSources(project);
  const names = unique([...saved.map(({ name }) => name), ...project.writtenClusters(), ...named]);
  const sites: Site[] = [];
  for (const name of names.filter((other) => !loaded.includes(other))) {
    const state = await collecting([], () => saved.find((source) => source.name === name)?.read(SITE_NEEDS));
    sites.push(project.siteOf(name, state ?? { objects: [], listed: [] }));
  }
  return sites;
}
