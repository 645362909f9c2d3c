import type { Store } from '../../cluster/store/store.js';
import { listOf } from '../../core/base/words.js';
import { textAt } from '../../core/yaml/location.js';
import type { GitOps } from '../../policy/settings/settings.js';
import { APPLICATION } from '../controllers/argocd/spec.js';
import { fluxSourceKind, KUSTOMIZATION } from '../controllers/flux/kinds.js';

/** Something that the corrections wait for, and that the controller cannot install. */
export interface SetupFailure {
  readonly part: 'guard' | 'account';
  readonly effect: string;
  /** In the controller's words. */
  readonly cause: string;
  readonly remedy: string;
}

export function guardFailure(cause: string): SetupFailure {
  const remedy =
    'It needs Kubernetes 1.30, and a controller that may create admission policies. To do without it, set gitops.guard: false.';
  return { part: 'guard', effect: 'only volumes are synced', cause, remedy };
}

function accountFailure(cause: string): SetupFailure {
  const remedy =
    'Let gitops.serviceAccountName create that role and its binding, or name an account of your own that cannot delete in gitops.applyAs.';
  return { part: 'account', effect: 'the corrections that it applies are not synced', cause, remedy };
}

/** As far as the state shows the apps that install them. */
export function setupFailuresIn(facts: Store, { guard, applyAs }: GitOps): SetupFailure[] {
  const apps = [APPLICATION, KUSTOMIZATION].flatMap((kind) => facts.list(kind));
  const causeIn = (ending: string) =>
    apps
      .filter(({ metadata }) => metadata.name.endsWith(ending))
      .flatMap((app) => textAt(app, 'status', 'failure') ?? [])
      .slice(0, 1);
  return [
    ...(guard ? causeIn('.guard').map(guardFailure) : []),
    ...(applyAs ? [] : causeIn('-account').map(accountFailure)),
  ];
}

/** For a cluster whose Flux has sources of that kind, but not the one that our Kustomizations name. */
export function missingSourceIn(facts: Store, gitops: GitOps): string | undefined {
  const { kind, name, namespace = gitops.namespace } = gitops.sourceRef;
  const isItsOwnFlux = gitops.controller === 'flux' && !gitops.kubeConfig;
  const sources = isItsOwnFlux ? facts.list(fluxSourceKind(kind)) : [];
  const names = sources.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  if (names.length === 0 || names.includes(`${namespace}/${name}`)) return undefined;
  return `The cluster has no ${kind} ${namespace}/${name}, so Flux would sync none of the output. Set gitops.sourceRef to the source that has this repository, from among ${listOf(names.slice(0, 5))}.`;
}
