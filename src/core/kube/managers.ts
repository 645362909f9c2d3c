import { groupBy } from '../base/collections.js';
import { isObject, type JsonObject } from '../base/json.js';
import { annotationOf, isBookkeeping, LAST_APPLIED, MEMORY } from './annotations.js';
import { type FieldPath, formatPath, getField, overlaps } from './field-path.js';
import type { AnyObject } from './identity.js';
import { BUILT_IN_KINDS, kindOf } from './kinds.js';
import { schemaAt } from './schema.js';

/** An entry of `metadata.managedFields`. */
export interface Manager {
  readonly manager?: string;
  readonly operation?: string;
  readonly subresource?: string;
  readonly fieldsV1?: unknown;
}

/** All apps of a GitOps controller apply under one name. */
export const FIELD_MANAGERS = { argocd: 'argocd-controller', flux: 'kustomize-controller' } as const;
export const KUBECTL_APPLY = 'kubectl-client-side-apply';

const OPERATOR_NAME = /operator|controller|(^|-)manager$/i;
/** These make or change an object once, or have a route of their own. */
const NO_OPERATOR = /^(kube|helm|argocd|kustomize-controller$|before-first-apply$)|provisioner/;
const MAX_LISTED_FIELDS = 20;
const EVERY_FIELD = '*';

export function isController({ manager }: Manager): boolean {
  return manager === FIELD_MANAGERS.argocd || manager === FIELD_MANAGERS.flux;
}

export function isOperatorManager({ manager = '' }: Manager): boolean {
  return OPERATOR_NAME.test(manager) && !NO_OPERATOR.test(manager);
}

export function managersOf({ metadata }: AnyObject): readonly Manager[] {
  return Array.isArray(metadata.managedFields) ? metadata.managedFields : [];
}

export function manages({ fieldsV1 }: Manager, path: FieldPath): boolean {
  return leavesOf(fieldsV1).some((leaf) => overlaps(toPath(leaf), path));
}

/**
 * What `managedFields` say about other owners, which is all that is kept of them: kubectl's client-side apply, the
 * fields of operators, and those of a GitOps controller that no manifest of ours names.
 */
export function otherManagersOf(object: AnyObject): Manager[] | undefined {
  const others = managersOf(object).flatMap((entry): Manager[] => {
    const { manager, operation, subresource, fieldsV1 } = isObject(entry) ? (entry as Manager) : {};
    if (manager === KUBECTL_APPLY) return [{ manager, operation }];
    if (subresource || !(isController({ manager }) || isOperatorManager({ manager }))) return [];
    const leaves = leavesOf(fieldsV1).filter(isController(entry) ? notOursIn(object) : ([top]) => top !== 'f:status');
    if (leaves.length > 0)
      return [{ manager, operation, fieldsV1: treeOf(leaves.map((leaf) => withoutValues(leaf, object))) }];
    // Once someone has replaced our annotations, only this tells that a manifest of ours has been applied.
    return isController(entry) && operation === 'Apply' && !manages(entry, ['metadata', 'annotations', MEMORY.revision])
      ? [{ manager, operation }]
      : [];
  });
  return others.length > 0 ? others : undefined;
}

/** Whether a controller has applied to an object, and `kubectl replace` or `rollout undo` has then changed our annotations. */
export function wasSetBack(object: AnyObject): boolean {
  // Argo CD takes over kubectl's fields even before a sync that is refused.
  const mayBeKubectls = ({ manager }: Manager) =>
    manager === FIELD_MANAGERS.argocd && annotationOf(object, LAST_APPLIED);
  return (otherManagersOf(object) ?? []).some(
    (entry) => isController(entry) && entry.operation === 'Apply' && !mayBeKubectls(entry),
  );
}

/** Whether all that the GitOps controllers have applied to an object is among some fields. */
export function isAppliedOnlyIn(object: AnyObject, fields: readonly { readonly path: FieldPath }[]): boolean {
  const entries = (otherManagersOf(object) ?? []).filter(isController);
  const applied = entries.flatMap(({ fieldsV1 }) => leavesOf(fieldsV1).map(toPath));
  const isAmongFields = (leaf: FieldPath) =>
    fields.some(({ path }) => path.length <= leaf.length && overlaps(path, leaf));
  return applied.length > 0 && applied.every(isAmongFields);
}

function notOursIn(object: AnyObject): (leaf: readonly string[]) => boolean {
  const lines = annotationOf(object, MEMORY.fields)?.split('\n').filter(Boolean) ?? [];
  // These two are immutable, and stay ours when a replacement takes our annotations away.
  const named = [...lines.map((line) => line.slice(line.indexOf(' ') + 1)), 'spec.selector', 'spec.serviceName'];
  // An Application that respects ignored differences applies the live count with our manifest.
  if (lines.length > 0) named.push('spec.replicas');
  return (leaf) => {
    const path = toPath(leaf);
    if (leaf.at(-1) === EVERY_FIELD) return true;
    const [name, value] = [formatPath(path), getField(object, path)];
    // Flux passes a manifest through a Go type, and so owns its empty structs, and a list of containers without any.
    const isBlank = value === undefined || isObject(value) || schemaAt(kindOf(object), path)?.mergeKeys !== undefined;
    if (isBlank || path[0] === 'status' || isBookkeeping(path, value)) return false;
    const isKey = typeof path.at(-2) === 'object' && String(path.at(-1)) in (path.at(-2) as object);
    return !isKey && !named.some((ours) => name === ours || name.startsWith(`${ours}.`) || name.startsWith(`${ours}[`));
  };
}

/** The entries of a set, and the keys of a custom resource's lists, are free text. The list stands for them. */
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

/** Whoever has many fields under `spec` is taken to have it all. */
function treeOf(leaves: readonly string[][]): JsonObject {
  const isMany = leaves.filter(([top]) => top !== 'f:metadata').length > MAX_LISTED_FIELDS;
  const nest = (paths: readonly string[][]): JsonObject => {
    const unfinished = paths.filter(({ length }) => length > 0);
    const groups = groupBy(unfinished, ([key]) => key);
    return Object.fromEntries([...groups].map(([key, group]) => [key, nest(group.map((path) => path.slice(1)))]));
  };
  return nest(leaves.map((leaf) => (isMany && leaf[0] !== 'f:metadata' ? [...leaf.slice(0, 1), EVERY_FIELD] : leaf)));
}

/** `f:` starts a field's name, and `k:` the key of a list's entry. An entry of a set stands for the set. */
function toPath(leaf: readonly string[]): FieldPath {
  return leaf.flatMap((key) =>
    key.startsWith('f:') ? key.slice(2) : key.startsWith('k:') ? JSON.parse(key.slice(2)) : [],
  );
}
