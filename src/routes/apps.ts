import type { AnyObject, ObjectRef } from '../kube/identity.js';
import type { CustomResource, KubeObject } from '../kube/types.js';

export const APPLICATION = 'Application.argoproj.io';
export const KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io';
export const HELM_RELEASE = 'HelmRelease.helm.toolkit.fluxcd.io';

/** What the names of trueup's own Applications and Kustomizations start with. */
export const OWN_APP_PREFIX = 'trueup.';

/** Someone else's Application, Kustomization or HelmRelease. */
export interface App {
  readonly kind: 'Application' | 'Kustomization' | 'HelmRelease';
  readonly name: string;
  readonly namespace?: string;
  /** How it builds its manifests, if that is known. */
  readonly tool?: 'Directory' | 'Kustomize' | 'Helm' | 'Plugin';
  /** Its folder, from the top of its repository. */
  readonly path?: string;
  /** The folders of all its sources, if the state has the app. */
  readonly folders?: readonly string[];
  /** It changes what its files say, so an edit of those may not take effect. */
  readonly hasOverrides?: boolean;
  readonly releaseName?: string;
  /** What it says that it deploys. */
  readonly resources?: readonly Partial<ObjectRef>[];
  /** For a HelmRelease: the Kustomization that deploys it. */
  readonly parent?: App;
}

interface ArgoSource {
  path?: string;
  chart?: string;
  helm?: { releaseName?: string };
  kustomize?: Record<string, unknown>;
  plugin?: unknown;
}
export type Application = CustomResource<
  { source?: ArgoSource; sources?: ArgoSource[]; destination?: { server?: string; name?: string } },
  { sourceType?: App['tool']; sourceTypes?: App['tool'][]; resources?: Record<string, string | undefined>[] }
>;
export type Kustomization = CustomResource<Record<string, unknown>, { inventory?: { entries?: { id: string }[] } }>;

const OVERRIDES = ['images', 'patches', 'components', 'namePrefix', 'nameSuffix', 'replicas'];

export function describeApp({ kind, name }: App): string {
  return `${kind === 'Application' ? 'Argo CD' : 'Flux'} ${kind} ${name}`;
}

function overrides(options: Record<string, unknown> | undefined): boolean {
  return OVERRIDES.some((key) => options?.[key] !== undefined);
}

export function fromApplication({ metadata: { name, namespace }, spec, status }: Application): App {
  const sources = spec?.sources ?? [spec?.source ?? {}];
  const index = Math.max(
    0,
    sources.findIndex(({ chart, path }) => chart ?? path),
  );
  const { path, chart, helm, kustomize, plugin } = sources[index] ?? {};
  const declared = chart || helm ? 'Helm' : kustomize ? 'Kustomize' : plugin ? 'Plugin' : undefined;
  const tool = status?.sourceType || status?.sourceTypes?.[index] || declared;
  return {
    kind: 'Application',
    name,
    namespace,
    tool,
    path,
    folders: sources.flatMap((source) => (source.chart ? [] : (source.path ?? '.'))),
    hasOverrides: overrides(kustomize),
    releaseName: helm?.releaseName,
    resources: status?.resources,
  };
}

/** Labels name a Kustomization even where the state does not have it. */
export function fromKustomization(name: string, namespace: string | undefined, found: Kustomization | undefined): App {
  const path = found?.spec?.path as string | undefined;
  return {
    kind: 'Kustomization',
    name,
    namespace,
    tool: 'Kustomize',
    path,
    folders: found && [path ?? '.'],
    hasOverrides: overrides(found?.spec),
    get resources() {
      const ids = found && inventoryOf(found);
      return ids?.map((id) => id.split('_')).map(([namespace, name, , kind]) => ({ namespace, name, kind }));
    },
  };
}

export function inventoryOf(kustomization: AnyObject): string[] | undefined {
  return (kustomization as Kustomization).status?.inventory?.entries?.map(({ id }) => id);
}

/** An app with only what tells the owners of objects. Its Helm values and variables may hold anything. */
export function ownershipFactsOf(app: KubeObject): KubeObject {
  const { apiVersion, kind, metadata, spec = {}, status } = app as Application & Kustomization;
  const marks = (options: Record<string, unknown> = {}) =>
    Object.fromEntries(OVERRIDES.filter((key) => options[key] !== undefined).map((key) => [key, true]));
  const facts = ({ path, chart, helm, kustomize, plugin }: ArgoSource) => ({
    path,
    chart,
    helm: helm && { releaseName: helm.releaseName },
    kustomize: kustomize && marks(kustomize),
    plugin: plugin && {},
  });
  const { source, sources, destination, path, releaseName } = spec;
  const { name, namespace, uid, labels } = metadata;
  const kept = {
    source: source && facts(source),
    sources: sources?.map(facts),
    destination,
    path,
    releaseName,
    ...marks(spec),
  };
  return { apiVersion, kind, metadata: { name, namespace, uid, labels }, spec: kept, status } as KubeObject;
}
