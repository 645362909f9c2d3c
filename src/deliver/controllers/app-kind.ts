import type { Store } from '../../cluster/store/store.js';
import type { FieldPath } from '../../core/kube/field-path.js';
import type { AnyObject, ObjectRef } from '../../core/kube/identity.js';
import type { Change } from '../../core/plan/change.js';
import type { Refusal } from '../delivery.js';
import type { App } from '../git/apps/app.js';
import type { Origin } from '../git/apps/origin.js';
import type { Declaration } from '../git/apps/place.js';
import type { Surroundings } from '../git/apps/surroundings.js';
import type { AppRef, NamedApp } from '../owners/apps.js';
import type { Site } from '../owners/site.js';
import type { IgnoredFields } from './ignored-fields.js';

/** A kind of object that makes a controller build files of Git and apply the result. Each `app` is such an object. */
export interface AppKind extends Pick<AppRef, 'kind' | 'title'> {
  /** The name under which all apps of this kind apply. */
  readonly fieldManager: string;
  /** The labels and annotations by which such an app marks the objects that it applies. */
  readonly marks: readonly FieldPath[];
  /** Such an app builds no folder of its own, so all that can be edited is in its declaration. */
  readonly isDeclarationOnly?: boolean;
  readonly set?: AppSet;

  // Which app an object belongs to.

  /** The app that deploys an object, unless that is one of those that apply trueup's output. */
  appOf(object: AnyObject, facts: Store, ours: OurApps): NamedApp | undefined;
  /** Whether some app of this kind manages an object that has no mark to say which. */
  isManagedUnmarked?(object: AnyObject): boolean;
  /** The apps in the state of another cluster that an object's marks may mean. */
  namesakesOf(named: NamedApp, facts: Store): AnyObject[];
  /** The other cluster that an app deploys to. Undefined for the one where its controller runs. */
  remoteOf(app: AnyObject): unknown;

  // Where an app comes from.

  /** The folders that an app builds, from the top of their repositories. */
  foldersOf(app: AnyObject): string[];
  /** The folders and charts that an app names, if it tells. Two declarations of one name are told apart by these. */
  locationsOf(app: AnyObject): string[] | undefined;
  /** What else tells apart two apps of one name and one chart, such as their values files. */
  variantOf?(app: AnyObject): unknown;
  /** Where an app installs its objects, and as which Helm release, for a build by an entry under `sources`. */
  installationOf(app: AnyObject | undefined): { namespace?: string; release?: string };
  originOf(declaration: Declaration, around: Surroundings): Origin;

  // What becomes of an edit.

  /** What the API server gets for a built object, if that differs. */
  asSent?(object: AnyObject): AnyObject;
  /** When an app was last synced without a failure, in milliseconds. */
  syncedAt(app: AnyObject): number | undefined;
  isSuspended?(app: AnyObject): boolean;
  /** Why a sync would pass over an edit to this object. */
  inertiaOf?(live: AnyObject, built: AnyObject): string | undefined;
  /** Why some changes must not be made in Git, although a build would prove their edit. */
  obstacleTo?(changes: readonly Change[], app: App, live: AnyObject, built: AnyObject): Refusal | undefined;

  // What else a sync does.

  /** A chart's `lookup` finds the live objects, so it can keep a password that it once made up. */
  readonly rendersInCluster?: boolean;
  /** Whether such a chart has not been upgraded since its install, at which `lookup` found nothing. */
  isNewlyInstalled?(app: AnyObject): boolean;
  /** It may apply as `kubectl apply` does, and then leaves a copy of its manifest on the object. */
  readonly writesLastApplied?: boolean;
  /** The fields of an object that a sync leaves as they are. */
  ignoredIn?(app: AnyObject, object: AnyObject, site: Site): IgnoredFields | undefined;
  /** Whether a sync deletes this object once the app no longer builds it. */
  prunes(app: AnyObject, live: AnyObject): boolean;
  /** Whether a sync that someone starts by hand deletes it, if they ask for pruning. */
  prunesIfAsked?(live: AnyObject): boolean;
  /** Whether this object is deleted when its app is. */
  takesAlong(app: AnyObject, live: AnyObject): boolean;
  /** The app's own list of its objects, without hooks. */
  resourcesOf(app: AnyObject): ListedResource[];
  /** How to make the controller apply all of an app again, where "sync the app" would not do that. */
  resyncAdvice?(app: NamedApp): string;
  /** Whether an object has the app's marks only because an earlier sync did not delete it. */
  isLeftBehind?(app: AnyObject, live: AnyObject): boolean;
  /** The repositories in which any commit makes the app sync, as things stand. */
  syncsOnAnyCommitOf?(app: AnyObject): string[];
}

export interface ListedResource extends ObjectRef {
  /** The controller itself has found that the app no longer builds it. */
  readonly isDropped?: boolean;
}

/** A kind of object that makes apps from a template. */
export interface AppSet {
  readonly kind: string;
  /** The apps that a set makes, as far as Git tells. */
  appsOf(set: AnyObject): AnyObject[];
  /** An app of the state, with the inline values and patches that the template of its set gives it. */
  declarationOf(app: AnyObject, set: Declaration, around: Surroundings): Declaration;
}

/** Tells the apps that apply trueup's output from all others. */
export interface OurApps {
  has(app: NamedApp): boolean;
  /** Whether this app's last sync of the object applied a manifest of ours, although the app has another name. */
  hasSyncedLast(app: NamedApp, object: AnyObject): boolean;
}
