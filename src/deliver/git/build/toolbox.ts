import type { Repository } from '../repository/repository.js';
import { Charts } from '../tools/helm/charts.js';
import { Cache } from './cache.js';
import { type ProgramOptions, Programs } from './programs.js';

/** What the renderers of one run share. */
export interface Toolbox {
  readonly repository: Repository;
  readonly programs: Programs;
  readonly cache: Cache;
  readonly charts: Charts;
  /** Where each chart has been written out, by its digest. */
  readonly chartFolders: Map<string, string>;
}

/** Lends a toolbox to `work`, and removes its scratch folders afterwards. */
export async function withToolbox<T>(
  repository: Repository,
  options: ProgramOptions,
  work: (toolbox: Toolbox) => Promise<T>,
): Promise<T> {
  const [programs, cache] = [new Programs(options), new Cache(options.env)];
  try {
    return await work({
      repository,
      programs,
      cache,
      charts: new Charts(repository, programs, cache),
      chartFolders: new Map(),
    });
  } finally {
    programs.close();
  }
}
