import { stepsOfPointer } from '../../../core/base/json.js';
import type { AnyObject, ObjectRef } from '../../../core/kube/identity.js';
import { groupOf } from '../../../core/kube/kinds.js';
import { isSelectedBy } from '../../../core/kube/selector.js';
import { listAt, textAt, valueAt } from '../../../core/yaml/location.js';
import type { IgnoredFields } from '../ignored-fields.js';
import { isUnderPattern } from '../ignored-fields.js';
import { fluxMarkOn } from './hazards.js';

interface FluxIgnoreRule {
  readonly paths?: readonly string[];
  readonly target?: Readonly<Record<string, string | undefined>>;
}

/** A Kustomization's `spec.ignore`. A HelmRelease's `driftDetection.ignore` has no such effect on an upgrade. */
export function ignoredByFlux(app: AnyObject, object: AnyObject): IgnoredFields {
  const patterns = listAt<FluxIgnoreRule>(app, 'spec', 'ignore')
    .filter(({ target }) => isTargeted(object, target))
    .flatMap(({ paths = [] }) => paths.map(stepsOfPointer));
  return { setting: 'spec.ignore', has: (path) => patterns.some((pattern) => isUnderPattern(object, path, pattern)) };
}

function isTargeted({ apiVersion, kind, metadata }: AnyObject, target: FluxIgnoreRule['target'] = {}): boolean {
  const { name, namespace = '', labels, annotations } = metadata;
  const actual = { group: groupOf(apiVersion), version: apiVersion.split('/').at(-1) ?? '', kind, name, namespace };
  try {
    return (
      Object.entries(actual).every(([key, text]) => !target[key] || new RegExp(`^(?:${target[key]})$`).test(text)) &&
      isSelectedBy(target.labelSelector ?? {}, labels) &&
      isSelectedBy(target.annotationSelector ?? {}, annotations)
    );
  } catch {
    // Flux refuses a rule that it cannot read, so such a rule protects nothing.
    return false;
  }
}

export function isPrunedByKustomization(app: AnyObject, live: AnyObject): boolean {
  return valueAt(app, ['spec', 'prune']) === true && !fluxMarkOn(live, 'prune', 'disabled');
}

export function isDeletedWithKustomization(app: AnyObject, live: AnyObject): boolean {
  const policy = textAt(app, 'spec', 'deletionPolicy') ?? 'MirrorPrune';
  const deletes = policy === 'MirrorPrune' ? valueAt(app, ['spec', 'prune']) === true : policy !== 'Orphan';
  return deletes && !fluxMarkOn(live, 'prune', 'disabled');
}

/** An entry's id is `namespace_name_group_kind`, with `__` for a colon in the name. */
export function inventoryRefsOf(app: AnyObject | undefined): ObjectRef[] {
  return listAt<{ id: string; v: string }>(app, 'status', 'inventory', 'entries').map(({ id, v }) => {
    const [, namespace, name = '', group, kind = ''] = /^([^_]*)_(.*)_([^_]*)_([^_]*)$/.exec(String(id)) ?? [];
    const apiVersion = group ? `${group}/${v}` : String(v);
    return { apiVersion, kind, namespace: namespace || undefined, name: name.replaceAll('__', ':') };
  });
}
