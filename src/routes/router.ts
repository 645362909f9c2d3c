import { getOrCreate } from '../base/collections.js';
import type { Store } from '../cluster/store.js';
import type { AnyObject } from '../kube/identity.js';
import type { Hold } from '../plan/plan.js';
import { compileMatch, type Matcher } from '../policy/match.js';
import type { ClusterSettings } from '../settings/settings.js';
import { AppFinder } from './app-finder.js';
import { deliverByManifest } from './apply.js';
import type { Correction, Delivery, OutputPlace } from './delivery.js';
import { deliverToGit, type GitContext } from './git-routes.js';
import { type GitOwner, type Owner, ownerOf } from './owner.js';
import type { Repository } from './source/repository.js';
import { Sources } from './source/sources.js';

/** Who owns an object decides where its correction goes. */
export class Router {
  private readonly git: GitContext;
  private readonly takeOver: Matcher[];
  private readonly owners = new Map<AnyObject, Owner>();

  constructor(
    store: Store,
    private readonly settings: ClusterSettings,
    repository: Repository,
    output: OutputPlace,
  ) {
    const named = settings.sources.flatMap(({ owner }) => owner?.split('/').at(-1) ?? []);
    this.git = {
      apps: new AppFinder(store, settings.gitops.controller, output.fromRepository, named),
      sources: new Sources(settings.sources, repository, store),
      output,
      entryOf: (object) => (this.ownerOf(object) as GitOwner).source,
    };
    this.takeOver = settings.takeOver.map((match) => compileMatch(match, store));
  }

  ownerOf(live: AnyObject): Owner {
    return getOrCreate(this.owners, live, () => ownerOf(live, this.git.apps, this.git.sources));
  }

  /** Whether the object may need correcting although the state complies, because Git may be ahead. */
  mayDifferInGit(live: AnyObject): boolean {
    return this.settings.sources.length > 0 && this.git.entryOf(live) !== undefined;
  }

  /** Undefined if there is nothing to write. */
  deliver(correction: Correction, owner: Owner): Delivery | Hold | undefined {
    if (owner.type === 'git') return deliverToGit(correction, owner, this.git);
    const isTakenOver = this.takeOver.some((mismatchOf) => !mismatchOf(correction.live));
    return deliverByManifest(correction, owner, { controller: this.settings.gitops.controller, isTakenOver });
  }
}
