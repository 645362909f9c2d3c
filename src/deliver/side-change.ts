import type { Operated } from '../cluster/store/operated.js';
import { canonical } from '../core/base/json.js';
import type { Difference } from '../core/kube/diff.js';
import type { AnyObject } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';
import { withoutOldText } from '../core/kube/private-text.js';
import type { SyncChange } from '../core/plan/plan.js';
import type { SyncHarm } from './guards/sync-harm.js';

/** What the sync of an app does to one object, besides what is planned for it. */
export interface SideChange {
  /** The live object or, if the state lacks it, its build. */
  readonly object: AnyObject;
  readonly fate: SyncChange['fate'];
  readonly differences: readonly Difference[];
  /** The object with only what is planned for it. */
  readonly planned: AnyObject;
  readonly operated?: Operated;
  readonly harm?: SyncHarm;
}

export function wholeChange(object: AnyObject, fate: SideChange['fate']): SideChange {
  return { object, fate, differences: [], planned: object };
}

/** The sync that delivers an edit. It applies all of its app, and not only the edited fields. */
export interface AppSync {
  /** What messages call the app. */
  readonly app: string;
  readonly sideChanges: readonly SideChange[];
  /** What else a reviewer has to know of it. */
  readonly notes: readonly string[];
  /** All that it applies. */
  readonly objects: readonly AnyObject[];
  /** The app is suspended, so nothing restarts for now. */
  readonly isSuspended: boolean;
}

/** Stands for a value that a chart makes up during the sync. */
export const MADE_UP = '<made up by the chart>';

/** A difference as it may be shown: without free text on either side. */
export function shownDifference(object: AnyObject, { path, from, to }: Difference): Difference {
  const shown = (value: unknown) => withoutOldText(kindOf(object), path, canonical(value), (text) => text === MADE_UP);
  return { path, from: shown(from), to: shown(to) };
}
