import type { AnyObject } from '../../../core/kube/identity.js';
import type { Hold } from '../../../core/plan/plan.js';
import type { Part } from '../tools/tool.js';
import { NotFound } from './not-found.js';
import type { Surroundings } from './surroundings.js';

/** A part that cannot be built here. It still tells which files it reads. */
export interface MissingPart extends Pick<Part, 'files'> {
  readonly hold: Hold;
}

/** Where an app comes from, and how it is built. */
export interface Origin {
  readonly parts: readonly (Part | MissingPart)[];
  /** For the objects that name no namespace. */
  readonly namespace?: string;
  /** What the controller does to each object once the tool has built it. `unread` is what it had to make up. */
  finish?(object: AnyObject): { object: AnyObject; unread: readonly string[] };
  /** The inputs that could not be read. */
  readonly unread: readonly string[];
  /** The keys that the patches among those inputs overwrite, as `keysPatchedBy` gives them. */
  readonly unreadPatchKeys?: readonly string[];
}

/** `find` adds to `around.partFiles` as it goes, so even a part that it gives up on tells which files it reads. */
export function partOrMissing(around: Surroundings, find: () => Part): Part | MissingPart {
  around.partFiles = [];
  try {
    return find();
  } catch (error) {
    if (!(error instanceof NotFound)) throw error;
    return { files: around.partFiles, hold: error.hold };
  }
}
