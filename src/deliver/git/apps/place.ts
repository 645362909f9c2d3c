import type { JsonObject } from '../../../core/base/json.js';
import type { Location } from '../../../core/base/json-schema.js';
import type { FieldPlace } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import type { Hold } from '../../../core/plan/plan.js';
import { mainIndexOf } from '../../../core/yaml/documents.js';
import type { Update } from '../../../core/yaml/location.js';
import { mapAt } from '../../../core/yaml/location.js';
import type { Tree } from '../repository/tree.js';
import type { App } from './app.js';

/** Stands in a build for a variable or a parameter whose value cannot be read. */
export const UNREAD = 'trueup-unread';

/** A place in a template, such as that of an ApplicationSet. */
interface MaybeInTemplate {
  /** For an update of what the template gives at `at`: the updates of its parameters that would give the same. */
  throughParameters?(at: FieldPlace, update: Update): PlacedUpdate[];
}

export type PlacedUpdate = { place: Place; update: Update };

export interface FilePlace extends MaybeInTemplate {
  readonly file: string;
  readonly document: number;
  readonly at: FieldPlace;
}

export interface ObjectPlace extends MaybeInTemplate {
  readonly app: App;
  /** The id of the object, as the app builds it. */
  readonly id: string;
  readonly at: FieldPlace;
}

/** Where a value is written: in a file, or in an object that an app builds from its files. */
export type Place = FilePlace | ObjectPlace;

export function within<T extends Place | undefined>(place: T, ...path: FieldPlace): T {
  return place && { ...place, at: [...place.at, ...path] };
}

/** A value and, if Git has it, its place. */
export interface Placed<T = unknown> {
  readonly value: T;
  readonly place?: Place;
}

/** An object that says something of how an app is built. */
export interface Declaration extends Placed<AnyObject> {
  /** The inputs of this object that could not be read. */
  readonly unread?: readonly string[];
  /** Why Git has no place where this object could be edited. */
  readonly obstacle?: Hold;
}

/** The place of a file's first document with content. */
export function mainPlaceOf(file: string, tree: Tree): FilePlace {
  return { file, document: mainIndexOf(tree.documents(file)), at: [] };
}

/** The map at a location inside a placed value. */
export function partAt({ value, place }: Placed, ...location: Location): Placed<JsonObject> {
  return { value: mapAt(value, ...location), place: within(place, ...location) };
}
