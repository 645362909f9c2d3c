import { equal } from '../core/base/json.js';
import { annotationOf, LAST_APPLIED } from '../core/kube/annotations.js';
import { getField } from '../core/kube/field-path.js';
import { withoutFreeText, zoneOf } from '../core/kube/free-text.js';
import type { AnyObject } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';
import { describe, type Expectation } from './reviewed.js';

const ROLLOUT_COUNT = ['metadata', 'annotations', 'deployment.kubernetes.io/revision'];

/**
 * A scale raises the generation too. So for a workload that may be scaled meanwhile, the guard needs all else that can
 * change: a value that follows its template, and its other mutable fields.
 */
const SCALABLE: Record<string, { readonly template: readonly string[]; readonly settings: readonly string[] }> = {
  StatefulSet: {
    template: ['status', 'updateRevision'],
    settings: [
      'minReadySeconds',
      'ordinals',
      'persistentVolumeClaimRetentionPolicy',
      'revisionHistoryLimit',
      'updateStrategy',
    ],
  },
  Deployment: {
    template: ROLLOUT_COUNT,
    settings: ['minReadySeconds', 'paused', 'progressDeadlineSeconds', 'revisionHistoryLimit', 'strategy'],
  },
};

/** These have no generation, and their resourceVersion changes with their status. */
const BY_THEIR_SPEC = ['Service', 'PersistentVolumeClaim', 'Namespace'];

/** What shows a change to any field that a manifest does not name, scaling and status aside. */
export function versionOf(object: AnyObject): Expectation[] {
  const kind = kindOf(object);
  const { generation } = object.metadata;
  if (kind === 'PersistentVolume') return describe(object, ['spec', 'claimRef', 'uid']);
  if (kind === 'Pod' || kind === 'Node') return [];
  if (BY_THEIR_SPEC.includes(kind)) return describe(withoutFreeText(object, zoneOf(object)) as AnyObject, ['spec']);
  // Argo CD writes to an object when it takes over kubectl's fields.
  if (generation === undefined)
    return object.metadata.resourceVersion && annotationOf(object, LAST_APPLIED) === undefined
      ? describe(object, ['metadata', 'resourceVersion'])
      : [];

  const template = templateRevisionOf(object);
  const replicas = template ? getField(object, ['spec', 'replicas']) : undefined;
  return [
    { location: ['metadata', 'generation'], sign: `@${generation},${replicas ?? ''}` },
    ...(template ? [...describe(object, template), ...settingsOf(object, object)] : []),
  ];
}

/** As much of that as can be foreseen for `next`, which the object becomes with a sync that the state does not show. */
export function nextVersionOf(object: AnyObject, next: AnyObject): Expectation[] {
  if (templateRevisionOf(object) !== ROLLOUT_COUNT) return settingsOf(object, next);
  // `kubectl rollout undo` brings back the annotations of an earlier revision, but this count goes on.
  const rolls = !equal(getField(object, ['spec', 'template']), getField(next, ['spec', 'template']));
  const count = Number(getField(object, ROLLOUT_COUNT)) + Number(rolls);
  return [{ location: ROLLOUT_COUNT, sign: `=${count}` }, ...settingsOf(object, next)];
}

/** Where a workload's controller has named its present template. */
function templateRevisionOf(object: AnyObject): readonly string[] | undefined {
  const location = SCALABLE[kindOf(object)]?.template;
  const isObserved = getField(object, ['status', 'observedGeneration']) === object.metadata.generation;
  return location && isObserved && getField(object, location) ? location : undefined;
}

/** Not those that differ in `next`, since the API server may fill in defaults for them. */
function settingsOf(object: AnyObject, next: AnyObject): Expectation[] {
  return (SCALABLE[kindOf(object)]?.settings ?? [])
    .map((key) => ['spec', key])
    .filter((location) => equal(getField(object, location), getField(next, location)))
    .flatMap((location) => describe(object, location));
}
