import type { Repository } from '../repository/repository.js';
import type { Charts } from '../tools/helm/charts.js';
import type { Cache } from './cache.js';
import type { Programs } from './programs.js';

/** What the renderers of one run share. */
export interface Toolbox {
  readonly repository: Repository;
  readonly programs: Programs;
  readonly cache: Cache;
  readonly charts: Charts;
  /** Where each chart has been written out, by its digest. */
  readonly chartFolders: Map<string, string>;
}
