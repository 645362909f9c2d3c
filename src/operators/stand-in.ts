import { unique } from '../base/collections.js';
import { clone, equal, isObject, type JsonObject } from '../base/json.js';
import { CLAIMS } from '../kube/annotations.js';
import type { AnyObject } from '../kube/identity.js';
import { formatImage, parseImage } from '../kube/image.js';
import { readPlace, writePlace } from '../kube/path-pattern.js';
import type { Container, PodTemplate, StatefulSet } from '../kube/types.js';
import { claimNamesOf, containersOf, mountedClaimsOf, podTemplateOf } from '../kube/workloads.js';
import { AMOUNTS, type Component, FIRST_CONTAINER, type Source, valueIn } from './components.js';
import { POD_FIELDS } from './operator.js';

/** A component with the objects that the state has of it. */
export interface Part {
  readonly component: Component;
  readonly children: readonly AnyObject[];
}

const ADMITTED = /^node\.kubernetes\.io\/(not-ready|unreachable)$/;

/** The kind of workload that stands for a component. Pods that an operator makes itself have an identity and a disk. */
export function standInKindOf({ kind }: Pick<Component, 'kind'>): 'StatefulSet' | 'Deployment' {
  return kind === 'Pod' ? 'StatefulSet' : kind;
}

/** The workload that a policy is given for a component: its first child, with what the resource says of its pods. */
export function standInFor(resource: AnyObject, { component, children }: Part): StatefulSet {
  const { name, namespace, uid, labels } = resource.metadata;
  const [workload] = component.kind === 'Pod' ? [] : (children as StatefulSet[]);
  const running =
    component.kind === 'Pod'
      ? children.length
      : children.reduce((sum, child) => sum + ((child as StatefulSet).spec.replicas ?? 1), 0);
  const replicas = Number(valueIn(resource, component.replicas) ?? (children.length > 0 ? running : 1));
  const claims = children.flatMap((child) =>
    component.kind === 'Pod' ? mountedClaimsOf(child) : claimNamesOf(child as StatefulSet),
  );
  return {
    apiVersion: 'apps/v1',
    kind: standInKindOf(component),
    metadata: {
      name:
        workload?.metadata.name ??
        [name, ...component.at.slice(1).filter((step) => typeof step !== 'object')].join('-').toLowerCase(),
      namespace,
      uid,
      labels: { ...labels, ...workload?.metadata.labels },
      annotations: { [CLAIMS]: unique(claims).join(',') },
    },
    spec: {
      selector: { matchLabels: component.labels },
      serviceName: name,
      volumeClaimTemplates: [],
      ...workload?.spec,
      replicas,
      template: templateOf(resource, component, children),
    },
  } as StatefulSet;
}

function templateOf(resource: AnyObject, component: Component, children: readonly AnyObject[]): PodTemplate {
  const [template = emptyTemplate(component), ...others] = children.map((child) => templateOfChild(child, component));
  // A role, an instance's name or a zone belongs to one child, and must not be asked of the others.
  const entries = [POD_FIELDS.podLabels, POD_FIELDS.nodeSelector].flatMap((path) =>
    Object.keys(readPlace(template, path) ?? {}).map((key) => [...path, key]),
  );
  for (const path of [...entries, POD_FIELDS.affinity])
    if (others.some((other) => !equal(readPlace(other, path), readPlace(template, path))))
      writePlace(template, path, undefined);
  // The wider field first, so that the narrower has the last word.
  for (const { path, source } of component.podFields.toReversed()) {
    const [value, current] = [clone(valueIn(resource, source)), readPlace(template, path)];
    // An operator adds its own labels and annotations to the resource's.
    if (value !== undefined)
      writePlace(
        template,
        path,
        path[0] === 'metadata' && isObject(value) ? { ...(current as JsonObject), ...value } : value,
      );
  }
  for (const fields of component.containers) {
    const container = containerNamed(template, fields.name);
    if (!container) continue;
    container.resources = resourcesIn(resource, fields.resources) ?? container.resources;
    const [whole, repository, tag] = Object.values(fields.image).map((source) => valueIn(resource, source)?.toString());
    const current = parseImage(container.image ?? repository ?? '');
    const joined =
      current &&
      formatImage({
        ...current,
        ...(repository && { repository }),
        ...(tag && tag !== current.tag && { tag, digest: undefined }),
      });
    container.image = whole || (repository || tag ? joined : undefined) || container.image;
  }
  return template;
}

/** Those of the first section that has any. */
function resourcesIn(resource: AnyObject, source: Source): Container['resources'] {
  const sections = source.filter((place) => place.at(-1) === AMOUNTS[0]).map((place) => place.slice(0, -1));
  for (const section of sections) {
    const entries = AMOUNTS.flatMap((key) => {
      const { storage: _, ...amounts } = (readPlace(resource, [...section, key]) ?? {}) as JsonObject;
      return Object.keys(amounts).length > 0 ? [[key, amounts]] : [];
    });
    if (entries.length > 0) return Object.fromEntries(entries);
  }
  return undefined;
}

export function containerNamed({ spec }: PodTemplate, name: string): Container | undefined {
  return name === FIRST_CONTAINER
    ? spec.containers[0]
    : containersOf(spec).find((container) => container.name === name);
}

function templateOfChild(child: AnyObject, { kind }: Component): PodTemplate {
  const { metadata, spec } = clone(podTemplateOf(child) as PodTemplate);
  if (kind !== 'Pod') return { metadata, spec };
  // What the scheduler and admission have added belongs to that one pod.
  const tolerations = spec.tolerations?.filter(
    ({ key = '', tolerationSeconds }) => !ADMITTED.test(key) || tolerationSeconds !== 300,
  );
  return {
    metadata: { labels: metadata?.labels },
    spec: { ...spec, nodeName: undefined, tolerations: tolerations?.length ? tolerations : undefined },
  };
}

function emptyTemplate({ labels, containers }: Component): PodTemplate {
  // The others are init containers and helpers, which a pod may not have.
  const main = containers.filter(({ resources }, i) => i === 0 || resources.length > 0);
  return { metadata: { labels: { ...labels } }, spec: { containers: main.map(({ name }) => ({ name })) } };
}
