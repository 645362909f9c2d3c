import type { ValueOf } from '../../core/base/json-schema.js';
import type { Match } from '../define/match.js';
import type { settingsSchemaFor } from './schema.js';

type Written = ValueOf<ReturnType<typeof settingsSchemaFor>>;
type EntryOf<List> = NonNullable<List> extends readonly (infer Entry)[] ? Entry : never;

/** An entry of a list of the settings, with its `file:line`. */
type Located<Key extends keyof Written> = EntryOf<Written[Key]> & { readonly where?: string };

export type SourceEntry = Located<'sources'> & {};
export type ImageKeys = Exclude<NonNullable<SourceEntry['values']>[string], string>;
export type Exception = Located<'exceptions'>;
export type NodePool = EntryOf<Written['nodePools']>;
export type Stage = EntryOf<NonNullable<Written['rollout']>['stages']>;

/** What `trueup.yaml` says. */
export interface Settings extends Written {
  readonly sources?: readonly SourceEntry[];
  readonly repositories?: readonly Located<'repositories'>[];
  readonly charts?: readonly Located<'charts'>[];
  readonly exceptions?: readonly Exception[];
}

export type WrittenGitOps = NonNullable<Written['gitops']>;

/** The `gitops` settings with their defaults filled in. */
export type GitOps = ReturnType<typeof withDefaults>;

export interface ClusterSettings {
  readonly gitops: GitOps;
  readonly takeOver: readonly Match[];
  readonly maxWorkloads?: number;
  readonly stages: readonly Stage[];
  readonly nodePools: readonly NodePool[];
  readonly sources: readonly SourceEntry[];
  readonly exceptions: readonly Exception[];
}

export const DEFAULT_FOLDERS = { policies: 'policies', snapshots: 'snapshots', manifests: 'manifests' };
export const DEFAULT_REVISION = 'HEAD';
export const IN_CLUSTER = 'https://kubernetes.default.svc';

export function withDefaults({ sourceRef, ...gitops }: WrittenGitOps, controller: { name: string; namespace: string }) {
  const destination: typeof gitops.destination = { server: IN_CLUSTER };
  return {
    controller: controller.name,
    revision: DEFAULT_REVISION,
    guard: true,
    namespace: controller.namespace,
    project: 'default',
    destination,
    ...gitops,
    sourceRef: {
      kind: 'GitRepository',
      name: 'flux-system',
      ...(typeof sourceRef === 'string' ? { name: sourceRef } : sourceRef),
    },
  };
}

/** The settings that `clusters` in trueup.yaml overrides for one cluster. */
export function overridesOf(settings: Settings, cluster: string) {
  return Object.entries(settings.clusters ?? {}).find(([name]) => name === cluster)?.[1];
}

export function writtenGitOpsOf(settings: Settings, cluster: string): WrittenGitOps {
  return { ...settings.gitops, ...overridesOf(settings, cluster)?.gitops };
}

/** The objects that no stage matches go in a last stage. */
export function stagesOf({ rollout }: Settings): readonly Stage[] {
  const stages = rollout?.stages ?? [];
  return stages.at(-1)?.match ? [...stages, { name: '(the rest)' }] : stages;
}

/** Whether restarts go in waves or stages, and so wait for earlier workloads to be healthy. */
export function isPaced({ maxWorkloads, stages }: Pick<ClusterSettings, 'maxWorkloads' | 'stages'>): boolean {
  return maxWorkloads !== undefined || stages.length > 0;
}

export function matchesOf({ takeOver, sources, exceptions, stages }: ClusterSettings): Match[] {
  return [...takeOver, ...[...sources, ...exceptions, ...stages].flatMap(({ match }) => match ?? [])];
}
