import type { DeepReadonly } from '../base/json.js';
import { type FieldPath, getField, overlaps } from './field-path.js';
import { type AnyObject, controllerOf, idOf, type ObjectRef } from './identity.js';
import { kindOf } from './kinds.js';
import type { Container, PodSpec, PodTemplate, StatefulSet, Workload } from './types.js';

/** The workloads that replace their pods when their template changes. */
export const ROLLING_KINDS = ['StatefulSet', 'Deployment', 'DaemonSet'] as const;
export const WORKLOAD_KINDS = [...ROLLING_KINDS, 'CronJob'] as const;

/** Kubernetes adds these to the pods of every Job, with the Job's name. */
export const JOB_LABELS = ['job-name', 'batch.kubernetes.io/job-name'];

/** The steps of a path that only lead to a field of a pod, and those that lead on to a container's. */
export const TEMPLATE_STEPS = ['spec', 'template', 'jobTemplate', 'metadata'];
export const CONTAINER_LISTS = ['containers', 'initContainers'];
export const AUTOSCALER = 'HorizontalPodAutoscaler.autoscaling';

export function isWorkload(object: AnyObject): object is DeepReadonly<Workload> {
  return (WORKLOAD_KINDS as readonly string[]).includes(kindOf(object));
}

function templatePathOf(object: AnyObject): FieldPath {
  return kindOf(object) === 'CronJob' ? ['spec', 'jobTemplate', 'spec', 'template'] : ['spec', 'template'];
}

export function podSpecPathOf(object: AnyObject): FieldPath {
  return kindOf(object) === 'Pod' ? ['spec'] : [...templatePathOf(object), 'spec'];
}

export function isInTemplate(object: AnyObject, path: FieldPath): boolean {
  return overlaps(templatePathOf(object), path);
}

/** The pod template of a workload, or of a custom resource that has `spec.template`. For a pod it is the pod itself. */
export function podTemplateOf(object: AnyObject): PodTemplate | undefined {
  const template = (kindOf(object) === 'Pod' ? object : getField(object, templatePathOf(object))) as PodTemplate;
  return Array.isArray(template?.spec?.containers) ? template : undefined;
}

export function containersOf(pod: PodSpec | undefined): Container[] {
  return [...(pod?.initContainers ?? []), ...(pod?.containers ?? [])];
}

/** A number of pods, or a share such as `25%` of `total`, as a number. Kubernetes rounds most shares up. */
export function podsIn(amount: number | string, total: number, round = Math.ceil): number {
  return typeof amount === 'number' ? amount : round((Number.parseInt(amount, 10) * total) / 100);
}

export function ordinalsOf({ spec }: DeepReadonly<StatefulSet>): number[] {
  return Array.from({ length: spec.replicas ?? 1 }, (_, i) => (spec.ordinals?.start ?? 0) + i);
}

/** The claims that a StatefulSet's replicas and claim templates imply. */
export function claimNamesOf(statefulSet: DeepReadonly<StatefulSet>): string[] {
  return (statefulSet.spec.volumeClaimTemplates ?? []).flatMap((template) =>
    ordinalsOf(statefulSet).map((ordinal) => `${template.metadata?.name}-${statefulSet.metadata.name}-${ordinal}`),
  );
}

/** The claims that a pod, or each pod of a workload, names among its volumes. */
export function mountedClaimsOf(object: AnyObject): string[] {
  return (podTemplateOf(object)?.spec.volumes ?? []).flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []);
}

/** The names of a pod's or a workload's volumes that are backed by a claim, claim templates included. */
export function claimVolumesOf(object: AnyObject): string[] {
  const templates = getField(object, ['spec', 'volumeClaimTemplates']) as StatefulSet['spec']['volumeClaimTemplates'];
  const { volumes } = podTemplateOf(object)?.spec ?? {};
  return [
    ...entriesOf(templates).flatMap(({ metadata }) => metadata?.name ?? []),
    ...entriesOf(volumes).flatMap(({ name, persistentVolumeClaim }) => (persistentVolumeClaim ? name : [])),
  ];
}

/** The names of the claim-backed volumes that a container mounts, as a folder or as a block device. */
export function claimsMountedBy({ volumeMounts, volumeDevices }: Container, object: AnyObject): string[] {
  const mounts = [...entriesOf(volumeMounts), ...entriesOf(volumeDevices)];
  return mounts.length > 0 ? claimVolumesOf(object).filter((volume) => mounts.some(({ name }) => name === volume)) : [];
}

/** In a snapshot, a custom resource's list may have been replaced by the text `<left out by trueup>`. */
function entriesOf<T>(list: readonly T[] | undefined): readonly T[] {
  return Array.isArray(list) ? list : [];
}

/** Splits a name such as `orders-2` or `data-orders-2`. */
export function splitOrdinal(name: string): { prefix: string; ordinal: number } | undefined {
  const dash = name.lastIndexOf('-');
  const digits = name.slice(dash + 1);
  return dash > 0 && /^\d+$/.test(digits) ? { prefix: name.slice(0, dash), ordinal: Number(digits) } : undefined;
}

/** The workload that owns a pod. A Deployment is found from the ReplicaSet's name, without reading ReplicaSets. */
export function workloadRefOf(pod: AnyObject): ObjectRef | undefined {
  const owner = kindOf(pod) === 'Pod' ? controllerOf(pod) : undefined;
  if (!owner) return undefined;
  const suffix = `-${pod.metadata.labels?.['pod-template-hash']}`;
  const isDeployment = kindOf(owner) === 'ReplicaSet' && owner.name.endsWith(suffix);
  const [kind, name] = isDeployment ? ['Deployment', owner.name.slice(0, -suffix.length)] : [owner.kind, owner.name];
  return { apiVersion: owner.apiVersion, kind, namespace: pod.metadata.namespace, name };
}

export function workloadIdOf(pod: AnyObject): string | undefined {
  const workload = workloadRefOf(pod);
  return workload && idOf(workload);
}
