import { getOrCreate, sumOf, unique } from '../../core/base/collections.js';
import { clone, equal, isObject, type JsonObject, own } from '../../core/base/json.js';
import { CLAIMS } from '../../core/kube/annotations.js';
import { getField } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { formatImage, parseImage } from '../../core/kube/image.js';
import { writePlace } from '../../core/kube/path-pattern.js';
import { isAddedByAdmission } from '../../core/kube/tolerations.js';
import type { Container, PodTemplate, StatefulSet } from '../../core/kube/types.js';
import { claimNamesOf, containersOf, mountedClaimsOf, podTemplateOf } from '../../core/kube/workloads.js';
import { AMOUNTS, type Component, FIRST_CONTAINER, type Places, valueIn } from './components.js';
import { POD_FIELDS } from './operator.js';

/** One component of an operator's resource, with the workloads or pods that the operator has made for it. */
export interface OperatedPart {
  /** The live resource. */
  readonly resource: AnyObject;
  readonly component: Component;
  readonly children: readonly AnyObject[];
}

/** The kind of a component's stand-in. Pods that an operator makes itself keep a name and a disk: a StatefulSet. */
export function standInKindOf({ kind }: Pick<Component, 'kind'>): 'StatefulSet' | 'Deployment' {
  return kind === 'Pod' ? 'StatefulSet' : kind;
}

/**
 * A component's stand-in: the made-up workload that a policy edits in place of the operator's resource. It is the
 * component's first child, with the pod fields that the resource sets.
 */
export function standInFor(resource: AnyObject, part: OperatedPart): StatefulSet {
  const { component, children } = part;
  const { name, namespace, uid, labels } = resource.metadata;
  const [arePods, workloads] = [component.kind === 'Pod', children as StatefulSet[]];
  const [workload] = arePods ? [] : workloads;
  const running = arePods ? children.length : sumOf(workloads, ({ spec }) => spec.replicas ?? 1);
  const replicas = Number(valueIn(resource, component.replicas) ?? (children.length > 0 ? running : 1));
  const claims = arePods ? children.flatMap(mountedClaimsOf) : workloads.flatMap(claimNamesOf);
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
      template: templateOf(resource, part),
    },
  } as StatefulSet;
}

const diverging = new WeakMap<OperatedPart, PodTemplate[]>();

/** The actual pod template of each child that differs from what the operator's resource asks for. */
export function divergingTemplatesOf(part: OperatedPart): PodTemplate[] {
  return getOrCreate(diverging, part, () => part.children.flatMap((child) => divergingTemplateOf(part, child) ?? []));
}

function divergingTemplateOf(part: OperatedPart, child: AnyObject): PodTemplate | undefined {
  const wanted = templateOf(part.resource, { ...part, children: [child] });
  const actual = templateOfChild(child, wanted);
  // A snapshot has no annotations of pods, and not every value of a template's. So only a template's keys are compared.
  const annotations = Object.entries(wanted.metadata?.annotations ?? {}).filter(
    ([key]) => part.component.kind === 'Pod' || key in (actual.metadata?.annotations ?? {}),
  );
  writePlace(actual, POD_FIELDS.podAnnotations, annotations.length > 0 ? Object.fromEntries(annotations) : undefined);
  return equal(actual, wanted) ? undefined : actual;
}

/** The children's pod template, with the values of the live resource replaced by those of `version`. */
function templateOf(version: AnyObject, { resource, component, children }: OperatedPart): PodTemplate {
  const [template = emptyTemplate(component), ...others] = children.map((child) => templateOfChild(child));
  // Drop what differs between the children, such as a role label or a zone, so that it is not asked of them all.
  const entries = [POD_FIELDS.podLabels, POD_FIELDS.nodeSelector].flatMap((path) =>
    Object.keys(getField(template, path) ?? {}).map((key) => [...path, key]),
  );
  for (const path of [...entries, POD_FIELDS.affinity])
    if (others.some((other) => !equal(getField(other, path), getField(template, path))))
      writePlace(template, path, undefined);
  // `affinity` is written before `nodeAffinity`, so that the narrower field wins.
  for (const { path, places } of component.podFields.toReversed()) {
    const [was, value] = [valueIn(resource, places), clone(valueIn(version, places))];
    // Labels and annotations are exchanged key by key, since the operator adds its own to those of the resource.
    if (was !== undefined || value !== undefined)
      writePlace(template, path, path[0] === 'metadata' ? exchanged(getField(template, path), was, value) : value);
  }
  for (const fields of component.containers) {
    const container = containerNamed(template, fields.name);
    if (!container) continue;
    const [had, has] = [resource, version].map((one) => resourcesIn(one, fields.resources));
    if (fields.defaults === 'each')
      for (const key of AMOUNTS)
        writePlace(container, ['resources', key], exchanged(container.resources?.[key], had?.[key], has?.[key]));
    else if (had || has) container.resources = has;
    const [whole, repository, tag] = Object.values(fields.image).map((places) => valueIn(version, places)?.toString());
    container.image = whole || withImageParts(container.image, repository, tag);
  }
  return template;
}

/** An image with another repository or tag. A new tag drops the digest, which would still pin the old image. */
function withImageParts(image: string | undefined, repository?: string, tag?: string): string | undefined {
  const old = parseImage(image ?? repository ?? '');
  if (!old || (!repository && !tag)) return image;
  const version = tag && tag !== old.tag ? { tag } : old;
  return formatImage({ ...version, repository: repository || old.repository });
}

/** A map with some entries taken out, and others put in. Undefined if none is left. */
function exchanged(map: unknown, taken: unknown, given: unknown): JsonObject | undefined {
  const entriesOf = (value: unknown) => (isObject(value) ? Object.entries(value) : []);
  const kept = entriesOf(map).filter(([key]) => own(taken, key) === undefined);
  const entries = [...kept, ...entriesOf(given)];
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** A container's requests and limits, from the first section of the resource that has any. */
function resourcesIn(resource: AnyObject, places: Places): Container['resources'] {
  const sections = places.filter((place) => place.at(-1) === AMOUNTS[0]).map((place) => place.slice(0, -1));
  for (const section of sections) {
    const entries = AMOUNTS.flatMap((key) => {
      const { storage: _, ...amounts } = (getField(resource, [...section, key]) ?? {}) as JsonObject;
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

/** A child's pod template. A pod's loses the tolerations that admission adds to every pod, unless `wanted` has them. */
export function templateOfChild(child: AnyObject, wanted?: PodTemplate): PodTemplate {
  const { metadata, spec } = clone(podTemplateOf(child) as PodTemplate);
  if (child.kind !== 'Pod') return { metadata, spec };
  // The node's name and the default tolerations were added to this pod, and did not come from the operator.
  const tolerations = spec.tolerations?.filter(
    (toleration) =>
      !isAddedByAdmission(toleration) ||
      wanted?.spec.tolerations?.some((one) => isAddedByAdmission(one) && one.key === toleration.key),
  );
  return {
    metadata: { labels: metadata?.labels },
    spec: { ...spec, nodeName: undefined, tolerations: tolerations?.length ? tolerations : undefined },
  };
}

function emptyTemplate({ labels, containers }: Component): PodTemplate {
  // A later container without a `resources` field is an init container or a helper, which a pod may not have.
  const main = containers.filter(({ resources }, i) => i === 0 || resources.length > 0);
  return { metadata: { labels: { ...labels } }, spec: { containers: main.map(({ name }) => ({ name })) } };
}
