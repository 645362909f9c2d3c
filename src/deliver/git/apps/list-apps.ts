import { getOrCreate } from '../../../core/base/collections.js';
import { annotationOf, HELM_RELEASE_NAME } from '../../../core/kube/annotations.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import type { SourceEntry } from '../../../policy/settings/settings.js';
import { appKindOf } from '../../controllers/catalog.js';
import { deployingAppOf, otherAppsIn } from '../../owners/app-finder.js';
import type { AppRef } from '../../owners/apps.js';
import { isNamed, namedBy, refTo } from '../../owners/apps.js';
import type { GitOwner } from '../../owners/owner.js';
import type { Site } from '../../owners/site.js';
import type { App } from './app.js';
import { lineageOf } from './app.js';
import { isEntryOfParent, setOf } from './declaration.js';

/** An object of a cluster that is deployed from Git. */
export interface OwnedObject {
  readonly site: Site;
  readonly owner: GitOwner;
  readonly live: AnyObject;
}

/** Every app of every cluster, each once, and some objects, each with its app. `others` only show that their apps exist. */
export function listApps<T extends OwnedObject>(
  sites: readonly Site[],
  objects: readonly T[],
  others: OwnedObject[] = [],
) {
  const known = new Map<string, App>();

  function appFor(site: Site, ref: AppRef | undefined, entry?: SourceEntry, metIn?: string): App {
    const named = entry ?? site.settings.sources.find(({ owner }) => owner && ref && isNamed(ref, owner));
    // One entry under `sources` may deploy the same files to several namespaces, as one app for each.
    const instance = ref?.facts || !named ? [] : [named.path, metIn];
    const namespace = ref?.facts?.metadata.namespace ?? ref?.namespace;
    const key = JSON.stringify([site.name, ref?.kind, ref?.name, namespace, instance]);
    const app = getOrCreate(
      known,
      key,
      (): App => ({ site, ref, destination: destinationOf(site, ref), metIn: ref?.facts ? undefined : metIn }),
    );
    app.entry ??= named;
    if (app.destination === site.name) app.capabilities ??= site.capabilities;
    return app;
  }

  for (const site of sites) for (const ref of otherAppsIn(site)) appFor(site, ref);
  const appOf = ({ site, owner, live }: OwnedObject) => {
    const [home, ref] = inHub(owner.app, site, sites) ?? [site, owner.app];
    const app = appFor(home, ref, owner.entry, live.metadata.namespace);
    app.capabilities = site.capabilities;
    app.release ??= annotationOf(live, HELM_RELEASE_NAME);
    return app;
  };
  const deployed = objects.map((owned) => ({ ...owned, app: appOf(owned) }));
  others.forEach(appOf);
  // A map's iterator also visits what is added meanwhile, so each parent gets its own parent too.
  for (const app of known.values()) {
    const declared = setOf(app) ?? app.ref?.facts;
    const ref = declared && deployingAppOf(declared, app.site);
    const entry = isEntryOfParent(app) ? app.entry : undefined;
    const parent = ref || entry ? appFor(app.site, ref, entry, app.ref?.namespace) : undefined;
    if (!lineageOf(parent).includes(app)) app.parent = parent;
  }
  for (const site of sites) {
    const isTaken = (entry: SourceEntry) => [...known.values()].some((app) => app.site === site && app.entry === entry);
    for (const entry of site.settings.sources.filter((one) => !isTaken(one))) {
      const key = JSON.stringify([site.name, entry.owner, entry.path]);
      const isSameAsAnother = otherAppsIn(site).some((ref) => entry.owner && isNamed(ref, entry.owner));
      if (!isSameAsAnother) known.set(key, { site, destination: site.name, entry });
    }
  }
  return { all: [...known.values()], deployed };
}

function destinationOf(site: Site, ref: AppRef | undefined): string {
  const remote = ref?.facts && appKindOf(ref).remoteOf(ref.facts);
  return remote ? `${site.name} ${JSON.stringify(remote)}` : site.name;
}

/** One controller may serve many clusters, and only the state of the cluster where it runs has the apps. */
function inHub(ref: AppRef | undefined, site: Site, sites: readonly Site[]): [Site, AppRef] | undefined {
  if (!ref || ref.facts) return undefined;
  const kind = appKindOf(ref);
  const [found, second] = sites
    .filter((other) => other !== site)
    .flatMap((hub) =>
      kind
        .namesakesOf(ref, hub.facts)
        .filter(kind.remoteOf)
        .map((facts): [Site, AppRef] => [hub, refTo(kind, namedBy(facts))]),
    );
  return second ? undefined : found;
}
