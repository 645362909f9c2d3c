import type { JsonObject } from '../../core/base/json.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { listAt, mapAt, textAt } from '../../core/yaml/location.js';

export const APPLICATION = 'Application.argoproj.io';
export const APPLICATION_SET = 'ApplicationSet.argoproj.io';
export const KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io';
export const HELM_RELEASE = 'HelmRelease.helm.toolkit.fluxcd.io';
export const ARTIFACT_GENERATOR = 'ArtifactGenerator.source.extensions.fluxcd.io';
export const fluxSourceKind = (kind: string) => `${kind}.source.toolkit.fluxcd.io`;

export const APP_KINDS = { Application: APPLICATION, Kustomization: KUSTOMIZATION, HelmRelease: HELM_RELEASE };

/** What the names of trueup's own Applications and Kustomizations start with. */
export const OWN_APP_PREFIX = 'trueup.';

/** Someone else's Application, Kustomization or HelmRelease. An object's labels name it even if the state lacks it. */
export interface AppRef {
  readonly kind: keyof typeof APP_KINDS;
  readonly name: string;
  readonly namespace?: string;
  /** What the state says of it. */
  readonly facts?: AnyObject;
}

export function describeApp({ kind, name }: AppRef): string {
  return `${kind === 'Application' ? 'Argo CD' : 'Flux'} ${kind} ${name}`;
}

/** Whether `name` or `namespace/name`, as the settings write it, means this app. */
export function isNamed({ name, namespace }: AppRef, written: string): boolean {
  return written === name || written === `${namespace}/${name}`;
}

/** An Application's sources, each with its place in the Application. */
export function argoSourcesOf(application: unknown): { source: JsonObject; at: (string | number)[] }[] {
  const several = listAt(application, 'spec', 'sources').map((_, i) => ['spec', 'sources', i]);
  return (several.length > 0 ? several : [['spec', 'source']]).map((at) => ({ source: mapAt(application, ...at), at }));
}

/** The folders that it builds, from the top of their repositories, if the state has the app. */
export function foldersOf({ kind, facts }: AppRef): string[] | undefined {
  if (!facts) return undefined;
  const sources = kind === 'Application' ? argoSourcesOf(facts).map(({ source }) => source) : [mapAt(facts, 'spec')];
  return sources.flatMap((source) =>
    source.chart || (source.ref && !source.path) ? [] : (textAt(source, 'path') ?? '.'),
  );
}

export const IMAGE_UPDATER_LIST = 'argocd-image-updater.argoproj.io/image-list';
