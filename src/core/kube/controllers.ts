import { isEmpty, type JsonObject, own, pick } from '../base/json.js';
import { choice, type JsonSchema, map, oneKeyOf, orText, text, type ValueOf } from '../base/json-schema.js';
import type { IgnoreRule } from './ignored-differences.js';
import { ignoreRulesIn } from './ignored-differences.js';

/**
 * What a GitOps controller leaves in a cluster, and which settings it takes. That has to be known to read a state or
 * `trueup.yaml` at all. What the controller does with files and manifests is in its folder under `deliver/controllers/`.
 */
export interface ControllerTraits {
  /** As `gitops.controller` has it. */
  readonly name: string;
  /** Where its apps live, unless `gitops.namespace` says otherwise. */
  readonly namespace: string;
  /** Its programs that apply objects. The first applies trueup's manifests. */
  readonly appliers: readonly [Applier, ...Applier[]];
  /** Its field managers whose names sound like an operator's. */
  readonly managers: RegExp;
  /** It takes over all the fields that `kubectl apply` has set, and drops those that the manifest does not name. */
  readonly adoptsKubectlFields?: boolean;
  /** The annotations that never hold free text, and that a snapshot therefore keeps. */
  readonly openAnnotations: RegExp;
  /** The annotation that asks it to look at an app again. */
  readonly refreshAnnotation: string;
  readonly hookAnnotation?: string;
  /** The annotations, each with the parts of its value, that keep it from deleting an object. */
  readonly sparing: Readonly<Record<string, readonly string[]>>;
  /** Its ConfigMap that names fields to ignore in all apps. `group` is that of an API which shows it to be installed. */
  readonly configMap?: { readonly name: string; readonly group: string; rulesIn(data: unknown): IgnoreRule[] };
  /**
   * By kind, what is kept of a status: what the object owns, and its last sync. The rest changes with every commit, so
   * committing a snapshot would make that snapshot stale.
   */
  readonly steadyStatus: Readonly<Record<string, (status: JsonObject) => JsonObject | undefined>>;
  /** Why an app's sync has failed, if its status tells that outside of `conditions`. */
  failureIn?(status: JsonObject): unknown;
  /** Its own keys under `gitops`. */
  readonly settings: Readonly<Record<string, JsonSchema>>;
  /** Those that say, with `namespace`, where its apps belong. The schema lists them after that key. */
  readonly placement: Readonly<Record<string, JsonSchema>>;
  /** The keys of both that have a default, filled in. */
  withDefaults(written: JsonObject): object;
}

export interface Applier {
  /** Its field manager, under which it applies all its apps. */
  readonly name: string;
  /** The domain of its labels and annotations. */
  readonly group: string;
  /** It builds differently by its version, so the state notes that of the Deployment with its name. */
  readonly isVersioned?: boolean;
}

export const IN_CLUSTER = 'https://kubernetes.default.svc';

const destination = oneKeyOf('Argo CD: the cluster to apply to. The default is its own.', {
  server: text("The cluster's address."),
  name: text("The cluster's name in Argo CD."),
});

export const ARGO_CD = {
  name: 'argocd',
  namespace: 'argocd',
  appliers: [{ name: 'argocd-controller', group: 'argocd.argoproj.io' }],
  managers: /^argocd/,
  adoptsKubectlFields: true,
  openAnnotations: /^argocd\.argoproj\.io\/(tracking-id|sync-options|compare-options|hook)$/,
  refreshAnnotation: 'argocd.argoproj.io/refresh',
  hookAnnotation: 'argocd.argoproj.io/hook',
  sparing: { 'argocd.argoproj.io/sync-options': ['Prune=false', 'Delete=false'] },
  configMap: { name: 'argocd-cm', group: 'argoproj.io', rulesIn: ignoreRulesIn },
  steadyStatus: {
    'Application.argoproj.io': ({ resources, history, sync, sourceHydrator, ...status }) => ({
      ...pick(status, ['controllerNamespace', 'sourceType', 'sourceTypes']),
      // A hydrated app syncs commits of another branch, which say nothing of its own files.
      history: latest(history, -1, isEmpty(sourceHydrator) ? ['deployedAt', 'revision', 'revisions'] : ['deployedAt']),
      sync: pick(sync, ['status']),
      resources: Array.isArray(resources)
        ? resources.map((one) =>
            pick(one, ['group', 'version', 'kind', 'namespace', 'name', 'requiresPruning', 'hook']),
          )
        : undefined,
    }),
  },
  failureIn({ operationState }) {
    const { phase, message = '' } = (operationState ?? {}) as { phase?: string; message?: string };
    if (phase !== 'Failed' && phase !== 'Error' && !message.includes('Retrying')) return undefined;
    const results = [own(own(operationState, 'syncResult'), 'resources')].flat();
    const refused = results.find((one) => own(one, 'status') === 'SyncFailed');
    return own(refused, 'message') ?? message;
  },
  settings: {
    tracking: choice(
      ['annotation', 'annotation+label', 'label'],
      'Argo CD: how it marks what it applies, if the state does not tell.',
    ),
  },
  placement: { project: text('Argo CD: the AppProject. The default is default.'), destination },
  withDefaults: (written: { project?: string; destination?: ValueOf<typeof destination> }) => ({
    project: written.project ?? 'default',
    destination: written.destination ?? { server: IN_CLUSTER },
  }),
} satisfies ControllerTraits;

const sourceRef = orText(
  map({
    kind: choice(['GitRepository', 'OCIRepository', 'Bucket', 'ExternalArtifact']),
    name: text('Its name.'),
    namespace: text('Its namespace.'),
  }),
  'Flux: the source that has this repository, or the name of its GitRepository. The default is flux-system.',
);

export const FLUX = {
  name: 'flux',
  namespace: 'flux-system',
  appliers: [
    { name: 'kustomize-controller', group: 'kustomize.toolkit.fluxcd.io', isVersioned: true },
    { name: 'helm-controller', group: 'helm.toolkit.fluxcd.io', isVersioned: true },
  ],
  managers: /^kustomize-controller$/,
  openAnnotations: /^kustomize\.toolkit\.fluxcd\.io\//,
  refreshAnnotation: 'reconcile.fluxcd.io/requestedAt',
  sparing: { 'kustomize.toolkit.fluxcd.io/prune': ['disabled'], 'helm.sh/resource-policy': ['keep'] },
  steadyStatus: {
    'Kustomization.kustomize.toolkit.fluxcd.io': ({ inventory, history }) => ({
      inventory,
      history: latest(history, 0, ['firstReconciled', 'lastReconciledStatus']),
    }),
    'HelmRelease.helm.toolkit.fluxcd.io': ({ history, inventory }) =>
      history || inventory
        ? { inventory, history: latest(history, 0, ['chartVersion', 'firstDeployed', 'lastDeployed', 'status']) }
        : undefined,
    'OCIRepository.source.toolkit.fluxcd.io': ({ artifact }) => ({ artifact: pick(artifact, ['revision']) }),
  },
  settings: {
    sourceRef,
    serviceAccountName: text('Flux: the account that installs the apps, the guard and the accounts of trueup.'),
    applyAs: text('Flux: an account of your own, with no right to delete, that applies the corrections.'),
    kubeConfig: oneKeyOf('Flux: the cluster to apply to. The default is its own.', {
      secretRef: map({ name: text('The Secret.'), key: text('Its key.') }, ['name']),
      configMapRef: map({ name: text('The ConfigMap.') }, ['name']),
    }),
  },
  placement: {},
  withDefaults: ({ sourceRef: ref }: { sourceRef?: ValueOf<typeof sourceRef> }) => ({
    sourceRef: { kind: 'GitRepository', name: 'flux-system', ...(typeof ref === 'string' ? { name: ref } : ref) },
  }),
} satisfies ControllerTraits;

/** The catalog of controllers. Each has a folder of its name, and `deliver/controllers/list.ts` is generated from this. */
const ALL = [ARGO_CD, FLUX] as const;

/** The first is the default. */
export const CONTROLLER_TRAITS: readonly [ControllerTraits, ...ControllerTraits[]] = ALL;
export const APPLIERS = CONTROLLER_TRAITS.flatMap(({ appliers }) => appliers);

type Intersection<Union> = (Union extends unknown ? (one: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;

/** The schemas of all controllers' keys under `gitops`, and the values of those that have a default. */
export type ControllerKeys<Group extends 'settings' | 'placement'> = Intersection<(typeof ALL)[number][Group]>;
export type ControllerDefaults = Intersection<ReturnType<(typeof ALL)[number]['withDefaults']>>;

function latest(history: unknown, index: number, keys: readonly string[]): unknown[] | undefined {
  return Array.isArray(history) && history.length > 0 ? [pick(history.at(index), keys)] : undefined;
}
