import { groupBy } from '../base/collections.js';
import { isObject, type JsonObject } from '../base/json.js';
import { annotationOf, isBookkeeping, LAST_APPLIED, MEMORY } from './annotations.js';
import { CONTROLLER_TRAITS } from './controllers.js';
import { type FieldPath, formatPath, getField, overlaps } from './field-path.js';
import type { AnyObject } from './identity.js';
import { BUILT_IN_KINDS, kindOf } from './kinds.js';
import { schemaAt } from './schema.js';

/** An entry of `metadata.managedFields`. */
export interface Manager {
  readonly manager?: string;
  readonly operation?: string;
  readonly subresource?: string;
  readonly time?: string;
  readonly fieldsType?: string;
  readonly fieldsV1?: unknown;
}

export const KUBECTL_APPLY = 'kubectl-client-side-apply';

const OPERATOR_NAME = /operator|controller|(^|-)manager$/i;
/** Managers whose names may sound like an operator's: Kubernetes' own, provisioners, and deployment tools. */
const NO_OPERATOR = /^(kube|helm|before-first-apply$)|provisioner/;
const MAX_LISTED_FIELDS = 20;
const EVERY_FIELD = '*';

/** Whether an entry is that of the program with which a controller would apply trueup's manifests. */
export function isController({ manager }: Manager): boolean {
  return CONTROLLER_TRAITS.some(({ appliers }) => appliers[0].name === manager);
}

export function isOperatorManager({ manager = '' }: Manager): boolean {
  return (
    OPERATOR_NAME.test(manager) &&
    !NO_OPERATOR.test(manager) &&
    !CONTROLLER_TRAITS.some(({ managers }) => managers.test(manager))
  );
}

export function managersOf({ metadata }: AnyObject): readonly Manager[] {
  return Array.isArray(metadata.managedFields) ? metadata.managedFields : [];
}

export function pathsOwnedBy({ fieldsV1 }: Manager): FieldPath[] {
  return leavesOf(fieldsV1).map(toPath);
}

export function manages(entry: Manager, path: FieldPath): boolean {
  return pathsOwnedBy(entry).some((owned) => overlaps(owned, path));
}

/**
 * Reduces `managedFields` to what tells of another owner: kubectl's client-side apply, the fields of operators, and the
 * fields that Argo CD or Flux has applied but that no manifest of trueup's names.
 */
export function otherManagersOf(object: AnyObject): Manager[] | undefined {
  const others = managersOf(object).flatMap((entry): Manager[] => {
    const { manager, operation, subresource, fieldsV1 } = isObject(entry) ? (entry as Manager) : {};
    if (manager === KUBECTL_APPLY) return [{ manager, operation }];
    if (subresource || !(isController({ manager }) || isOperatorManager({ manager }))) return [];
    const leaves = leavesOf(fieldsV1).filter(isController(entry) ? notOursIn(object) : ([top]) => top !== 'f:status');
    if (leaves.length > 0)
      return [{ manager, operation, fieldsV1: treeOf(leaves.map((leaf) => withoutValues(leaf, object))) }];
    // The controller has applied, but does not own `trueup/revision`. `wasSetBack` needs this entry as evidence.
    return isController(entry) && operation === 'Apply' && !manages(entry, ['metadata', 'annotations', MEMORY.revision])
      ? [{ manager, operation }]
      : [];
  });
  return others.length > 0 ? others : undefined;
}

/** Whether `kubectl replace` or `rollout undo` has overwritten trueup's annotations since a controller's apply. */
export function wasSetBack(object: AnyObject): boolean {
  // Argo CD takes over kubectl's fields even if its sync is then refused, so there its entry does not prove an apply.
  const mayBeKubectls = ({ manager }: Manager) =>
    annotationOf(object, LAST_APPLIED) &&
    CONTROLLER_TRAITS.some((one) => one.adoptsKubectlFields && one.appliers[0].name === manager);
  return (otherManagersOf(object) ?? []).some(
    (entry) => isController(entry) && entry.operation === 'Apply' && !mayBeKubectls(entry),
  );
}

/** Whether Argo CD or Flux has applied fields to an object, but none outside the given ones. */
export function isAppliedOnlyIn(object: AnyObject, fields: readonly { readonly path: FieldPath }[]): boolean {
  const entries = (otherManagersOf(object) ?? []).filter(isController);
  const applied = entries.flatMap(pathsOwnedBy);
  const isAmongFields = (leaf: FieldPath) =>
    fields.some(({ path }) => path.length <= leaf.length && overlaps(path, leaf));
  return applied.length > 0 && applied.every(isAmongFields);
}

/** Gives a test for a field that Argo CD or Flux owns: true if no manifest of trueup's accounts for it. */
function notOursIn(object: AnyObject): (leaf: readonly string[]) => boolean {
  const lines = annotationOf(object, MEMORY.fields)?.split('\n').filter(Boolean) ?? [];
  // trueup's manifests repeat the selector and the service name, without listing them in `trueup/fields`.
  const named = [...lines.map((line) => line.slice(line.indexOf(' ') + 1)), 'spec.selector', 'spec.serviceName'];
  // With `RespectIgnoreDifferences`, Argo CD applies the live replica count along with trueup's manifest.
  if (lines.length > 0) named.push('spec.replicas');
  return (leaf) => {
    const path = toPath(leaf);
    if (leaf.at(-1) === EVERY_FIELD) return true;
    const [name, value] = [formatPath(path), getField(object, path)];
    // Flux passes a manifest through a Go type, and so also owns that type's empty structs and container lists.
    const isBlank = value === undefined || isObject(value) || schemaAt(kindOf(object), path)?.mergeKeys !== undefined;
    if (isBlank || path[0] === 'status' || isBookkeeping(path, value)) return false;
    const isKey = typeof path.at(-2) === 'object' && String(path.at(-1)) in (path.at(-2) as object);
    return !isKey && !named.some((ours) => name === ours || name.startsWith(`${ours}.`) || name.startsWith(`${ours}[`));
  };
}

/** Cuts a managed field's path where it would quote free text: at an entry of a set, or of a custom resource's list. */
function withoutValues(leaf: string[], object: AnyObject): string[] {
  const index = leaf.findIndex(
    (key) => !/^(f:|\*$)/.test(key) && !(key.startsWith('k:') && BUILT_IN_KINDS.has(kindOf(object))),
  );
  return index < 0 ? leaf : leaf.slice(0, index);
}

function leavesOf(fields: unknown): string[][] {
  return Object.entries(isObject(fields) ? fields : {})
    .filter(([key]) => key !== '.')
    .flatMap(([key, inner]) => {
      const below = leavesOf(inner);
      return below.length > 0 ? below.map((leaf) => [key, ...leaf]) : [[key]];
    });
}

/** Rebuilds `fieldsV1` from its leaves. To keep snapshots small, many fields become a wildcard such as `spec.*`. */
function treeOf(leaves: readonly string[][]): JsonObject {
  const isMany = leaves.filter(([top]) => top !== 'f:metadata').length > MAX_LISTED_FIELDS;
  const nest = (paths: readonly string[][]): JsonObject => {
    const unfinished = paths.filter(({ length }) => length > 0);
    const groups = groupBy(unfinished, ([key]) => key);
    return Object.fromEntries([...groups].map(([key, group]) => [key, nest(group.map((path) => path.slice(1)))]));
  };
  return nest(leaves.map((leaf) => (isMany && leaf[0] !== 'f:metadata' ? [...leaf.slice(0, 1), EVERY_FIELD] : leaf)));
}

/** In `fieldsV1`, `f:` starts a field's name and `k:` a list entry's key. Other steps, such as `v:`, are dropped. */
function toPath(leaf: readonly string[]): FieldPath {
  return leaf.flatMap((key) =>
    key.startsWith('f:') ? key.slice(2) : key.startsWith('k:') ? JSON.parse(key.slice(2)) : [],
  );
}
