import type * as apps from 'kubernetes-types/apps/v1.js';
import type * as batch from 'kubernetes-types/batch/v1.js';
import type * as core from 'kubernetes-types/core/v1.js';
import type * as meta from 'kubernetes-types/meta/v1.js';
import type * as policy from 'kubernetes-types/policy/v1.js';
import type * as storage from 'kubernetes-types/storage/v1.js';

export type { Container, PodSpec, Taint, Toleration } from 'kubernetes-types/core/v1.js';
export type { LabelSelector, OwnerReference } from 'kubernetes-types/meta/v1.js';

export type Metadata = meta.ObjectMeta & { name: string };

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

/** A custom resource, or any kind that has no type here. */
export interface CustomResource<Spec = Record<string, unknown>, Status = Record<string, unknown>> extends KubeObject {
  spec: Spec;
  status?: Status;
}

// The API marks nearly every field optional; these types require what a stored object always has.
type Stored<T extends { kind?: string }> = Omit<T, keyof KubeObject> & KubeObject & { kind: NonNullable<T['kind']> };
type StoredWith<T extends { kind?: string }, Spec> = Omit<Stored<T>, 'spec'> & { spec: Spec };
type Templated<Spec> = Omit<Spec, 'template'> & { template: PodTemplate };

export interface PodTemplate {
  metadata?: meta.ObjectMeta;
  spec: core.PodSpec;
}

export type StatefulSet = StoredWith<apps.StatefulSet, Templated<apps.StatefulSetSpec>>;
export type Deployment = StoredWith<apps.Deployment, Templated<apps.DeploymentSpec>>;
export type DaemonSet = StoredWith<apps.DaemonSet, Templated<apps.DaemonSetSpec>>;
export type ReplicaSet = StoredWith<apps.ReplicaSet, Templated<apps.ReplicaSetSpec>>;
export type Job = StoredWith<batch.Job, Templated<batch.JobSpec>>;
export type CronJob = StoredWith<
  batch.CronJob,
  Omit<batch.CronJobSpec, 'jobTemplate'> & { jobTemplate: { metadata?: meta.ObjectMeta; spec: Job['spec'] } }
>;
export type Pod = StoredWith<core.Pod, core.PodSpec>;
export type PersistentVolume = StoredWith<core.PersistentVolume, core.PersistentVolumeSpec>;
export type PersistentVolumeClaim = StoredWith<core.PersistentVolumeClaim, core.PersistentVolumeClaimSpec>;
export type ConfigMap = Stored<core.ConfigMap>;
export type Secret = Stored<core.Secret>;
export type Node = Stored<core.Node>;
export type StorageClass = Stored<storage.StorageClass>;

export type Workload = StatefulSet | Deployment | DaemonSet | CronJob;

export interface Kinds {
  StatefulSet: StatefulSet;
  Deployment: Deployment;
  DaemonSet: DaemonSet;
  ReplicaSet: ReplicaSet;
  Job: Job;
  CronJob: CronJob;
  Pod: Pod;
  PersistentVolume: PersistentVolume;
  PersistentVolumeClaim: PersistentVolumeClaim;
  ConfigMap: ConfigMap;
  Secret: Secret;
  Service: StoredWith<core.Service, core.ServiceSpec>;
  ServiceAccount: Stored<core.ServiceAccount>;
  Namespace: Stored<core.Namespace>;
  Node: Node;
  StorageClass: StorageClass;
  PodDisruptionBudget: StoredWith<policy.PodDisruptionBudget, policy.PodDisruptionBudgetSpec>;
}

/**
 * The type of the objects of a kind. A policy types its own custom resources by adding them to `Kinds`, or by
 * naming the type where it looks them up.
 */
export type ObjectOf<Kind extends string> = Kind extends keyof Kinds ? Kinds[Kind] : CustomResource;
