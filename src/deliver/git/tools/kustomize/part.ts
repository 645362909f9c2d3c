import type { JsonObject } from '../../../../core/base/json.js';
import type { Placed } from '../../apps/place.js';
import type { Artifact } from '../../repository/artifact.js';
import type { Part } from '../tool.js';

export interface KustomizePart extends Part {
  readonly artifact: Artifact;
  readonly folder: string;
  /** As the controller runs it, with its overrides. */
  readonly kustomization: JsonObject;
  /** The one that wins comes first. */
  readonly overrides: readonly Placed<JsonObject>[];
  /** Every path in the artifact that the build reads. */
  readonly paths: readonly string[];
  /** The paths of its kustomization files, its own first. */
  readonly kustomizations: readonly string[];
}
