import type { JsonObject } from '../../../core/base/json.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import type { Hold } from '../../../core/plan/plan.js';
import type { Path } from '../../../core/yaml/location.js';
import type { Artifact } from '../repository/artifact.js';
import type { App } from './app.js';

/** Stands in a build for a variable or a parameter whose value cannot be read. */
export const UNREAD = 'trueup-unread';

export interface FilePlace {
  readonly file: string;
  readonly document: number;
  readonly at: Path;
}

export interface ObjectPlace {
  readonly app: App;
  /** Of the object, as the app builds it. */
  readonly id: string;
  readonly at: Path;
}

/** Where a value is written: in a file, or in an object that an app builds from its files. */
export type Place = FilePlace | ObjectPlace;

export function within<T extends Place | undefined>(place: T, ...path: Path): T {
  return place && { ...place, at: [...place.at, ...path] };
}

/** A value and, if Git has it, its place. */
export interface Placed<T = unknown> {
  readonly value: T;
  readonly place?: Place;
}

/** An object that says something of how an app is built. */
export interface Declaration extends Placed<AnyObject> {
  /** What in it could not be read. */
  readonly unread?: readonly string[];
  /** Why it has no place. */
  readonly obstacle?: Hold;
}

export interface DirectoryPart {
  readonly tool: 'directory';
  readonly files: readonly string[];
  /** What the controller would add to a kustomization. */
  readonly overrides: readonly Placed<JsonObject>[];
}

export interface KustomizePart {
  readonly tool: 'kustomize';
  readonly files: readonly string[];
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

export type ChartAddress =
  | { readonly type: 'folder'; readonly artifact: Artifact; readonly path: string }
  | { readonly type: 'files'; readonly files: ReadonlyMap<string, Buffer> }
  | {
      readonly type: 'remote';
      readonly repository: string;
      readonly name: string;
      readonly version?: string;
      readonly isInsecure?: boolean;
    };

/** One of the sets of values that Helm lays over each other. */
export interface Layer {
  /** `text` is YAML in a string, and `parameters` a list of names and values. */
  readonly form: 'map' | 'text' | 'parameters';
  /** Undefined for a layer that the app does not have yet. */
  readonly values: JsonObject | undefined;
  readonly place?: Place;
}

export interface Parameter {
  readonly name: string;
  readonly value: string;
  readonly forceString?: boolean;
}

export interface HelmPart {
  readonly tool: 'helm';
  readonly files: readonly string[];
  readonly chart: ChartAddress;
  /** The chart's `values.yaml`, if that can be edited. */
  readonly defaults?: FilePlace;
  /** Flux's `valuesFiles` take the place of the chart's `values.yaml`. */
  readonly replacesDefaults?: boolean;
  /** Values files inside a chart that is not in a checkout. They come before all layers. */
  readonly packedValues?: { readonly paths: readonly string[]; readonly mayBeMissing: boolean };
  readonly release: string;
  readonly namespace: string;
  /** The one that wins comes last. */
  readonly layers: readonly Layer[];
  readonly parameters: readonly Parameter[];
  readonly flags: readonly string[];
  /** Of a HelmRelease. */
  readonly postRenderers?: Placed<readonly unknown[]>;
}

/** What cannot be built here. */
export interface MissingPart {
  readonly tool: 'none';
  readonly files: readonly string[];
  readonly hold: Hold;
}

/** What one tool builds of an app. Its `files` are those on disk that it reads. */
export type Part = DirectoryPart | KustomizePart | HelmPart | MissingPart;

/** Where an app comes from, and how it is built. */
export interface Origin {
  readonly parts: readonly Part[];
  /** For objects that name none. */
  readonly namespace?: string;
  /** Flux's labels and annotations for every object. */
  readonly commonMetadata?: JsonObject;
  /** Flux's variables. `isComplete` is false if some may come from a Secret. */
  readonly variables?: { readonly values: JsonObject; readonly isComplete: boolean };
  /** The inputs that could not be read. */
  readonly unread: readonly string[];
}

/** Thrown while a part is being found. */
export class NotFound extends Error {
  constructor(readonly hold: Hold) {
    super(hold.message);
  }
}

export function notRendered(message: string): NotFound {
  return new NotFound({ reason: 'not-rendered', message });
}

/** A part that cannot be found still tells which of our files it reads. */
export function partOrMissing(find: (files: string[]) => Part): Part {
  const files: string[] = [];
  try {
    return find(files);
  } catch (error) {
    if (!(error instanceof NotFound)) throw error;
    return { tool: 'none', files, hold: error.hold };
  }
}
