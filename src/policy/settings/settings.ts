import type { ValueOf } from '../../core/base/json-schema.js';
import type { ControllerDefaults } from '../../core/kube/controllers.js';
import { CONTROLLER_TRAITS } from '../../core/kube/controllers.js';
import type { Match } from '../define/match.js';
import type { settingsSchema } from './schema.js';

type Written = ValueOf<typeof settingsSchema>;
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
export type GitOps = Omit<WrittenGitOps, keyof ControllerDefaults> &
  ControllerDefaults &
  Required<Pick<WrittenGitOps, 'controller' | 'revision' | 'guard' | 'namespace'>>;

export interface ClusterSettings {
  readonly gitops: GitOps;
  readonly takeOver: readonly Match[];
  readonly maxWorkloads?: number;
  readonly stages: readonly Stage[];
  readonly nodePools: readonly NodePool[];
  readonly sources: readonly SourceEntry[];
  readonly compare: readonly string[];
  readonly exceptions: readonly Exception[];
}

export const DEFAULT_FOLDERS = { policies: 'policies', snapshots: 'snapshots', manifests: 'manifests' };
export const DEFAULT_REVISION = 'HEAD';

/** The settings of one cluster, with the defaults of its controller. */
export function settingsFor(settings: Settings, cluster: string): ClusterSettings {
  const overrides = settings.clusters?.[cluster];
  const gitops = writtenGitOpsOf(settings, cluster);
  const { name, namespace } = CONTROLLER_TRAITS.find((one) => one.name === gitops.controller) ?? CONTROLLER_TRAITS[0];
  return {
    gitops: Object.assign(
      { controller: name, revision: DEFAULT_REVISION, guard: true, namespace, ...gitops },
      ...CONTROLLER_TRAITS.map((one) => one.withDefaults(gitops)),
    ),
    takeOver: overrides?.takeOver ?? settings.takeOver ?? [],
    nodePools: overrides?.nodePools ?? settings.nodePools ?? [],
    maxWorkloads: overrides?.rollout?.maxWorkloads ?? settings.rollout?.maxWorkloads,
    stages: stagesOf(settings),
    sources: (settings.sources ?? []).filter(({ clusters }) => clusters?.includes(cluster) ?? true),
    compare: settings.compare ?? [],
    exceptions: settings.exceptions ?? [],
  };
}

export function writtenGitOpsOf(settings: Settings, cluster: string): WrittenGitOps {
  return { ...settings.gitops, ...settings.clusters?.[cluster]?.gitops };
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
