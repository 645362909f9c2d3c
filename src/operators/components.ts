import { isObject } from '../base/json.js';
import type { AnyObject } from '../kube/identity.js';
import { type Place, parsePattern, placesOf, readPlace } from '../kube/path-pattern.js';
import { type ComponentDefinition, type Field, type ImageFields, type Operator, POD_FIELDS } from './operator.js';

/** The places of one field in a resource. The first is written, and the first that is set counts. */
export type Source = readonly Place[];

/** A component's definition, worked out for one resource. */
export interface Component {
  readonly at: Place;
  readonly kind: ComponentDefinition['children']['kind'];
  /** Those whose value is known. */
  readonly labels: Readonly<Record<string, string>>;
  isChild(object: AnyObject): boolean;
  readonly replicas: Source;
  /** Each with its path in the pod template, the narrower first. */
  readonly podFields: readonly { readonly path: readonly string[]; readonly source: Source }[];
  readonly containers: readonly {
    readonly name: string;
    readonly resources: Source;
    readonly image: Record<keyof ImageFields, Source>;
  }[];
  readonly volumes: readonly { readonly claims: RegExp; readonly size: Source }[];
  /** Every place that was read to work this out. */
  readonly inputs: readonly Place[];
}

export const FIRST_CONTAINER = '{first}';

const PLACEHOLDER = /\{([^{}]+)\}/g;
const OPEN = /\{n\}|\*/;

export function componentsOf(resource: AnyObject, { components }: Operator): Component[] {
  return components.flatMap((definition) =>
    placesIn(resource, [], definition.at)
      .filter((at) => isObject(readPlace(resource, at)))
      .map((at) => componentAt(resource, at, definition)),
  );
}

export function valueIn(resource: AnyObject, source: Source): unknown {
  return source.map((place) => readPlace(resource, place)).find((value) => value !== undefined);
}

/** The places of a resource that say which components it has, and what their pods are made from. */
export function placesUsedBy(resource: AnyObject, operator: Operator): { sections: Place[]; values: Place[] } {
  const values = componentsOf(resource, operator).flatMap(({ inputs, replicas, podFields, containers, volumes }) => [
    ...inputs,
    ...replicas,
    ...podFields.flatMap(({ source }) => source),
    ...containers.flatMap(({ resources, image }) => [...resources, ...Object.values(image).flat()]),
    ...volumes.flatMap(({ size }) => size),
  ]);
  const sections = operator.components.flatMap(({ at }) =>
    [at, at.replace(/\[\*\].*/, '')].flatMap((path) => placesIn(resource, [], path)),
  );
  return { sections, values };
}

function placesIn(resource: AnyObject, start: Place, path: string): Place[] {
  const base = path.startsWith('/') ? [] : start;
  return placesOf(readPlace(resource, base), parsePattern(path.replace(/^\//, '')) ?? []).map((place) => [
    ...base,
    ...place,
  ]);
}

function componentAt(resource: AnyObject, at: Place, definition: ComponentDefinition): Component {
  const { children, podSpec, containers = {}, volumes = [] } = definition;
  const inputs: Place[] = [];
  const sourceOf = (field: Field = [], start = at): Source =>
    [field].flat().flatMap((path) => placesIn(resource, start, path));
  const fill = (template: string, start = at) =>
    template.replace(PLACEHOLDER, (whole, key: string) => {
      if (key === 'n' || whole === FIRST_CONTAINER) return whole;
      const source = key === 'entry' ? sourceOf('name') : sourceOf(key === 'name' ? '/metadata.name' : key, start);
      inputs.push(...source);
      return String(valueIn(resource, source) ?? '');
    });

  const labels = Object.entries(children.labels).map(([key, value]) => [key, fill(value)] as const);
  const tests = labels.map(([key, value]) => ({ key, pattern: patternOf(value) }));
  const name = patternOf(fill(children.name ?? '*'));
  const podFields = Object.entries(POD_FIELDS).map(([key, path]) => {
    const isOfPodSpec = podSpec && path[0] === 'spec' && path.length === 2;
    const field =
      definition[key as keyof typeof POD_FIELDS] ?? (isOfPodSpec ? [podSpec].flat().map((one) => `${one}.${key}`) : []);
    return { path, source: sourceOf(field) };
  });
  return {
    at,
    kind: children.kind,
    labels: Object.fromEntries(labels.filter(([, value]) => !OPEN.test(value))),
    isChild: ({ metadata }) =>
      name.test(metadata.name) && tests.every(({ key, pattern }) => fits(metadata.labels?.[key], pattern)),
    replicas: sourceOf(definition.replicas),
    podFields: podFields.filter(({ source }) => source.length > 0),
    containers: Object.entries(containers).map(([key, { image, resources }]) => {
      const parts = isObject(image) ? (image as ImageFields) : { whole: image as Field | undefined };
      const [whole, repository, tag] = [sourceOf(parts.whole), sourceOf(parts.repository), sourceOf(parts.tag)];
      return { name: fill(key), resources: sourceOf(resources), image: { whole, repository, tag } };
    }),
    volumes: volumes.flatMap((volume) =>
      (volume.at ? placesIn(resource, at, volume.at) : [at]).map((start) => ({
        claims: patternOf(fill(volume.claims, start)),
        size: sourceOf(volume.size, start),
      })),
    ),
    inputs,
  };
}

/** Whether an object has the labels of some resource's children, whichever resource that is. */
export function looksLikeChild({ kind, metadata }: AnyObject, { components }: Operator): boolean {
  return components.some(
    ({ children }) =>
      children.kind === kind &&
      Object.entries(children.labels).every(([key, value]) => {
        const actual = metadata.labels?.[key];
        return actual === value || (actual !== undefined && /[{*]/.test(value));
      }),
  );
}

function fits(value: string | undefined, pattern: RegExp): boolean {
  return value !== undefined && pattern.test(value);
}

function patternOf(template: string): RegExp {
  const parts = template
    .split(/(\{n\}|\*)/)
    .map((part) => (part === '*' ? '.*' : part === '{n}' ? '\\d+' : part.replace(/\W/g, '\\$&')));
  return new RegExp(`^${parts.join('')}$`);
}
