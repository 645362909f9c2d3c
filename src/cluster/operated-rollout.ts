import { equal } from '../base/json.js';
import { applyDifferences, type Difference } from '../kube/diff.js';
import { type FieldPath, getField } from '../kube/field-path.js';
import type { AnyObject } from '../kube/identity.js';
import { parseImage } from '../kube/image.js';
import { BUILT_IN_KINDS, kindOf } from '../kube/kinds.js';
import { leavesBetween } from '../kube/leaves.js';
import { type Place, readPlace } from '../kube/path-pattern.js';
import { sameQuantity } from '../kube/quantity.js';
import { asTolerations, withoutTolerations } from '../kube/tolerations.js';
import type { PodTemplate } from '../kube/types.js';
import { containersOf, podTemplateOf } from '../kube/workloads.js';
import { type Part, standInFor } from '../operators/stand-in.js';
import type { Operated } from './operated.js';
import { type Progress, progressOf, readyOf } from './rollout.js';
import type { Store } from './store.js';

/** The components whose pods differ between two versions of a resource, with the number of those. */
export function rollingParts(
  { parts }: Operated,
  before: AnyObject,
  after: AnyObject,
): { part: Part; replicas: number; ready: number }[] {
  return parts.flatMap((part) => {
    const [old, now] = [before, after].map((version) => standInFor(version, part).spec);
    const ready = part.children.reduce((sum, child) => sum + readyOf(child), 0);
    return equal(old?.template, now?.template) ? [] : [{ part, replicas: now?.replicas ?? 0, ready }];
  });
}

const RESTART_ANNOTATION = /restart|rolling-update/i;

function podPlacesOf({ parts }: Operated): Place[] {
  return parts.flatMap(({ component: { podFields, containers } }) => [
    ...podFields.flatMap(({ source }) => source),
    ...containers.flatMap(({ resources, image }) => [...resources, ...Object.values(image).flat()]),
  ]);
}

/** Whether a field of a resource is, or holds, one that its pods are made from. */
export function isPodField(operated: Operated, path: FieldPath): boolean {
  return podPlacesOf(operated).some((place) => meets(place, path));
}

/** Whether only its operator knows if a change to a custom resource restarts pods. A Retain restarts none. */
export function leavesItToOperator(
  object: AnyObject,
  differences: readonly Difference[],
  operated?: Operated,
): boolean {
  if (BUILT_IN_KINDS.has(kindOf(object)) || podTemplateOf(object)) return false;
  const after = applyDifferences(object, differences);
  const described = [
    ...(operated ? podPlacesOf(operated) : []),
    ...(operated?.parts ?? []).flatMap(({ component: { volumes, required } }) => [
      ...volumes.flatMap(({ size }) => size),
      ...required.map(([place]) => place),
    ]),
  ];
  // One may go into a list by a name, and the other by a number.
  const isSameWay = (one: Place, other: Place) =>
    one.every(
      (step, i) =>
        i >= other.length ||
        equal(step, other[i]) ||
        (typeof step !== 'string' &&
          [object, after].some((version) => {
            const entry = readPlace(version, one.slice(0, i + 1));
            return entry !== undefined && entry === readPlace(version, other.slice(0, i + 1));
          })),
    );
  return differences
    .flatMap(({ path, from, to }) => leavesBetween(from, to, path))
    .some(({ within, to }) =>
      within[0] === 'metadata'
        ? within[1] === 'annotations' && RESTART_ANNOTATION.test(String(within[2]))
        : to !== 'Retain' && !described.some((place) => isSameWay(within, place)),
    );
}

/** A resource's list is one field, so a path ends where a place goes into one. */
function meets(place: Place, path: FieldPath): boolean {
  return path.every((step, i) => i >= place.length || step === place[i]);
}

/** What keeps an operator's pods from being made of the resource as it is, and ready. Undefined once they are. */
export function operatedProgressOf({ resource, operator, parts }: Operated, store: Store): Progress | undefined {
  const all = parts.flatMap((part): Progress[] => {
    const { replicas = 0, template } = standInFor(resource, part).spec;
    const { children, component } = part;
    const outdated = children.find((child) => !isMadeOf(podTemplateOf(child), template));
    const isShort = component.kind === 'Pod' && children.length < replicas;
    return [
      ...children.flatMap((child) => progressOf(child, store) ?? []),
      ...(outdated
        ? [{ isStuck: false, message: `${operator.name} has not updated ${outdated.metadata.name} yet` }]
        : []),
      ...(isShort ? [{ isStuck: false, message: `${children.length} of ${replicas} pods are there` }] : []),
    ];
  });
  return all.find(({ isStuck }) => isStuck) ?? all[0];
}

/** An operator may add to what it is given, and a webhook may move an image to a mirror. */
function isMadeOf(actual: PodTemplate | undefined, wanted: PodTemplate): boolean {
  const lacking = withoutTolerations(asTolerations(wanted.spec.tolerations), asTolerations(actual?.spec.tolerations));
  const fields = [
    ['metadata', 'labels'],
    ...['nodeSelector', 'priorityClassName', 'affinity'].map((key) => ['spec', key]),
  ];
  return (
    lacking.length === 0 &&
    fields.every((path) => has(getField(actual, path), getField(wanted, path))) &&
    containersOf(wanted.spec).every(({ name, image = '', resources }) => {
      const container = containersOf(actual?.spec).find((one) => one.name === name);
      return !container || (isSameVersion(container.image ?? '', image) && has(container.resources, resources));
    })
  );
}

/** An operator may run a tag by its digest, and then the pod does not tell. */
function isSameVersion(actual: string, wanted: string): boolean {
  const [is, should] = [parseImage(actual), parseImage(wanted)];
  if (is?.digest && should?.digest) return is.digest === should.digest;
  return is?.tag === should?.tag || (is?.digest !== undefined && is.tag === undefined);
}

function has(actual: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted)) return wanted.every((entry) => [actual].flat().some((other) => has(other, entry)));
  if (typeof wanted === 'object' && wanted !== null)
    return Object.entries(wanted).every(([key, inner]) => has(getField(actual, [key]), inner));
  return wanted == null || wanted === '' || actual === wanted || sameQuantity(actual, wanted);
}
