import type { Capabilities } from '../../../cluster/state/capabilities.js';
import type { SourceEntry } from '../../../policy/settings/settings.js';
import { type AppRef, describeApp } from '../../owners/apps.js';
import type { Site } from '../../owners/site.js';

/** Something that builds files of Git and applies the result: a controller's app, or a pipeline under `sources`. */
export interface App {
  /** The cluster where its controller runs. */
  readonly site: Site;
  /** Undefined for a pipeline, which only `sources` describes. */
  readonly ref?: AppRef;
  /** A key for the cluster that it deploys to. Apps with equal keys deploy to the same cluster. */
  readonly destination: string;
  /** The namespace in which its objects were found, if the state lacks the app itself. */
  readonly metIn?: string;
  /** What the cluster that it deploys to can do, as far as a state tells. */
  capabilities?: Capabilities;
  /** The Helm release that its objects name. */
  release?: string;
  /** A made-up commit to build with, in place of that of its last sync. */
  readonly nextCommit?: string;
  entry?: SourceEntry;
  /** The app that deploys this app's own declaration, as an app of apps does. */
  parent?: App;
}

export function nameOfApp({ ref, entry }: App): string {
  return ref ? describeApp(ref) : `the source ${entry?.owner ?? entry?.path}`;
}

export function lineageOf(app: App | undefined): App[] {
  return app ? [app, ...lineageOf(app.parent)] : [];
}
