import { isObject } from '../../core/base/json.js';
import { annotationOf, LAST_APPLIED } from '../../core/kube/annotations.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { SourceEntry } from '../../policy/settings/settings.js';
import { type AppRef, describeApp } from './apps.js';

export interface GitOwner {
  readonly type: 'git';
  readonly app?: AppRef;
  readonly entry?: SourceEntry;
}

export interface OperatorOwner {
  readonly type: 'operator';
  /** What a policy lists in `allowOwners`: the kind of the operator's resource or, if none is known, its own name. */
  readonly kind: string;
  readonly name?: string;
}

export type Owner =
  | OperatorOwner
  | GitOwner
  /** Some app of a GitOps controller. Only its field manager shows on the object, and not which app it is. */
  | { readonly type: 'controller'; readonly manager: string }
  | { readonly type: 'helm'; readonly release: string }
  | { readonly type: 'kubectl' }
  | { readonly type: 'none' };

/** What `kubectl apply` last sent for this very object, or 'unreadable'. Operators copy the annotation to children. */
export function lastAppliedOf(object: AnyObject): AnyObject | 'unreadable' | undefined {
  const text = annotationOf(object, LAST_APPLIED);
  if (!text) return undefined;
  try {
    const applied = JSON.parse(text);
    if (!isObject(applied)) return 'unreadable';
    const isCopy = (applied.kind ?? object.kind) !== object.kind;
    return isCopy
      ? undefined
      : { metadata: { name: object.metadata.name }, ...applied, apiVersion: object.apiVersion, kind: object.kind };
  } catch {
    return 'unreadable';
  }
}

export function describeOwner(owner: Owner): string {
  switch (owner.type) {
    case 'operator':
      return owner.name ? `${owner.kind} ${owner.name}` : owner.kind;
    case 'controller':
      return `an app of ${owner.manager}`;
    case 'git':
      return owner.app ? describeApp(owner.app) : `the source ${owner.entry?.path}`;
    case 'helm':
      return `Helm release ${owner.release}`;
    case 'kubectl':
      return 'kubectl apply';
    case 'none':
      return 'nothing else';
  }
}

/** The same for all objects that one app deploys. Empty if the owner is not in Git. */
export function appKeyOf(owner: Owner): string {
  if (owner.type !== 'git') return '';
  return JSON.stringify([owner.app?.kind, owner.app?.namespace, owner.app?.name, owner.entry?.path]);
}
