import type { SourceEntry } from '../../../policy/settings/settings.js';
import { type AppRef, describeApp } from '../../owners/apps.js';
import type { Site } from '../../owners/site.js';

/** Something that builds files of Git and applies the result: a controller's app, or a pipeline under `sources`. */
export interface App {
  /** Where its controller runs. */
  readonly site: Site;
  /** Undefined for a pipeline, which only `sources` describes. */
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

export function nameOfApp({ ref, entry }: App): string {
  return ref ? describeApp(ref) : `the source ${entry?.owner ?? entry?.path}`;
}

export function lineageOf(app: App | undefined): App[] {
  return app ? [app, ...lineageOf(app.parent)] : [];
}
