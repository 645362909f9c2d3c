import { equal } from '../../core/base/json.js';
import type { FieldPlace } from '../../core/kube/field-path.js';
import { type FieldPath, getField } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { parseImage } from '../../core/kube/image.js';
import { BUILT_IN_KINDS, kindOf } from '../../core/kube/kinds.js';
import { leavesBetween } from '../../core/kube/leaves.js';
import type { Container } from '../../core/kube/types.js';
import { type Order, orderOfDatabases, orderOfVersions } from '../../core/kube/version-order.js';
import {
  claimsMountedBy,
  claimVolumesOf,
  containersOf,
  podSpecPathOf,
  podTemplateOf,
} from '../../core/kube/workloads.js';
import { valueIn } from '../operators/components.js';
import { containerNamed, type OperatedPart, standInFor } from '../operators/stand-in.js';
import type { Operated } from './operated.js';

/** A change of a database's version, such as a new image tag. */
export interface VersionMove {
  /** The fields that set the version. */
  readonly paths: readonly FieldPath[];
  readonly from: string;
  /** Undefined if left to the operator's default version. That counts as older, since a policy had to raise it. */
  readonly to?: string;
  readonly order: Order;
}

// In a custom resource that trueup has no description of, images and versions are recognized by their field names.
const IMAGE_KEY = /^image(Name)?$|Image$/;
const VERSION_KEY = /^(major|tag|imageTag)$|(?<!api|tls|ssl|http|min|max)version$/i;

/** The changes of database versions between two versions of an object. Any container that mounts a claim counts. */
export function versionMoves(before: AnyObject, after: AnyObject, operated?: Operated): VersionMove[] {
  if (BUILT_IN_KINDS.has(kindOf(before))) return containerMoves(before, after);
  if (operated)
    return [
      ...operated.parts.flatMap((part) => partMoves(before, after, part)),
      ...fieldMoves(before, after, operated),
    ];
  return [...containerMoves(before, after), ...fieldMoves(before, after)];
}

export function describeMove({ from, to }: VersionMove): string {
  return `from ${from} to ${to ?? "its operator's default"}`;
}

function moveOf(
  places: readonly FieldPlace[],
  from: unknown,
  to: unknown,
  orderOf: typeof orderOfDatabases,
): VersionMove[] {
  if (from === undefined || equal(from, to)) return [];
  // Server-side apply replaces a list without merge keys whole, so the field's path ends at that list.
  const paths = places.map((place) => {
    const end = place.findIndex((step) => typeof step === 'number');
    return (end === -1 ? place : place.slice(0, end)) as FieldPath;
  });
  if (to === undefined) return [{ paths, from: String(from), order: 'older' }];
  return [{ paths, from: String(from), to: String(to), order: orderOf(String(from), String(to)) }];
}

function containerMoves(before: AnyObject, after: AnyObject): VersionMove[] {
  const [old, now] = [podTemplateOf(before)?.spec, podTemplateOf(after)?.spec];
  const dropped = containersOf(old).filter(({ name }) => !containersOf(now).some((other) => other.name === name));
  return (['initContainers', 'containers'] as const).flatMap((list) =>
    (now?.[list] ?? []).flatMap((container) => {
      const namesake = containersOf(old).find(({ name }) => name === container.name);
      if (namesake?.image === container.image || !container.image) return [];
      const claims = claimsMountedBy(container, after);
      // A renamed container that mounts the same claim opens the same files, so it is compared with the old one.
      const earlier =
        namesake ?? dropped.find((one) => claimsMountedBy(one, before).some((claim) => claims.includes(claim)));
      if (!earlier || claims.length + claimsMountedBy(earlier, before).length === 0) return [];
      const path = [...podSpecPathOf(after), list, { name: container.name }, 'image'];
      return moveOf([path], earlier.image, container.image, orderOfDatabases);
    }),
  );
}

function partMoves(before: AnyObject, after: AnyObject, part: OperatedPart): VersionMove[] {
  return part.component.containers.flatMap(({ name, image: { whole, repository, tag } }, index) => {
    const fields = [whole, repository, tag];
    if (fields.every((places) => equal(valueIn(before, places), valueIn(after, places)))) return [];
    const [old, now] = [before, after].map((resource) =>
      containerNamed(standInFor(resource, part).spec.template, name),
    );
    if (!(index === 0 && keepsData(part)) && !(old && isDatabaseOf(part, old))) return [];
    const isUnset = valueIn(after, [...whole, ...tag]) === undefined && valueIn(before, whole) !== undefined;
    return [
      ...moveOf(fields.flat(), old?.image, isUnset ? undefined : (now?.image ?? old?.image), orderOfDatabases),
      ...moveOf(tag, valueIn(before, tag), valueIn(after, tag), orderOfVersions),
    ];
  });
}

/** Whether a component's pods have claims. If the state has none of its pods, the operator's description decides. */
export function keepsData({ component, children }: OperatedPart): boolean {
  return children.length > 0
    ? children.some((child) => claimVolumesOf(child).length > 0)
    : component.volumes.length > 0;
}

function isDatabaseOf({ children }: OperatedPart, container: Container): boolean {
  return children.some((child) => claimsMountedBy(container, child).length > 0);
}

/** Version changes in fields that no description covers. An image is skipped if the pods show it is a sidecar's. */
function fieldMoves(before: AnyObject, after: AnyObject, operated?: Operated): VersionMove[] {
  const parts = operated?.parts ?? [];
  const described = parts.flatMap(({ component }) =>
    component.containers.flatMap(({ image }) => Object.values(image).flat()),
  );
  const hasTemplate = !operated && podTemplateOf(before) !== undefined;
  const [old, now] = [before, after].map((resource) => getField(resource, ['spec']));
  return leavesBetween(old, now, ['spec']).flatMap(({ within: place, from, to }) => {
    const key = String(place.at(-1));
    const isJudged = (hasTemplate && place[1] === 'template') || described.some((other) => isAlong(other, place));
    if (isJudged || typeof from === 'object' || typeof from === 'boolean') return [];
    if (IMAGE_KEY.test(key))
      return isSidecarImage(String(from), parts) ? [] : moveOf([place], from, to, orderOfDatabases);
    const isMetadata = place.some((step) => /(labels|annotations|selector)$/i.test(String(step)));
    return VERSION_KEY.test(key) && !isMetadata ? moveOf([place], from, to, orderOfVersions) : [];
  });
}

/** Whether two places have the same keys. List steps are not compared: one may be a name, and the other an index. */
function isAlong(one: FieldPlace, other: FieldPlace): boolean {
  return one.length === other.length && one.every((step, i) => typeof step !== 'string' || step === other[i]);
}

function isSidecarImage(image: string, parts: readonly OperatedPart[]): boolean {
  const repository = parseImage(image)?.repository;
  const verdicts = parts.flatMap((part) =>
    part.children
      .flatMap((child) => containersOf(podTemplateOf(child)?.spec))
      .filter((container) => parseImage(container.image ?? '')?.repository === repository)
      .map((container) => isDatabaseOf(part, container)),
  );
  return verdicts.length > 0 && !verdicts.includes(true);
}
