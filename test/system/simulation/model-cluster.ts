import { admits } from './model-guard.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const GENERATION = '["metadata","generation"]';
const ATOMIC_MAPS = ['selector', 'claimRef'];
const KEYED_LISTS = ['containers', 'env'];
const IDENTITY = /^\["(apiVersion|kind)"\]|^\["metadata","(name|namespace|uid|resourceVersion)"\]/;

/** An object as its fields. It knows only the lists that the simulation uses, and shares no code with trueup. */
export function flatten(value, path = []) {
  const isKeyed = KEYED_LISTS.includes(path.at(-1));
  if (!isKeyed && (typeof value !== 'object' || Array.isArray(value) || ATOMIC_MAPS.includes(path.at(-1)))) {
    return value === undefined ? [] : [[JSON.stringify(path), value]];
  }
  const children = isKeyed ? (value ?? []).map((item) => [item.name, item]) : Object.entries(value ?? {});
  return children.flatMap(([key, child]) => flatten(child, [...path, key]));
}

function unflatten(fields) {
  const root = {};
  for (const [name, value] of fields) {
    const path = JSON.parse(name);
    let parent = root;
    for (const key of path.slice(0, -1)) parent = parent[key] ??= {};
    parent[path.at(-1)] = value;
  }
  return JSON.parse(JSON.stringify(root), (key, value) => (KEYED_LISTS.includes(key) ? Object.values(value) : value));
}

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** A small API server: field ownership, server-side apply, preconditions, and the refusals that the promises rest on. */
export class ModelCluster {
  stored = new Map();
  clock = 0;

  objects() {
    return [...this.stored.values()].map(({ fields }) => unflatten(fields));
  }

  create(object, manager = 'script') {
    const creationTimestamp = new Date(++this.clock * 1000).toISOString();
    const fields = new Map(
      flatten({
        ...object,
        metadata: {
          ...object.metadata,
          uid: `uid-${this.clock}`,
          resourceVersion: `${this.clock}`,
          creationTimestamp,
          generation: object.kind === 'StatefulSet' ? 1 : undefined,
        },
      }),
    );
    this.stored.set(object.metadata.name, {
      fields,
      owners: new Map(flatten(object).map(([name]) => [name, new Set([manager])])),
    });
  }

  delete({ metadata }) {
    this.stored.delete(metadata.name);
  }

  /** An ordinary update: its manager takes the fields that it changes. */
  update(object, manager = 'person') {
    const { fields, owners } = structuredClone(this.stored.get(object.metadata.name));
    for (const [name, value] of flatten(object).filter(([name, value]) => !same(fields.get(name), value))) {
      const isRemoved = Array.isArray(value) && value.length === 0;
      if (isRemoved) fields.delete(name);
      else fields.set(name, value);
      owners.set(name, new Set(isRemoved ? [] : [manager]));
    }
    this.store(object.metadata.name, { fields, owners });
  }

  store(name, { fields, owners }) {
    const old = this.stored.get(name).fields;
    const changed = [...old.keys(), ...fields.keys()].filter((field) => !same(old.get(field), fields.get(field)));
    if (changed.length > 0) fields.set('["metadata","resourceVersion"]', `${++this.clock}`);
    if (old.has(GENERATION) && changed.some((field) => field.startsWith('["spec"')))
      fields.set(GENERATION, old.get(GENERATION) + 1);
    this.stored.set(name, { fields, owners });
  }

  setPhase(object, phase) {
    this.update({ ...object, status: { phase } }, 'controller');
  }

  clientSideApply(object) {
    const annotated = {
      ...object,
      metadata: {
        ...object.metadata,
        annotations: { ...object.metadata.annotations, [LAST_APPLIED]: JSON.stringify(object) },
      },
    };
    if (this.stored.has(object.metadata.name)) this.update(annotated, 'kubectl');
    else this.create(annotated, 'kubectl');
  }

  /** Forced. As with Argo CD, it then takes over kubectl's fields and applies again. False if it is refused. */
  serverSideApply(manifest, manager) {
    const { uid, name } = manifest.metadata;
    if (!this.stored.has(name)) {
      const canCreate = !uid && isValid(manifest);
      if (canCreate) this.create(manifest, manager);
      return canCreate;
    }
    if (!this.apply(manifest, manager)) return false;
    const { fields, owners } = this.stored.get(name);
    if (!fields.has(JSON.stringify(['metadata', 'annotations', LAST_APPLIED]))) return true;
    for (const managers of owners.values()) if (managers.delete('kubectl')) managers.add(manager);
    this.apply(manifest, manager);
    return true;
  }

  apply(manifest, manager) {
    const { uid, resourceVersion, name } = manifest.metadata;
    const { fields, owners } = structuredClone(this.stored.get(name));
    const live = unflatten(fields);
    if ((uid && uid !== live.metadata.uid) || (resourceVersion && resourceVersion !== live.metadata.resourceVersion))
      return false;

    const applied = new Map(flatten(manifest).filter(([field]) => !IDENTITY.test(field)));
    for (const [field, managers] of owners) {
      if (managers.delete(manager) && managers.size === 0 && !applied.has(field) && !IDENTITY.test(field))
        fields.delete(field);
    }
    for (const [field, value] of applied) {
      owners.set(field, new Set([...(same(fields.get(field), value) ? (owners.get(field) ?? []) : []), manager]));
      // Built-in kinds store no empty list.
      if (same(value, [])) fields.delete(field);
      else fields.set(field, value);
    }
    const result = unflatten(fields);
    if (!isValid(result) || losesPodToleration(live, result)) return false;
    if (manager === 'argocd-controller' && !admits(live, result)) return false;
    this.store(name, { fields, owners });
    return true;
  }
}

function isValid({ kind, spec }) {
  if (kind === 'PersistentVolume') return Boolean(spec?.accessModes && spec.capacity);
  if (kind === 'Pod') return Boolean(spec?.containers);
  const pod = spec?.template;
  return (
    Boolean(pod?.spec?.containers?.every(({ image }) => image)) &&
    pod.metadata?.labels?.app === spec.selector?.matchLabels.app
  );
}

function losesPodToleration(before, after) {
  return (
    before.kind === 'Pod' &&
    (before.spec.tolerations ?? []).some(({ key }) => !after.spec.tolerations?.some((other) => other.key === key))
  );
}
