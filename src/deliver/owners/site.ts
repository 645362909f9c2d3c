import type { Capabilities } from '../../cluster/state/capabilities.js';
import type { Store } from '../../cluster/store/store.js';
import type { ClusterSettings } from '../../policy/settings/settings.js';

/** One cluster's settings and apps. Unlike a whole state this is small, so a run keeps one for every cluster. */
export interface Site {
  readonly name: string;
  readonly clusterUid?: string;
  readonly capabilities?: Capabilities;
  readonly settings: ClusterSettings;
  /** Its apps and their sources, cut down to what a snapshot keeps, even if they were read from the cluster. */
  readonly facts: Store;
  /** The cluster's output folder, from the top of the repository. */
  readonly outputPath: string;
}
