import { posix } from 'node:path';
import { perObject } from '../../core/base/collections.js';
import { isInside } from '../../core/base/paths.js';
import { annotationOf, LAST_APPLIED } from '../../core/kube/annotations.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { isAnnotatedByManifest } from '../../memory/annotations.js';
import type { AppKind, OurApps } from '../controllers/app-kind.js';
import { APP_KINDS, appKindOf, controllerNamed } from '../controllers/catalog.js';
import type { AppRef, NamedApp } from './apps.js';
import { namedBy, OWN_APP_PREFIX, refTo } from './apps.js';
import type { Site } from './site.js';

const TRACKING_ANNOTATIONS = APP_KINDS.flatMap(({ marks }) => marks).flatMap(([, map, key]) =>
  map === 'annotations' ? String(key) : [],
);

/** The kinds of app in the order in which they are asked whether an object is theirs. */
const claimantsIn = perObject((site: Site) =>
  APP_KINDS.toReversed().map((kind) => ({ kind, ours: ourApps(kind, site) })),
);

/** The app that deploys an object, leaving out those that apply trueup's output. */
export function deployingAppOf(object: AnyObject, site: Site): AppRef | undefined {
  for (const { kind, ours } of claimantsIn(site)) {
    const app = kind.appOf(object, site.facts, ours);
    if (app) return refTo(kind, app);
  }
  return undefined;
}

/** The apps of a cluster's state, without those that apply trueup's output. */
export function otherAppsIn(site: Site): AppRef[] {
  return appsIn(site).filter((app) => !ourApps(appKindOf(app), site).has(app));
}

/** The names of the apps that someone has made to apply the output: their folder is, holds or lies in it. */
export function appsOverOutput(site: Site): string[] {
  return appsIn(site)
    .filter((app) => !app.name.startsWith(OWN_APP_PREFIX) && mayApplyOutput(app, appKindOf(app), site))
    .map(({ name }) => name);
}

function appsIn({ facts }: Site): AppRef[] {
  return APP_KINDS.flatMap((kind) => facts.list(kind.kind).map((app) => refTo(kind, namedBy(app))));
}

function ourApps(kind: AppKind, site: Site): OurApps {
  return {
    has({ name, facts }) {
      const folder = posix.join('/', (facts && kind.foldersOf(facts)[0]) ?? '');
      return name.startsWith(OWN_APP_PREFIX) || isInside(folder, posix.join('/', site.outputPath, 'apply'));
    },
    // All apps of a controller share one field manager, so another's server-side apply removes our annotations, and a
    // client-side one leaves a tracking id in the last-applied annotation. While neither has happened, the last sync was ours.
    hasSyncedLast: (app, object) =>
      // A manifest that was exported into Git has our annotations too.
      mayApplyOutput(app, kind, site) &&
      kind === controllerNamed(site.settings.gitops.controller).syncKind &&
      isAnnotatedByManifest(object) &&
      !TRACKING_ANNOTATIONS.some((key) => annotationOf(object, LAST_APPLIED)?.includes(key)),
  };
}

/** An app that `sources` names is someone else's. Of an app that the state lacks, the folders are unknown. */
function mayApplyOutput({ name, facts }: NamedApp, kind: AppKind, { settings, outputPath }: Site): boolean {
  const overlapsOutput = (folder: string) => {
    const [theirs, ours] = [posix.join('/', folder), posix.join('/', outputPath)];
    return isInside(ours, theirs) || isInside(theirs, ours);
  };
  const isForeign = settings.sources.some(({ owner }) => owner?.split('/').at(-1) === name);
  return !isForeign && (!facts || kind.foldersOf(facts).some(overlapsOutput));
}
