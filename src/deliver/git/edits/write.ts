import type { JsonObject } from '../../../core/base/json.js';
import type { Update } from '../../../core/yaml/location.js';
import type { AddedLines } from '../../../memory/memory.js';
import type { SourceEntry } from '../../../policy/settings/settings.js';
import type { ObjectPlace, Place } from '../apps/place.js';

/**
 * A new value for a place. A write to a built object leads to a write to its Helm values or patches, and in the end to
 * a file.
 */
export interface Write<P extends Place = Place> {
  readonly place: P;
  readonly update: Update;
  /** If the place holds YAML as a text, this updates the parsed content of that text. */
  readonly updateInside?: Update;
  /** The write is to an Application or a HelmRelease, and only serves to change an object that this deploys. */
  readonly isIndirect?: boolean;
  /** The write adds a patch of ours, so it must go where a later run finds that patch again. */
  readonly isPatch?: boolean;
  /** Which Helm values set a field, if an entry under `sources` says so. */
  readonly mappings?: SourceEntry['values'];
  /** A policy's `helmValues`, which a chart may demand along with the change. */
  readonly companions?: Readonly<JsonObject>;
  /** For an undo: what the policy's edit has added. */
  readonly added?: AddedLines;
  /** For an undo of an edit that has added nothing: its file, relative to the project. */
  readonly editedIn?: string;
  /** Where a Helm value of ours set the field, until this run took it out. */
  readonly home?: AddedLines;
}

export function isForObject(write: Write): write is Write<ObjectPlace> {
  return 'app' in write.place;
}
