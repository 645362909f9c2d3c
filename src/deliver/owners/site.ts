import type { State } from '../../cluster/state/state.js';
import { Store } from '../../cluster/store/store.js';
import { kindOf } from '../../core/kube/kinds.js';
import type { ClusterSettings } from '../../policy/settings/settings.js';
import { AppFinder } from './app-finder.js';
import { factsOf, ORIGIN_KINDS } from './facts.js';

/** The apps of one cluster. It is small, so a run keeps it for every cluster. */
export interface Site {
  readonly name: string;
  readonly clusterUid?: string;
  readonly settings: ClusterSettings;
  /** The same whether it comes from a snapshot or from the cluster. */
  readonly facts: Store;
  readonly finder: AppFinder;
}

/** `outputPath` is the cluster's output folder, from the top of the repository. */
export function siteOf(name: string, state: State, settings: ClusterSettings, outputPath: string): Site {
  const shortKinds = new Set(ORIGIN_KINDS.map((kind) => kind.split('.')[0]));
  const objects = state.objects
    .filter((object) => shortKinds.has(object.kind) && ORIGIN_KINDS.includes(kindOf(object)))
    .map(factsOf);
  const facts = new Store(name, { objects, listed: state.listed });
  const named = settings.sources.flatMap(({ owner }) => owner?.split('/').at(-1) ?? []);
  return {
    name,
    clusterUid: state.identity?.uid,
    settings,
    facts,
    finder: new AppFinder(facts, settings.gitops.controller, outputPath, named),
  };
}
