import type { JsonObject } from '../../../../core/base/json.js';
import type { Placed } from '../../apps/place.js';
import type { Platform } from '../../apps/platform.js';
import type { Artifact } from '../../repository/artifact.js';
import type { Part } from '../tool.js';

export interface KustomizePart extends Part {
  readonly artifact: Artifact;
  readonly folder: string;
  /** The app's own kustomization as the controller runs it, with the overrides applied. */
  readonly kustomization: JsonObject;
  /** What the app's declaration adds to the kustomization. The override that wins comes first. */
  readonly overrides: readonly Placed<JsonObject>[];
  /** What the charts under `helmCharts` are told of the cluster. */
  readonly platform?: Platform;
  /** Every path in the artifact that the build reads. */
  readonly paths: readonly string[];
  /** The paths of its kustomization files, its own first. */
  readonly kustomizations: readonly string[];
}
