import { unique } from '../base/collections.js';
import { isObject } from '../base/json.js';
import { annotationOf, MEMORY } from './annotations.js';
import { APPLIERS } from './controllers.js';
import type { FieldPath } from './field-path.js';
import type { AnyObject } from './identity.js';
import { isKind } from './identity.js';
import type { Manager } from './managers.js';
import { managersOf, pathsOwnedBy } from './managers.js';
import { isWorkload } from './workloads.js';

/**
 * Who owns the fields of a workload that an app deploys. `managedFields` are several times the size of the workload, so
 * this takes their place, with a short hash for each field's path.
 */
interface OwnersEntry extends Manager {
  /** The fields of the app's controller. */
  readonly sent: string;
  /** The fields of everyone else, such as `kubectl edit`. What a webhook adds belongs to nobody. */
  readonly taken: string;
  /**
   * Apart from `taken`, those of managers that have not written since the controller's last client-side apply. That has
   * left them their fields only because it agreed, as after it took over from `helm install`.
   */
  readonly agreed?: string;
  /** The controller applies on the server's side, so it owns just what it has sent, and no default. */
  readonly isExact?: boolean;
  /** An autoscaler has set the replica count last. */
  readonly isAutoscaled?: boolean;
}

export interface FieldOwners extends Pick<OwnersEntry, 'isExact' | 'isAutoscaled'> {
  isSent(path: FieldPath): boolean;
  isTaken(path: FieldPath): boolean;
  /** Someone else has given the field another value than the controller has sent. */
  isChanged(path: FieldPath): boolean;
}

const ENTRY_NAME = 'trueup';
const HASH_LENGTH = 5;

/** The entry that stands for an object's `managedFields`, if it is a workload or a ConfigMap that a controller deploys. */
export function ownersEntryOf(object: AnyObject): Manager | undefined {
  if (!(isWorkload(object) || isKind(object, 'ConfigMap')) || annotationOf(object, MEMORY.revision)) return undefined;
  const entries = managersOf(object).filter((entry) => isObject(entry as unknown));
  const kept = entries.find(({ manager }) => manager === ENTRY_NAME);
  // Without `fieldsType`, an entry has already been cut down by a snapshot.
  const whole = entries.filter(({ fieldsType, subresource }) => fieldsType && subresource !== 'status');
  const deployers = whole.filter(({ manager }) => APPLIERS.some(({ name }) => name === manager));
  if (kept || deployers.length === 0) return kept;

  const hashesOf = (managers: readonly Manager[]) =>
    unique(managers.flatMap(pathsOwnedBy).map(hashOf)).sort().join(' ');
  const others = whole.filter((one) => !deployers.includes(one));
  const isExact = deployers.every(({ operation }) => operation === 'Apply');
  const agreeing = others.filter(({ time }) => !isExact && time && deployers.some((one) => time < (one.time ?? '')));
  const entry: OwnersEntry = {
    manager: ENTRY_NAME,
    sent: hashesOf(deployers),
    taken: hashesOf(others.filter((one) => !agreeing.includes(one))),
    agreed: hashesOf(agreeing) || undefined,
    isExact: isExact || undefined,
    isAutoscaled:
      whole.some(({ manager, subresource }) => manager === 'kube-controller-manager' && subresource === 'scale') ||
      undefined,
  };
  return entry;
}

/** Undefined if the state does not tell. */
export function fieldOwnersOf(object: AnyObject): FieldOwners | undefined {
  const entry = managersOf(object).find(({ manager }) => manager === ENTRY_NAME) as OwnersEntry | undefined;
  if (typeof entry?.sent !== 'string' || typeof entry.taken !== 'string') return undefined;
  return {
    isExact: entry.isExact,
    isAutoscaled: entry.isAutoscaled,
    isSent: (path) => entry.sent.includes(hashOf(path)),
    isTaken: (path) => `${entry.taken} ${entry.agreed ?? ''}`.includes(hashOf(path)),
    isChanged: (path) => entry.taken.includes(hashOf(path)) && !entry.sent.includes(hashOf(path)),
  };
}

/** FNV-1a. The paths of a workload are no secret, so it only has to be short and fast. */
function hashOf(path: FieldPath): string {
  const text = path.map((step) => (typeof step === 'string' ? step : Object.values(step).sort().join())).join('\n');
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return ((hash >>> 0) % 36 ** HASH_LENGTH).toString(36).padStart(HASH_LENGTH, '0');
}
