import { getOrCreate } from '../../../core/base/collections.js';
import { annotationOf, HELM_RELEASE_NAME } from '../../../core/kube/annotations.js';
import { type AnyObject, controllerOf, nameOf } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { valueAt } from '../../../core/yaml/location.js';
import type { SourceEntry } from '../../../policy/settings/settings.js';
import { deploysHere } from '../../owners/app-finder.js';
import { APP_KINDS, APPLICATION_SET, type AppRef, describeApp, isNamed } from '../../owners/apps.js';
import type { GitOwner } from '../../owners/owner.js';
import type { Site } from '../../owners/site.js';

/** Something that builds files of Git and applies the result: a controller's app, or a pipeline under `sources`. */
export interface App {
  /** Where its controller runs. */
  readonly site: Site;
  /** Undefined for a pipeline. */
  readonly ref?: AppRef;
  /** Stands for the cluster that it deploys to. */
  readonly destination: string;
  /** Where its objects were met, if the state does not say where it deploys. */
  readonly metIn?: string;
  /** The Helm release that its objects name. */
  release?: string;
  entry?: SourceEntry;
  /** The app that deploys its declaration. */
  parent?: App;
}

/** An object of a cluster, and whose it is. */
export interface Claim {
  readonly site: Site;
  readonly owner: GitOwner;
  readonly live: AnyObject;
}

export function nameOfApp({ ref, entry }: App): string {
  return ref ? describeApp(ref) : `the source ${entry?.owner ?? entry?.path}`;
}

/** The ApplicationSet that made an Application. */
export function setNameOf({ ref }: App): string | undefined {
  const controller = ref?.facts && controllerOf(ref.facts);
  return controller && kindOf(controller) === APPLICATION_SET ? controller.name : undefined;
}

export function lineageOf(app: App | undefined): App[] {
  return app ? [app, ...lineageOf(app.parent)] : [];
}

/** Every app of every cluster, each once, and the app of each claim. */
export function listApps(sites: readonly Site[], claims: readonly Claim[]): { all: App[]; claimed: Map<Claim, App> } {
  const known = new Map<string, App>();

  function appFor(site: Site, ref: AppRef | undefined, entry?: SourceEntry, metIn?: string): App {
    const named = entry ?? site.settings.sources.find(({ owner }) => owner && ref && isNamed(ref, owner));
    // One entry may stand for the same files in several namespaces.
    const instance = ref?.facts || !named ? [] : [named.path, metIn];
    const key = JSON.stringify([
      site.name,
      ref?.kind,
      ref?.name,
      ref?.facts?.metadata.namespace ?? ref?.namespace,
      instance,
    ]);
    const app = getOrCreate(
      known,
      key,
      (): App => ({ site, ref, destination: destinationOf(site, ref), metIn: ref?.facts ? undefined : metIn }),
    );
    app.entry ??= named;
    return app;
  }

  for (const site of sites) for (const ref of refsIn(site)) appFor(site, ref);
  const claimed = new Map(
    claims.map((claim) => {
      const { site, owner, live } = claim;
      const [home, ref] = inHub(owner.app, site, sites) ?? [site, owner.app];
      const app = appFor(home, ref, owner.entry, live.metadata.namespace);
      app.release ??= annotationOf(live, HELM_RELEASE_NAME);
      return [claim, app];
    }),
  );
  // A map visits what is added to it meanwhile, so the parents get theirs too.
  for (const app of known.values()) {
    const declared = declaredObjectOf(app);
    const ref = declared && app.site.finder.appOf(declared);
    // The entry of a release, unless it maps values, says where the release is declared.
    const entry = app.ref?.kind === 'HelmRelease' && !app.entry?.values ? app.entry : undefined;
    const parent = ref || entry ? appFor(app.site, ref, entry, app.ref?.namespace) : undefined;
    if (!lineageOf(parent).includes(app)) app.parent = parent;
  }
  for (const site of sites) {
    const isTaken = (entry: SourceEntry) => [...known.values()].some((app) => app.site === site && app.entry === entry);
    for (const entry of site.settings.sources.filter((one) => !isTaken(one))) {
      const key = JSON.stringify([site.name, entry.owner, entry.path]);
      const isSameAsAnother = refsIn(site).some((ref) => entry.owner && isNamed(ref, entry.owner));
      if (!isSameAsAnother) known.set(key, { site, destination: site.name, entry });
    }
  }
  return { all: [...known.values()], claimed };
}

function refsIn({ facts: store, finder }: Site): AppRef[] {
  return Object.entries(APP_KINDS)
    .flatMap(([kind, fullKind]) =>
      store
        .list(fullKind)
        .map((facts) => ({ kind, name: nameOf(facts), namespace: facts.metadata.namespace, facts }) as AppRef),
    )
    .filter((ref) => !finder.isOwn(ref));
}

/** The other cluster that an app deploys to. */
function remoteOf(facts: AnyObject | undefined): unknown {
  const destination = valueAt(facts, ['spec', 'destination']);
  if (facts?.kind === 'Application') return deploysHere(destination) ? undefined : destination;
  return valueAt(facts, ['spec', 'kubeConfig']);
}

function destinationOf(site: Site, ref: AppRef | undefined): string {
  const remote = remoteOf(ref?.facts);
  return remote ? `${site.name} ${JSON.stringify(remote)}` : site.name;
}

/** One controller may serve many clusters, and only the state of its own has the apps. */
function inHub(ref: AppRef | undefined, site: Site, sites: readonly Site[]): [Site, AppRef] | undefined {
  if (!ref || ref.facts) return undefined;
  const [found, second] = sites
    .filter((other) => other !== site)
    .flatMap((hub) =>
      hub.facts
        .where(APP_KINDS[ref.kind], 'name', nameOf, ref.name)
        .filter(
          (facts) => remoteOf(facts) && (ref.kind === 'Application' || facts.metadata.namespace === ref.namespace),
        )
        .map((facts): [Site, AppRef] => [hub, { ...ref, namespace: facts.metadata.namespace, facts }]),
    );
  return second ? undefined : found;
}

/** The object that someone wrote down: the app itself, or the ApplicationSet that made it. */
function declaredObjectOf(app: App): AnyObject | undefined {
  const name = setNameOf(app);
  if (name === undefined) return app.ref?.facts;
  const namespace = app.ref?.namespace;
  const unseen = { apiVersion: 'argoproj.io/v1alpha1', kind: 'ApplicationSet', metadata: { name, namespace } };
  return app.site.facts.get(APPLICATION_SET, name, namespace) ?? unseen;
}
