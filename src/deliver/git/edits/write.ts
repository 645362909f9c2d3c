import type { JsonObject } from '../../../core/base/json.js';
import type { Update } from '../../../core/yaml/location.js';
import type { AddedLines } from '../../../memory/memory.js';
import type { SourceEntry } from '../../../policy/settings/settings.js';
import type { ObjectPlace, Place } from '../apps/place.js';

/** A new value for a place. One for a built object leads to one for its values or its patches, and in the end to a file. */
export interface Write<P extends Place = Place> {
  readonly place: P;
  readonly update: Update;
  /** If the place holds YAML as a text: the update of what that says. */
  readonly updateInside?: Update;
  /** It is for an Application or a HelmRelease, on the way to one of its objects. */
  readonly isIndirect?: boolean;
  /** It adds a patch of ours, which a later run has to find again. */
  readonly isPatch?: boolean;
  /** The user's own word on which Helm values set a field. */
  readonly mappings?: SourceEntry['values'];
  /** Helm values that a chart may need as well. */
  readonly companions?: Readonly<JsonObject>;
  /** For an undo: what the policy's edit has added. */
  readonly added?: AddedLines;
}

export function isForObject(write: Write): write is Write<ObjectPlace> {
  return 'app' in write.place;
}
