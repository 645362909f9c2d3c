import { equal } from '../core/base/json.js';
import { annotationOf, LAST_APPLIED } from '../core/kube/annotations.js';
import { getField } from '../core/kube/field-path.js';
import { withoutFreeText, zoneOf } from '../core/kube/free-text.js';
import type { AnyObject } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';
import { describe, type Expectation } from './reviewed.js';

const ROLLOUT_COUNT = ['metadata', 'annotations', 'deployment.kubernetes.io/revision'];

/**
 * Scaling raises `generation` too, and must not make the admission guard refuse a manifest. So after a scale it checks
 * these instead: a value that changes with the pod template, and the other mutable fields.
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

/**
 * These kinds have no `generation`, and their `resourceVersion` changes with their status, so their spec is compared.
 */
const BY_THEIR_SPEC = ['Service', 'PersistentVolumeClaim', 'Namespace'];

/** Expectations that fail once someone changes the object in any way but its scale or its status. */
export function versionOf(object: AnyObject): Expectation[] {
  const kind = kindOf(object);
  const { generation } = object.metadata;
  if (kind === 'PersistentVolume') return describe(object, ['spec', 'claimRef', 'uid']);
  if (kind === 'Pod' || kind === 'Node') return [];
  if (BY_THEIR_SPEC.includes(kind)) return describe(withoutFreeText(object, zoneOf(object)) as AnyObject, ['spec']);
  // Argo CD changes `resourceVersion` itself when it takes over kubectl's fields, so then it proves nothing.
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

/** The part of `versionOf(next)` that can be foreseen. `next` is the object after a sync that is still pending. */
export function nextVersionOf(object: AnyObject, next: AnyObject): Expectation[] {
  if (templateRevisionOf(object) !== ROLLOUT_COUNT) return settingsOf(object, next);
  // `kubectl rollout undo` brings back our annotations of an earlier revision, but the Deployment's own count goes up.
  const rolls = !equal(getField(object, ['spec', 'template']), getField(next, ['spec', 'template']));
  const count = Number(getField(object, ROLLOUT_COUNT)) + Number(rolls);
  return [{ location: ROLLOUT_COUNT, sign: `=${count}` }, ...settingsOf(object, next)];
}

/** The place of the value that changes with a workload's pod template, if the controller has brought it up to date. */
function templateRevisionOf(object: AnyObject): readonly string[] | undefined {
  const location = SCALABLE[kindOf(object)]?.template;
  const isObserved = getField(object, ['status', 'observedGeneration']) === object.metadata.generation;
  return location && isObserved && getField(object, location) ? location : undefined;
}

/**
 * Expects the mutable fields as they are. Those that `next` changes are left out, as the API server may default them.
 */
function settingsOf(object: AnyObject, next: AnyObject): Expectation[] {
  return (SCALABLE[kindOf(object)]?.settings ?? [])
    .map((key) => ['spec', key])
    .filter((location) => equal(getField(object, location), getField(next, location)))
    .flatMap((location) => describe(object, location));
}
