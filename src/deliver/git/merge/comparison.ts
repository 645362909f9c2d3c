import type { Difference } from '../../../core/kube/diff.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import type { Delivery } from '../../delivery.js';
import type { App } from '../apps/app.js';
import type { Build } from '../build/renderer.js';
import type { AppObjects } from './app-objects.js';
import type { Chance } from './chance.js';
import type { Packed } from './packed.js';

/** An app whose sync this run's edits, or earlier ones, bring about. */
export interface Comparison {
  readonly app: App;
  readonly objects: AppObjects;
  /** Its build with every edit. */
  readonly build: Build;
  /** Its build from the files of its last sync, if those are known. */
  readonly synced?: Build;
  /** No manifest has been deleted since then, so `synced` has all that the app had. */
  readonly isPastWhole: boolean;
  readonly packed?: Packed;
  readonly chance: Chance;
  readonly commitFields: ReadonlyMap<string, readonly Difference[]>;
  /** The top of the repository. */
  readonly top: string;
  /** What the plan has for an object already. */
  deliveryTo(live: AnyObject): Delivery | undefined;
}
