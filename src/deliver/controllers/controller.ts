import type { Need } from '../../cluster/state/state.js';
import type { Store } from '../../cluster/store/store.js';
import type { ControllerTraits } from '../../core/kube/controllers.js';
import type { FieldPath } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { Labels } from '../../core/kube/labels.js';
import type { Hold } from '../../core/plan/plan.js';
import type { GitOps, WrittenGitOps } from '../../policy/settings/settings.js';
import type { Correction } from '../correction.js';
import type { Repository } from '../git/repository/repository.js';
import type { Site } from '../owners/site.js';
import type { AppKind } from './app-kind.js';
import type { FactFilter } from './fact-filters.js';
import type { InitReader } from './init-reader.js';
import type { SyncAppsClass } from './output-object.js';
import type { SetupFailure } from './setup-failure.js';

/** A program that keeps a cluster as Git says. It applies trueup's output, and deploys the apps whose files trueup edits. */
export interface Controller extends ControllerTraits {
  /** What messages call it. */
  readonly title: string;
  /** If apps of two kinds have marked an object, the later kind counts. */
  readonly appKinds: readonly AppKind[];
  /** The kind of the apps that apply trueup's output. */
  readonly syncKind: AppKind;
  /** What a snapshot keeps of the `spec` and `status` of its apps and their sources, by kind. */
  readonly facts: Readonly<Record<string, FactFilter>>;
  /** The annotations that a snapshot keeps of those. */
  readonly factAnnotations?: readonly string[];
  readonly tracking?: Tracking;
  readonly manifests: ManifestHandling;
  readonly guard: GuardTerms;
  readonly sync: Syncing;
  readonly init: InitReader;
}

/** For a controller whose own settings, in the cluster, decide how it marks the objects that it applies. */
export interface Tracking {
  /** What a snapshot has to have of those settings. */
  needsOf(gitops: GitOps): Need[];
  /** The places of an object that `fillIn` reads. */
  fieldsOf(object: AnyObject): string[][];
  /** `gitops`, with what the state tells of that. `verify` has no such state. */
  fillIn(gitops: GitOps, state?: Store): GitOps;
}

/** What a controller does with a partial manifest. */
export interface ManifestHandling {
  /** They make it apply on the server's side, and never delete the object. */
  readonly annotations: Labels;
  /** The mark on a live object that lets the controller delete it and make it anew. */
  forceMarkOn(live: AnyObject): string | undefined;
  /** What else about a live object makes any manifest harmful or useless. */
  hazardIn(live: AnyObject, gitops: GitOps): Hold | undefined;
  /** Holds a correction that would not reach the API server as it is written. */
  checkSends?(correction: Correction): Hold | undefined;
  /** The fields of an object that it would overwrite with a blank, for a manifest that names only some others. */
  blankedIn?(object: AnyObject, named: readonly FieldPath[]): FieldPath[];
  /** Its app for the folder `adopted` sends the live replica count in place of the manifest's. */
  readonly keepsLiveReplicas: boolean;
  /** It applies a manifest again whenever the object differs, even if the revision is the same. */
  readonly reappliesRevisions: boolean;
}

/** What the guard, which is written in CEL, has to know of a controller. */
export interface GuardTerms {
  /** The expression for the name of an object's app. `read` gives the one for a label's or an annotation's value. */
  appNameIn(read: (map: 'labels' | 'annotations', key: string) => string): string;
  /** The label that names the app if the annotation is missing. */
  readonly fallback?: { readonly annotation: string; readonly label: string };
  /** In an app that has corrections too, these make it apply the guard first. */
  readonly annotations?: Labels;
}

/** How a controller gets a cluster's output. */
export interface Syncing {
  /** The apps are constructs, so they load only when the output is written. */
  loadApps(): Promise<SyncAppsClass>;
  /** Whether each namespace has apps of its own, as opposed to one app for a leaf of all namespaces. */
  readonly hasAppsPerNamespace: boolean;
  /** The key of `gitops` without which no apps can be written, if it is not set. */
  missingSettingIn?(gitops: GitOps): string | undefined;
  /** The other cluster that the apps deploy to. Undefined for the one where the controller runs. */
  remoteOf(gitops: GitOps): unknown;
  /** How to reach a cluster from the controller in another, if the settings as they are written do not say. */
  asSpoke?(cluster: string, written: WrittenGitOps): Spoke | undefined;
  /** What the corrections wait for and the controller cannot install, apart from the guard. */
  setupFailuresIn?(facts: Store, gitops: GitOps): SetupFailure[];
  /** Why the apps would not find this repository. */
  missingSourceIn?(facts: Store, gitops: GitOps): string | undefined;
  /** Why the controller would get this repository without the output. */
  omissionIn?(site: Site, repository: Repository): string | undefined;
}

/** A cluster that the controller of another is taken to serve. */
export interface Spoke {
  readonly gitops: Partial<GitOps>;
  readonly warning: string;
}
