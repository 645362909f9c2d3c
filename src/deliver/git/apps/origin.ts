import type { JsonObject } from '../../../core/base/json.js';
import type { Hold } from '../../../core/plan/plan.js';
import type { Part } from '../tools/tool.js';
import { NotFound } from './not-found.js';

/** A part that cannot be built here. It still tells which files it reads. */
export interface MissingPart extends Pick<Part, 'files'> {
  readonly hold: Hold;
}

/** Where an app comes from, and how it is built. */
export interface Origin {
  readonly parts: readonly (Part | MissingPart)[];
  /** For objects that name none. */
  readonly namespace?: string;
  /** Flux's labels and annotations for every object. */
  readonly commonMetadata?: JsonObject;
  /** Flux's variables. `isComplete` is false if some may come from a Secret. */
  readonly variables?: { readonly values: JsonObject; readonly isComplete: boolean };
  /** The inputs that could not be read. */
  readonly unread: readonly string[];
}

/** `find` adds to `files` as it goes, so that a part which it gives up on has them too. */
export function partOrMissing(find: (files: string[]) => Part): Part | MissingPart {
  const files: string[] = [];
  try {
    return find(files);
  } catch (error) {
    if (!(error instanceof NotFound)) throw error;
    return { files, hold: error.hold };
  }
}
