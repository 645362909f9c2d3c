import { isObject } from '../../core/base/json.js';
import { type FieldPlace, getField } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { Labels } from '../../core/kube/labels.js';
import { formatPlace } from '../../core/kube/path-pattern.js';
import { below, holds, parseField, patternOf, placesIn } from './field.js';
import type { DrainBehaviour } from './operator.js';
import {
  type ComponentDefinition,
  type ContainerFields,
  type Field,
  type ImageFields,
  type Operator,
  type Oversight,
  POD_FIELDS,
  type PodField,
} from './operator.js';

/** The places where a resource may set one value. trueup writes the first; the operator uses the first that is set. */
export type Places = readonly FieldPlace[];

/** A setting that reserves memory. Its path is left as text, since only a policy that needs the setting may look for it. */
export interface BufferField {
  /** From the top of the resource. */
  readonly path?: string;
  /** The field is not a size, but a text that may have one. */
  readonly isText: boolean;
  /** Without the field, the setting may still come from another object. */
  readonly mayBeElsewhere: boolean;
}

/** One set of like pods of an operator's resource: its `ComponentDefinition`, with the paths and names resolved. */
export interface Component {
  readonly at: FieldPlace;
  readonly kind: ComponentDefinition['children']['kind'];
  /** The labels of its children, except those whose value has a wildcard. */
  readonly labels: Readonly<Record<string, string>>;
  isChild(object: AnyObject): boolean;
  readonly replicas: Places;
  /** The pod template's fields that the resource can set. `nodeAffinity` comes before `affinity`, which contains it. */
  readonly podFields: readonly {
    readonly path: readonly string[];
    readonly places: Places;
    readonly isInPlace: boolean;
    readonly overlooks?: Oversight;
  }[];
  readonly containers: readonly {
    readonly name: string;
    /** The places of `requests` and `limits`, in each section that may have the container's resources. */
    readonly resources: Places;
    readonly defaults?: ContainerFields['defaults'];
    readonly buffer?: BufferField;
    readonly image: Record<keyof ImageFields, Places>;
  }[];
  readonly volumes: readonly { readonly claims: RegExp; readonly size: Places; readonly remakesChildren: boolean }[];
  readonly required: readonly (readonly [FieldPlace, unknown])[];
  /** The `idleIf` condition that holds, if any. The operator then restarts no pod. */
  readonly idleFor?: string;
  readonly follows: boolean;
  readonly drain?: DrainBehaviour;
  /** The places in the resource from which the placeholders in names and labels were filled. */
  readonly inputs: readonly FieldPlace[];
  /** The places in the resource that `if` conditions test. */
  readonly tested: readonly FieldPlace[];
}

export const FIRST_CONTAINER = '{first}';
export const AMOUNTS = ['requests', 'limits'] as const;

const PLACEHOLDER = /\{([^{}]+)\}/g;
const OPEN = /\{n\}|\*/;

export function componentsOf(resource: AnyObject, { components }: Operator): Component[] {
  return components.flatMap((definition) => {
    const { path, conditions } = parseField(definition.at);
    return placesIn(resource, [], path)
      .filter((at) =>
        conditions.length > 0 ? conditions.every((one) => holds(resource, at, one)) : isObject(getField(resource, at)),
      )
      .map((at) => componentAt(resource, at, definition));
  });
}

export function valueIn(resource: AnyObject, places: Places): unknown {
  return places.map((place) => getField(resource, place)).find((value) => value !== undefined);
}

/** The places in the resource from which a component's pod template is made. */
export function podPlacesOf({ podFields, containers }: Pick<Component, 'podFields' | 'containers'>): FieldPlace[] {
  return [
    ...podFields.flatMap(({ places }) => places),
    ...containers.flatMap(({ resources, image }) => [...resources, ...Object.values(image).flat()]),
  ];
}

/** The places that trueup reads in a resource: `sections` decide its components, and `values` shape their pods. */
export function placesUsedBy(
  resource: AnyObject,
  operator: Operator,
): { sections: FieldPlace[]; values: FieldPlace[] } {
  const components = componentsOf(resource, operator);
  const values = components.flatMap((component) => [
    ...component.inputs,
    ...component.replicas,
    ...podPlacesOf(component),
    ...component.volumes.flatMap(({ size }) => size),
  ]);
  const sections = operator.components.flatMap(({ at }) => {
    const { path, conditions } = parseField(at);
    const starts = placesIn(resource, [], path);
    return [
      ...starts,
      ...placesIn(resource, [], path.replace(/\[\*\].*/, '')),
      ...starts.flatMap((start) => conditions.flatMap((one) => placesIn(resource, start, one.path))),
    ];
  });
  return { sections: [...sections, ...components.flatMap(({ tested }) => tested)], values };
}

function componentAt(resource: AnyObject, at: FieldPlace, definition: ComponentDefinition): Component {
  const { children, podSpec, containers = {}, volumes = [], required = {}, inPlace = [], idleIf = [] } = definition;
  const inputs: FieldPlace[] = [];
  const tested: FieldPlace[] = [];
  const placesFor = (field: Field = [], start = at): Places =>
    [field].flat().flatMap((text) => {
      const { path, conditions } = parseField(text);
      tested.push(...conditions.flatMap((one) => placesIn(resource, start, one.path)));
      return conditions.every((one) => holds(resource, start, one)) ? placesIn(resource, start, path) : [];
    });
  const entry = at.slice(0, at.findLastIndex((step) => typeof step !== 'string') + 1);
  const fill = (template: string, start = at) =>
    template.replace(PLACEHOLDER, (whole, key: string) => {
      if (key === 'n' || whole === FIRST_CONTAINER) return whole;
      if (key === 'index') return String(start.at(-1));
      const named = new Map([
        ['name', ['metadata']],
        ['entry', entry],
        ['volume', start],
      ] as [string, FieldPlace][]).get(key);
      const places = named ? [[...named, 'name']] : placesFor(key, start);
      inputs.push(...places);
      const value = String(valueIn(resource, places) ?? '');
      return key === 'volume' ? asClaimName(value) : value;
    });

  const labels = Object.entries(children.labels).map(([key, value]) => [key, fill(value)] as const);
  const tests = labels.map(([key, value]) => ({ key, pattern: patternOf(value) }));
  const name = patternOf(fill(children.name ?? '*'));
  const podFields = (Object.keys(POD_FIELDS) as PodField[]).map((key) => {
    const path = POD_FIELDS[key];
    const isOfPodSpec = podSpec && path[0] === 'spec' && path.length === 2;
    const field = definition[key] ?? (isOfPodSpec ? below(podSpec, key) : []);
    return { path, places: placesFor(field), isInPlace: inPlace.includes(key), overlooks: definition.overlooks?.[key] };
  });
  return {
    at,
    kind: children.kind,
    labels: Object.fromEntries(labels.filter(([, value]) => !OPEN.test(value))),
    isChild: ({ metadata }) =>
      name.test(metadata.name) && tests.every(({ key, pattern }) => fits(metadata.labels?.[key], pattern)),
    replicas: placesFor(definition.replicas),
    podFields: podFields.filter(({ places }) => places.length > 0),
    containers: Object.entries(containers).map(([key, { image, resources, defaults, buffer }]) => {
      const parts = isObject(image) ? (image as ImageFields) : { whole: image as Field | undefined };
      const [whole, repository, tag] = [placesFor(parts.whole), placesFor(parts.repository), placesFor(parts.tag)];
      const amounts = placesFor(resources).flatMap((section) => AMOUNTS.map((one) => [...section, one]));
      return {
        name: fill(key),
        resources: amounts,
        defaults,
        buffer: buffer === undefined ? undefined : bufferAt(at, buffer),
        image: { whole, repository, tag },
      };
    }),
    volumes: volumes.flatMap((volume) =>
      (volume.at ? placesFor(volume.at) : [at]).map((start) => ({
        claims: patternOf(fill(volume.claims, start)),
        size: placesFor(volume.size, start),
        remakesChildren: volume.remakesChildren ?? false,
      })),
    ),
    required: Object.entries(required).flatMap(([path, value]) =>
      placesFor(path).map((place) => [place, value] as const),
    ),
    idleFor: idleIf.find((condition) => placesFor(`/spec if ${condition}`).length > 0),
    follows: definition.follows ?? false,
    drain: definition.drain,
    inputs,
    tested,
  };
}

function bufferAt(at: FieldPlace, buffer: NonNullable<ContainerFields['buffer']>): BufferField {
  const given: { text?: string; size?: string; elsewhere?: true } =
    typeof buffer === 'string' ? { size: buffer } : buffer;
  const path = given.text ?? given.size;
  return {
    path: path && (path.startsWith('/') ? path.slice(1) : `${formatPlace(at)}.${path}`),
    isText: given.text !== undefined,
    mayBeElsewhere: given.elsewhere ?? false,
  };
}

/** A volume's name as it appears in claim names: the claims of the tablespace `Cold_Data` end in `cold-data`. */
function asClaimName(volume: string): string {
  return volume.toLowerCase().replaceAll('_', '-');
}

/** Whether an object has the labels that an operator gives to what it makes, for any of its resources. */
export function looksLikeChild({ kind, metadata: { labels } }: AnyObject, { components }: Operator): boolean {
  return components.some(({ children }) => children.kind === kind && hasLabelsOf(children, labels));
}

export function hasLabelsOf(children: ComponentDefinition['children'], labels: Labels | undefined): boolean {
  for (const key in children.labels) {
    const actual = labels?.[key];
    if (actual === undefined || (actual !== children.labels[key] && !/[{*]/.test(children.labels[key] ?? '')))
      return false;
  }
  return true;
}

/** Whether a name can come of a template, for any of the operator's resources. */
export function mayBeNamed(template: string, name: string): boolean {
  return patternOf(template.replace(PLACEHOLDER, '*')).test(name);
}

function fits(value: string | undefined, pattern: RegExp): boolean {
  return value !== undefined && pattern.test(value);
}
