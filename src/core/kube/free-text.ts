import { isEmpty, isObject, mapValues } from '../base/json.js';
import { LAST_APPLIED, MEMORY, REDACTED } from './annotations.js';
import { CONTROLLER_TRAITS } from './controllers.js';
import type { AnyObject } from './identity.js';
import { BUILT_IN_KINDS, kindOf } from './kinds.js';

// A value in an object is either structure (names, numbers, choices and references) or free text, such as an env value,
// which may hold a password. This file lists what is known to be structure, so an unknown field counts as free text.

/**
 * The part of an object that a value is in, which decides whether it is free text. In `typed`, a built-in kind's
 * fields, that depends on the key. A custom resource's `body` is all free text, and so are `annotations`, except those
 * of GitOps tools.
 */
export type Zone = 'structure' | 'typed' | 'free' | 'body' | 'annotations' | 'resource' | 'spec' | 'status' | PodZone;
/** The zones inside a custom resource's pod template, where an operator may have added fields that Kubernetes lacks. */
type PodZone = 'template' | 'podSpec' | 'container';

export const STRUCTURAL_SECTIONS = new Set(
  `labels selector nodeSelector ownerReferences finalizers managedFields tolerations taints affinity nodeAffinity
  topologySpreadConstraints resources capacity allocatable accessModes claimRef updateStrategy strategy ports valueFrom
  persistentVolumeClaimRetentionPolicy envFrom configMap secret projected emptyDir overhead capabilities allowedTopologies`.split(
    /\s+/,
  ),
);
export const FREE_SECTIONS = new Set(
  'data binaryData stringData value args command mountOptions volumeAttributes options parameters'.split(' '),
);
export const STRUCTURAL_TEXT =
  /^(name|namespace|uid|kind|apiVersion|resourceVersion|image|type|status|phase|reason|protocol|port|scheme|ip|driver|provisioner|schedule|serviceAccount|m(in|ax)(Una|A)vailable)$|(Name|Policy|Mode|Type|Timestamp|Revision)$|^(mount|device|terminationMessage)Path$/;
/** The annotations that trueup itself reads, besides the controllers'. */
const OPEN_ANNOTATION =
  /^(trueup\/(?!digests|fnv32|config-)|meta\.helm\.sh\/|helm\.sh\/hook$|deployment\.kubernetes\.io\/revision$|storageclass\.(beta\.)?kubernetes\.io\/is-default-class$)/;
/** The fields that a workload-like custom resource shares with a StatefulSet. They are judged as in a built-in kind. */
const LIKE_A_WORKLOAD = {
  spec: /^(replicas|paused|updateStrategy|volumeClaimTemplates)$/,
  status: /^(observedGeneration|readyReplicas|numberReady|updatedReplicas|updatedNumberScheduled|updateRevision)$/,
};

export function isOpenAnnotation(key: string): boolean {
  return (
    key === LAST_APPLIED || OPEN_ANNOTATION.test(key) || CONTROLLER_TRAITS.some((one) => one.openAnnotations.test(key))
  );
}

export function zoneOf(object: AnyObject): Zone {
  return BUILT_IN_KINDS.has(kindOf(object)) ? 'typed' : 'resource';
}

/** The zone of a value under a key of a map. The entries of a list are in the zone of the list. */
export function zoneUnder(zone: Zone, key: string, value: unknown): Zone {
  switch (zone) {
    case 'typed':
      if (key === 'annotations') return 'annotations';
      if (FREE_SECTIONS.has(key)) return 'free';
      if (STRUCTURAL_SECTIONS.has(key)) return 'structure';
      if (typeof value === 'object') return Array.isArray(value) && !value.every(isObject) ? 'free' : 'typed';
      return typeof value !== 'string' || STRUCTURAL_TEXT.test(key) ? 'structure' : 'free';
    case 'annotations':
      return isOpenAnnotation(key) ? 'structure' : 'free';
    case 'resource':
      if (key === 'apiVersion' || key === 'kind' || key === 'metadata') return zoneUnder('typed', key, value);
      return (key === 'spec' || key === 'status') && isObject(value) ? key : 'body';
    case 'spec':
    case 'status': {
      const isPodTemplate =
        key === 'template' && isObject(value) && isObject(value.spec) && Array.isArray(value.spec.containers);
      if (isPodTemplate) return 'template';
      return LIKE_A_WORKLOAD[zone].test(key) ? zoneUnder('typed', key, value) : 'body';
    }
    case 'template':
      return key === 'spec' ? 'podSpec' : key === 'metadata' ? 'typed' : 'body';
    case 'podSpec':
      if (key === 'volumes') return 'typed';
      if (key === 'containers' || key === 'initContainers') return 'container';
      return /^(tolerations|nodeSelector|affinity)$/.test(key) ? 'structure' : 'body';
    case 'container':
      if (key === 'volumeMounts' || key === 'volumeDevices') return 'typed';
      return /^(name|image|resources)$/.test(key) ? 'structure' : 'body';
    default:
      return zone;
  }
}

/** Whether a value is one piece of free text. In a custom resource's body a whole map is, keys included. */
export function isFreeText(zone: Zone, value: unknown): boolean {
  if (isEmpty(value) || value === '' || value === REDACTED) return false;
  return zone === 'body' || (zone === 'free' && typeof value !== 'object');
}

/** A manifest with all its keys, and with `REDACTED` in place of each free text. */
export function withoutFreeText(value: unknown, zone: Zone): unknown {
  if (isObject(value))
    return mapValues(value, (inner, key) =>
      withoutFreeText(inner, key === LAST_APPLIED || key === MEMORY.reviewed ? 'free' : zoneUnder(zone, key, inner)),
    );
  if (isFreeText(zone, value)) return REDACTED;
  return Array.isArray(value) ? value.map((item) => withoutFreeText(item, zone)) : value;
}
