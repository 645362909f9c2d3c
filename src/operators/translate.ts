import { clone, equal } from '../base/json.js';
import { listOf } from '../base/words.js';
import { type Difference, diffObjects } from '../kube/diff.js';
import { type FieldPath, formatPath, getField, overlaps } from '../kube/field-path.js';
import type { AnyObject } from '../kube/identity.js';
import { parseImage } from '../kube/image.js';
import { type Place, writePlace } from '../kube/path-pattern.js';
import type { StatefulSet } from '../kube/types.js';
import type { Component } from './components.js';
import type { Operator } from './operator.js';
import { containerNamed, type Part, standInFor } from './stand-in.js';

/** What a policy wants of one component's stand-in. */
export interface Wanted {
  readonly part: Part;
  readonly before: StatefulSet;
  readonly after: StatefulSet;
}

type Write = readonly [Place, unknown];

const TEMPLATE = ['spec', 'template'];

/** The resource from which the operator makes the wanted pods, or why there is none. `all` has every component. */
export function translate(resource: AnyObject, operator: Operator, all: readonly Wanted[]): AnyObject | string {
  const writes = all.flatMap((wanted) =>
    diffObjects(wanted.before, wanted.after).map((difference) => ({
      difference,
      writes: writesFor(difference, wanted),
    })),
  );
  if (writes.length === 0) return resource;
  const homeless = writes.filter((one) => !one.writes).map(({ difference }) => formatPath(difference.path));
  if (homeless.length > 0)
    return `${operator.name} makes its pods from it, and it has no field for ${listOf([...new Set(homeless)])}. Leave it out of the policy, or describe the field with defineOperator.`;

  const result = clone(resource);
  for (const [place, value] of writes.flatMap((one) => one.writes ?? [])) writePlace(result, place, clone(value));
  // Components may share a field. One that is taken away gives way to the operator's default, which is not known.
  const [stray] = all.flatMap(({ part, before, after }) =>
    diffObjects(after, standInFor(result, part))
      .filter(
        ({ path, from }) =>
          from !== undefined || !equal(getField(before, path), getField(standInFor(result, part), path)),
      )
      .map(({ path }) => `${formatPath(path)} of ${before.metadata.name}`),
  );
  return stray
    ? `${operator.name} has one field for several of its pods, so this would also change ${stray}. Have the policy select them all.`
    : result;
}

function writesFor({ path, to }: Difference, { part: { component }, after }: Wanted): Write[] | undefined {
  if (!overlaps(TEMPLATE, path) || path.length <= TEMPLATE.length) return undefined;
  const inPod = path.slice(TEMPLATE.length);
  const field = component.podFields.find((one) => one.path.length <= inPod.length && overlaps(one.path, inPod));
  const [place] = field?.source ?? [];
  if (!field || !place) return containerWrites(inPod, component, after);
  // The other labels are the operator's. Any other field takes the place of its default, so it is written whole.
  if (field.path[0] === 'metadata') return [[[...place, ...inPod.slice(field.path.length)], to]];
  return [[place, getField(after.spec.template, field.path)]];
}

function containerWrites(
  [, list, key, field]: FieldPath,
  component: Component,
  after: StatefulSet,
): Write[] | undefined {
  const name = /containers$/i.test(String(list)) && typeof key === 'object' ? key.name : undefined;
  const found = component.containers
    .map((fields) => ({ fields, container: containerNamed(after.spec.template, fields.name) }))
    .find(({ container }) => name !== undefined && container?.name === name);
  if (!found?.container) return undefined;
  const { fields, container } = found;
  if (field === 'resources') return fields.resources[0] && [[fields.resources[0], container.resources]];
  const image = field === 'image' ? parseImage(container.image ?? '') : undefined;
  if (!image) return undefined;
  const { whole, repository, tag } = fields.image;
  const parts = [
    [whole, container.image],
    [repository, image.repository],
    [tag, image.tag],
  ] as const;
  const writes = parts.flatMap(([[place], value]): Write[] => (place && value !== undefined ? [[place, value]] : []));
  return writes.length > 0 ? writes : undefined;
}
