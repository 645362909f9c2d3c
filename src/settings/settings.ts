import type { Taint } from '../kube/types.js';
import type { Match } from '../policy/match.js';

export interface GitOps {
  readonly controller: 'argocd' | 'flux';
  /** Argo CD. Without it there is no `sync/`. */
  readonly repoURL?: string;
  readonly revision: string;
  /** Whether the output has the admission policy that lets a manifest apply only once. */
  readonly guard: boolean;
  /** Argo CD: how it marks what it applies, if the state does not tell. */
  readonly tracking?: 'annotation' | 'annotation+label' | 'label';
  /** Flux: the source that has this repository. */
  readonly sourceRef: { readonly kind: string; readonly name: string; readonly namespace?: string };
  /** Flux: the account that applies the output. */
  readonly serviceAccountName?: string;
  /** Flux: the cluster to apply to, if that is not its own. */
  readonly kubeConfig?: Readonly<Record<string, unknown>>;
  /** Where the Applications or Kustomizations live. */
  readonly namespace: string;
  readonly project: string;
  readonly destination: { readonly server?: string; readonly name?: string };
  /** The output folder as the controller finds it, from the top of the repository. */
  readonly path?: string;
}

export type ImageKeys = Partial<Record<'registry' | 'repository' | 'tag' | 'digest', string>>;

export interface SourceEntry {
  /** The Application, Kustomization or HelmRelease: `name` or `namespace/name`. */
  readonly owner?: string;
  readonly match?: Match;
  /** From `trueup.yaml`. */
  readonly path: string;
  readonly clusters?: readonly string[];
  /** From a field, or the end of its path, to its key in a Helm values file. */
  readonly values?: Readonly<Record<string, string | ImageKeys>>;
  readonly chart?: string;
  /** No one wrote it: it stands for a kustomization that lists a folder of generated transformers. */
  readonly isImplied?: boolean;
  /** `file:line` */
  readonly where?: string;
}

/** A checkout of another repository. */
export interface OtherRepository {
  readonly url: string;
  /** From `trueup.yaml`. */
  readonly path: string;
  /** The branch that edits are merged into. @default its default branch */
  readonly revision?: string;
  /** `file:line` */
  readonly where?: string;
}

/** A local copy of a remote chart. */
export interface ChartCopy {
  readonly name: string;
  /** From `trueup.yaml`. */
  readonly path: string;
  /** `file:line` */
  readonly where?: string;
}

export interface Exception {
  readonly policy: string;
  readonly match?: Match;
  readonly reason: string;
  /** The last day, in UTC, on which it holds. */
  readonly until?: string;
  /** `file:line` */
  readonly where?: string;
}

/** Nodes that an autoscaler makes when a pod needs one. */
export interface NodePool {
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints?: readonly Taint[];
  /** Of one node. What it does not name is taken to be enough. */
  readonly allocatable?: Readonly<Record<string, string>>;
}

export interface Stage {
  readonly name: string;
  /** Without it, the stage takes all that the earlier ones leave. */
  readonly match?: Match;
}

interface Overridable {
  readonly nodePools?: readonly NodePool[];
  readonly gitops?: Partial<Omit<GitOps, 'sourceRef'>> & { readonly sourceRef?: string | Partial<GitOps['sourceRef']> };
  readonly takeOver?: readonly Match[];
  readonly rollout?: { readonly maxWorkloads?: number };
}

/** What `trueup.yaml` says. */
export interface Settings extends Overridable {
  readonly rollout?: { readonly maxWorkloads?: number; readonly stages?: readonly Stage[] };
  readonly folders?: Partial<typeof DEFAULT_FOLDERS>;
  readonly sources?: readonly SourceEntry[];
  readonly repositories?: readonly OtherRepository[];
  readonly charts?: readonly ChartCopy[];
  readonly exceptions?: readonly Exception[];
  readonly clusters?: Readonly<Record<string, Overridable>>;
}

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
export const IN_CLUSTER = 'https://kubernetes.default.svc';

export const GUARD_REMEDY =
  'It needs Kubernetes 1.30, and a controller that may create admission policies. To do without it, set gitops.guard: false.';

export function settingsFor(settings: Settings, cluster: string): ClusterSettings {
  const overrides = Object.entries(settings.clusters ?? {}).find(([name]) => name === cluster)?.[1];
  const gitops = { ...settings.gitops, ...overrides?.gitops };
  const { sourceRef } = gitops;
  return {
    gitops: {
      controller: 'argocd',
      revision: 'HEAD',
      guard: true,
      namespace: gitops.controller === 'flux' ? 'flux-system' : 'argocd',
      project: 'default',
      destination: { server: IN_CLUSTER },
      ...gitops,
      sourceRef: {
        kind: 'GitRepository',
        name: 'flux-system',
        ...(typeof sourceRef === 'string' ? { name: sourceRef } : sourceRef),
      },
    },
    takeOver: overrides?.takeOver ?? settings.takeOver ?? [],
    nodePools: overrides?.nodePools ?? settings.nodePools ?? [],
    maxWorkloads: overrides?.rollout?.maxWorkloads ?? settings.rollout?.maxWorkloads,
    stages: stagesOf(settings),
    sources: (settings.sources ?? []).filter(({ clusters }) => clusters?.includes(cluster) ?? true),
    exceptions: settings.exceptions ?? [],
  };
}

/** What no stage takes goes last. */
export function stagesOf({ rollout }: Settings): readonly Stage[] {
  const stages = rollout?.stages ?? [];
  return stages.at(-1)?.match ? [...stages, { name: '(the rest)' }] : stages;
}

/** Whether restarts wait for the health of workloads. */
export function isPaced({ maxWorkloads, stages }: Pick<ClusterSettings, 'maxWorkloads' | 'stages'>): boolean {
  return maxWorkloads !== undefined || stages.length > 0;
}

export function matchesOf({ takeOver, sources, exceptions, stages }: ClusterSettings): Match[] {
  return [...takeOver, ...[...sources, ...exceptions, ...stages].flatMap(({ match }) => match ?? [])];
}
