import type { JsonObject } from '../../../../core/base/json.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import type { Place, Placed } from '../../apps/place.js';
import type { Platform } from '../../apps/platform.js';
import type { Part } from '../tool.js';
import type { FoundChart } from './chart-address.js';

/** One of the sets of values that Helm lays over each other. */
export interface Layer {
  /** `text` is YAML in a string, and `parameters` a list of names and values. */
  readonly form: 'map' | 'text' | 'parameters';
  /** Undefined for a layer that the app does not have yet. */
  readonly values: JsonObject | undefined;
  readonly place?: Place;
  /** Set if its values cannot be read. `keys` are those that it sets, if that much is known. */
  readonly unread?: { readonly keys?: readonly (readonly string[])[] };
  /** Set for files inside a chart that is in no checkout. Their values are known only once it is pulled. */
  readonly packed?: {
    pathsIn(chart: ReadonlyMap<string, Buffer>): readonly string[];
    readonly mayBeMissing: boolean;
    readonly name: string;
  };
}

export interface Parameter {
  readonly name: string;
  readonly value: string;
  readonly forceString?: boolean;
}

export interface HelmPart extends Part, FoundChart {
  /** Flux's `valuesFiles` take the place of the chart's `values.yaml`. */
  readonly replacesDefaults?: boolean;
  readonly release: string;
  readonly namespace: string;
  /** The sets of values, of which a later one overrides an earlier one. */
  readonly layers: readonly Layer[];
  readonly parameters: readonly Parameter[];
  readonly platform: Platform;
  /** The controller asks the cluster itself, where `helm template` adds every API that Kubernetes has ever had. */
  readonly asksCluster?: boolean;
  readonly flags: readonly string[];
  /** Set to render an upgrade of a release that has these objects. */
  readonly installed?: readonly AnyObject[];
  /** Only a Flux HelmRelease has post-renderers. */
  readonly postRenderers?: Placed<readonly unknown[]>;
  /** Hooks pass through the post-renderers too. */
  readonly postRendersHooks?: boolean;
}
