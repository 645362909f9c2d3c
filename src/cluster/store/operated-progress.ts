import { getField } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { parseImage } from '../../core/kube/image.js';
import { writePlace } from '../../core/kube/path-pattern.js';
import { parseQuantity, sameQuantity } from '../../core/kube/quantity.js';
import { asTolerations, withoutTolerations } from '../../core/kube/tolerations.js';
import type { Container, PodTemplate } from '../../core/kube/types.js';
import { containersOf } from '../../core/kube/workloads.js';
import { isOverlooked } from '../operators/reaction.js';
import { containerNamed, type OperatedPart, standInFor, templateOfChild } from '../operators/stand-in.js';
import type { Operated } from './operated.js';
import { isOutdated, outdatedPodsOf, type Progress, progressOf } from './rollout.js';
import type { Store } from './store.js';

/** Why an operator's pods are not yet up to date with its resource, and ready. Undefined once they are. */
export function operatedProgressOf({ resource, operator, parts }: Operated, store: Store): Progress | undefined {
  const all = parts.flatMap((part): Progress[] => {
    const { replicas = 0 } = standInFor(resource, part).spec;
    const { children, component } = part;
    const made = children.flatMap((child) => [child, ...podsLeftToOperator(child, store)]);
    const outdated = component.idleFor === undefined && made.find((object) => isBehind(object, part));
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

/**
 * The old pods of a StatefulSet whose operator replaces them itself. It sets `OnDelete` or a partition, so the
 * StatefulSet looks finished at once. A pod that was updated in place keeps its old revision, and is listed too.
 */
export function podsLeftToOperator(child: AnyObject, store: Store): AnyObject[] {
  if (child.kind !== 'StatefulSet' || outdatedPodsOf(child) === 0) return [];
  return store.podsOf(child).filter((pod) => isOutdated(pod, child));
}

/** Whether an operator's workload or pod still lacks something that the operator's resource asks for. */
function isBehind(object: AnyObject, part: OperatedPart): boolean {
  const { template: wanted } = standInFor(part.resource, part).spec;
  const actual = templateOfChild(object, wanted);
  for (const { path, overlooks } of part.component.podFields) {
    const [from, to] = [actual, wanted].map((template) => getField(template, path));
    if (isOverlooked(overlooks, { from, to })) writePlace(wanted, path, undefined);
  }
  for (const { name } of part.component.containers.filter(({ defaults }) => defaults === 'each'))
    dropRaisedLimits(containerNamed(wanted, name), containerNamed(actual, name));
  return !isMadeOf(actual, wanted);
}

/** Ignores each limit that is higher on the pod: the operator may raise a limit to its minimum, or to the request. */
function dropRaisedLimits(wanted: Container | undefined, actual: Container | undefined): void {
  const limits = wanted?.resources?.limits ?? {};
  for (const [key, limit] of Object.entries(limits))
    if ((parseQuantity(actual?.resources?.limits?.[key]) ?? 0) > (parseQuantity(limit) ?? 0)) delete limits[key];
}

/** Whether `actual` has all of `wanted`. It may have more, and an image that a webhook has moved to a mirror. */
function isMadeOf(actual: PodTemplate, wanted: PodTemplate): boolean {
  const lacking = withoutTolerations(asTolerations(wanted.spec.tolerations), asTolerations(actual.spec.tolerations));
  const fields = [
    ['metadata', 'labels'],
    ...['nodeSelector', 'priorityClassName', 'affinity', 'topologySpreadConstraints'].map((key) => ['spec', key]),
  ];
  return (
    lacking.length === 0 &&
    fields.every((path) => has(getField(actual, path), getField(wanted, path))) &&
    containersOf(wanted.spec).every(({ name, image = '', resources }) => {
      const container = containersOf(actual.spec).find((one) => one.name === name);
      return !container || (isSameVersion(container.image ?? '', image) && has(container.resources, resources));
    })
  );
}

/** Compares tags or digests. An image with only a digest passes, since an operator may resolve a tag to its digest. */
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
