import { unique } from '../../core/base/collections.js';
import { clone, equal, isEmpty, isObject, type JsonObject } from '../../core/base/json.js';
import { listOf } from '../../core/base/words.js';
import { type Difference, diffObjects } from '../../core/kube/diff.js';
import { type FieldPath, type FieldPlace, formatPath, getField, overlaps } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { parseImage } from '../../core/kube/image.js';
import { writePlace } from '../../core/kube/path-pattern.js';
import { sameQuantity } from '../../core/kube/quantity.js';
import type { StatefulSet } from '../../core/kube/types.js';
import { AMOUNTS, type Component, valueIn } from './components.js';
import type { Operator } from './operator.js';
import { containerNamed, type OperatedPart, standInFor } from './stand-in.js';

/** One component's stand-in workload, before and after a policy has edited it. */
export interface Wanted {
  readonly part: OperatedPart;
  readonly before: StatefulSet;
  readonly after: StatefulSet;
}

type Write = readonly [FieldPlace, unknown];

const TEMPLATE = ['spec', 'template'];
const VERSION = /^v?\d+\.\d+\.\d+$/;

/**
 * Turns a policy's edits of stand-in workloads into an edited resource, or into a message that says why that cannot be
 * done. `asked` has to list every component, edited or not.
 */
export function translate(resource: AnyObject, operator: Operator, asked: readonly Wanted[]): AnyObject | string {
  const all = asked.map(withFollowers);
  const [refilled] = all.flatMap(refilledAmountsOf);
  if (refilled)
    return `${operator.name} would put a default of its own in place of ${formatPath(refilled)}. Set a value instead or, if the operator has no such default, remove it from the resource by hand.`;
  const changes = all.flatMap((wanted) =>
    diffObjects(wanted.before, wanted.after).map((one) => ({ ...one, writes: writesFor(one, wanted, resource) })),
  );
  if (changes.length === 0) return resource;
  const homeless = changes.filter(({ writes }) => !writes).map(({ path }) => formatPath(path));
  if (homeless.length > 0)
    return `${operator.name} makes its pods from it, and it has no field for ${listOf(unique(homeless))}. Leave it out of the policy, or describe the field with defineOperator.`;

  const result = clone(resource);
  const writes = changes.flatMap((change) => change.writes ?? []);
  for (const [place, value] of writes) writePlace(result, place, clone(value));
  for (const [place, value] of all.flatMap(({ part }) => part.component.required)) {
    const section = place.slice(0, -1);
    if (getField(result, section) && !getField(resource, section)) writePlace(result, place, clone(value));
  }
  const meaningful = all.flatMap(({ part: { component } }) => [component.at, ...component.tested]);
  for (const [place] of writes) dropEmptied(result, resource, place, meaningful);
  // Components may share a field, so check that the new resource gives each of them only what the policy asked for.
  const bound = all.filter(({ part, before, after }) => !part.component.follows || !equal(before, after));
  const [stray] = bound.flatMap(({ part, before, after }) => {
    const outcome = standInFor(result, part);
    // A field that the policy removes may still show in the outcome, since the operator's default is unknown.
    return diffObjects(after, outcome)
      .filter(({ from, to }) => !isHollow(from) || !isHollow(to))
      .filter(({ path, from }) => from !== undefined || !equal(getField(before, path), getField(outcome, path)))
      .map(({ path }) => `${formatPath(path)} of ${before.metadata.name}`);
  });
  return stray
    ? `${operator.name} has one field for several of its pods, so this would also change ${stray}. Have the policy select them all.`
    : result;
}

/**
 * Removes each section that a removal has emptied, unless its presence means something to the operator. Server-side
 * apply would make such a map null, which a CRD refuses.
 */
function dropEmptied(
  result: AnyObject,
  resource: AnyObject,
  place: FieldPlace,
  meaningful: readonly FieldPlace[],
): void {
  if (typeof place.at(-1) !== 'string' || meaningful.some((one) => equal(one, place))) return;
  const value = getField(result, place);
  if (!isEmpty(value) || Array.isArray(value) || isEmpty(getField(resource, place))) return;
  writePlace(result, place, undefined);
  dropEmptied(result, resource, place.slice(0, -1), meaningful);
}

/** Whether a value is only empty maps, such as the `{ limits: {} }` that a removal leaves. */
function isHollow(value: unknown): boolean {
  return isEmpty(value) || (isObject(value) && Object.values(value).every(isHollow));
}

/** The requests and limits that a policy removes, but that the operator would replace with its own defaults. */
function refilledAmountsOf({ part, before, after }: Wanted): FieldPath[] {
  return part.component.containers.flatMap(({ name, defaults }) => {
    const [old, now] = [before, after].map(({ spec }) => containerNamed(spec.template, name));
    if (!old || !now || !(defaults === 'each' || (defaults === 'all' && isHollow(now.resources)))) return [];
    return AMOUNTS.flatMap((amount) =>
      Object.keys(old.resources?.[amount] ?? {})
        .filter((key) => now.resources?.[amount]?.[key] === undefined)
        .map((key) => [...TEMPLATE, 'spec', 'containers', { name: old.name }, 'resources', amount, key]),
    );
  });
}

/**
 * Containers that share a field, such as init containers that run the main image, get the main container's change too,
 * unless the policy has changed them itself.
 */
function withFollowers({ part, before, after: asked }: Wanted): Wanted {
  const after = clone(asked);
  const { containers } = part.component;
  for (const key of ['image', 'resources'] as const)
    for (const fields of containers) {
      const leader = containers.find((one) => equal(one[key], fields[key])) ?? fields;
      const [[old, now], [leaderWas, leaderIs]] = [versionsOf(fields.name), versionsOf(leader.name)];
      const hasField = Object.values(fields[key]).flat().length > 0;
      if (hasField && now && leaderIs && equal(old?.[key], now[key]) && equal(old?.[key], leaderWas?.[key]))
        Object.assign(now, { [key]: leaderIs[key] });
    }
  return { part, before, after };

  function versionsOf(name: string) {
    return [before, after].map(({ spec }) => containerNamed(spec.template, name));
  }
}

function writesFor({ path, to }: Difference, wanted: Wanted, resource: AnyObject): Write[] | undefined {
  if (!overlaps(TEMPLATE, path) || path.length <= TEMPLATE.length) return undefined;
  const inPod = path.slice(TEMPLATE.length);
  const field = wanted.part.component.podFields.find(
    (one) => one.path.length <= inPod.length && overlaps(one.path, inPod),
  );
  const [place] = field?.places ?? [];
  if (!field || !place) return containerWrites(inPod, wanted, resource);
  // Write only the changed label or annotation, since the others may be the operator's own. Any other field replaces
  // the operator's default, so it is written whole.
  if (field.path[0] === 'metadata') return [[[...place, ...inPod.slice(field.path.length)], to]];
  return [[place, getField(wanted.after.spec.template, field.path)]];
}

function containerWrites(
  [, list, key, field]: FieldPath,
  { part: { component }, before, after }: Wanted,
  resource: AnyObject,
): Write[] | undefined {
  const name = /containers$/i.test(String(list)) && typeof key === 'object' ? key.name : undefined;
  const found = component.containers
    .map((fields) => ({ fields, container: containerNamed(after.spec.template, fields.name) }))
    .find(({ container }) => name !== undefined && container?.name === name);
  if (!found?.container) return undefined;
  const { fields, container } = found;
  const old = containerNamed(before.spec.template, fields.name);
  if (field === 'image') return imageWrites(fields.image, old?.image, container.image, resource);
  if (field !== 'resources' || fields.resources.length === 0) return undefined;
  return AMOUNTS.flatMap((amount, i) =>
    fields.resources.slice(i, i + 1).flatMap((place): Write[] => {
      const wanted = container.resources?.[amount];
      if (fields.defaults === 'each')
        return Object.entries(wanted ?? {})
          .filter(([key, value]) => !sameQuantity(old?.resources?.[amount]?.[key], value))
          .map(([key, value]) => [[...place, key], value]);
      const { storage } = (getField(resource, place) ?? {}) as JsonObject;
      return [[place, storage === undefined ? wanted : { ...wanted, storage }]];
    }),
  );
}

/**
 * Writes as few image fields as it can, since a component with an image of its own no longer follows the resource's
 * version field.
 */
function imageWrites(
  fields: Component['containers'][number]['image'],
  from: string | undefined,
  to: string | undefined,
  resource: AnyObject,
): Write[] | undefined {
  const [old, image] = [from, to].map((text) => parseImage(text ?? ''));
  if (!image) return undefined;
  const [[whole], [repository], [tag]] = [fields.whole, fields.repository, fields.tag];
  const changed = (['repository', 'tag', 'digest'] as const).filter((part) => image[part] !== old?.[part]);
  const haveFields = changed.every((part) => part !== 'digest' && fields[part].length > 0 && image[part]);
  const writesWhole = whole && (!haveFields || Boolean(valueIn(resource, fields.whole)));
  if (!writesWhole && !haveFields) return undefined;

  const writesTag = tag && changed.includes('tag');
  if (whole && writesTag && !VERSION.test(image.tag ?? '')) return undefined;
  // An image must not be set without a version beside it: the operator would assume its default, which changes.
  if (writesWhole && tag && !writesTag && !valueIn(resource, [...fields.whole, ...fields.tag])) return undefined;
  return [
    ...(writesWhole ? [[whole, to] as const] : []),
    ...(repository && changed.includes('repository') ? [[repository, image.repository] as const] : []),
    ...(writesTag ? [[tag, image.tag] as const] : []),
  ];
}
