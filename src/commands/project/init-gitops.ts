import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy } from '../../core/base/collections.js';
import { decodeText } from '../../core/base/text.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { readKubernetesYaml } from '../../core/kube/read-yaml.js';
import { textAt } from '../../core/yaml/location.js';
import { APPLICATION, argoSourcesOf } from '../../deliver/controllers/argocd/spec.js';
import { fluxSourceKind, KUSTOMIZATION } from '../../deliver/controllers/flux/kinds.js';
import { objectsIn } from '../../deliver/git/apps/definitions.js';
import { canonicalUrl } from '../../deliver/git/repository/checkout.js';
import { askGit, remoteUrlOf, withoutLogin } from '../../deliver/git/repository/git.js';
import type { GitOps, Settings } from '../../policy/settings/settings.js';

type Controller = GitOps['controller'];
type Written = NonNullable<Settings['gitops']>;

/** What the files and the remote of a repository show of `gitops`, and what they leave for a person to check. */
export function gitOpsShownBy(top: string, wanted?: Controller): { gitops: Written; steps: string[] } {
  const files = {
    // Argo Rollouts and Workflows share the group of Argo CD.
    argocd: filesWith(top, '^apiVersion: *.?argoproj[.]io/', '^kind: *.?(Application|AppProject)'),
    flux: filesWith(top, '^apiVersion: *.?(kustomize|helm|source)[.]toolkit[.]fluxcd[.]io/'),
  };
  const controller = wanted ?? (files.flux.length > files.argocd.length ? 'flux' : 'argocd');
  const objects = files[controller].flatMap((file) => objectsOf(join(top, file)));
  const [origin, hasPath] = [remoteUrlOf(top), (path?: string) => Boolean(path && existsSync(join(top, path)))];
  const isHere = (url: string | undefined, path?: string) =>
    url && origin ? canonicalUrl(url) === canonicalUrl(origin) : hasPath(path);
  const candidates = (controller === 'flux' ? fluxSettingsIn : argoSettingsIn)(objects, isHere);
  const [best] = [...groupBy(candidates, (one) => JSON.stringify(one)).values()].sort((a, b) => b.length - a.length);
  const found: Written = best?.[0] ?? (controller === 'flux' ? { sourceRef: 'flux-system' } : { repoURL: origin });

  // Without a kustomization, Flux takes every YAML file under an app's path for a manifest.
  const overAll = ofKind(objects, KUSTOMIZATION).find(
    (app) =>
      /^[./]+$/.test(textAt(app, 'spec', 'path') ?? '') &&
      textAt(app, 'spec', 'sourceRef', 'name') === found.sourceRef &&
      !hasPath('kustomization.yaml'),
  );
  const steps = [
    overAll !== undefined &&
      `Before you merge, give the Kustomization ${overAll.metadata.name} a kustomization.yaml that lists your own folders. Its path is the whole repository, so it would apply trueup's files too.`,
    !wanted &&
      files.argocd.length > 0 &&
      files.flux.length > 0 &&
      `Check gitops.controller in trueup.yaml: it is ${controller}, but the repository has objects of both Argo CD and Flux.`,
    controller === 'flux' &&
      !best &&
      'Check gitops.sourceRef in trueup.yaml: it has to name the source from which Flux gets this repository.',
    controller === 'argocd' &&
      !found.repoURL &&
      'Set gitops.repoURL in trueup.yaml to the address under which Argo CD knows this repository.',
  ];
  return { gitops: { controller, ...found }, steps: steps.filter((step) => step !== false) };
}

/** Whether an app reads this repository: by its address or, where either is unknown, by a folder that it names. */
type IsHere = (url: string | undefined, path?: string) => boolean;

/** Argo CD finds a repository's credentials by its address, so the spelling of the other Applications counts. */
function argoSettingsIn(objects: readonly AnyObject[], isHere: IsHere): Written[] {
  return ofKind(objects, APPLICATION).flatMap((application) =>
    argoSourcesOf(application).flatMap(({ source }) => {
      const repoURL = withoutLogin(textAt(source, 'repoURL') ?? '');
      const namespace = unless('argocd', application.metadata.namespace);
      return repoURL && isHere(repoURL, textAt(source, 'path')) ? [{ repoURL, namespace }] : [];
    }),
  );
}

function fluxSettingsIn(objects: readonly AnyObject[], isHere: IsHere): Written[] {
  const repositories = ofKind(objects, fluxSourceKind('GitRepository'));
  const uses = [
    ...repositories.map(({ kind, metadata }) => ({ kind, ...metadata, path: undefined })),
    ...ofKind(objects, KUSTOMIZATION).map((app) => ({
      kind: textAt(app, 'spec', 'sourceRef', 'kind'),
      name: textAt(app, 'spec', 'sourceRef', 'name'),
      namespace: textAt(app, 'spec', 'sourceRef', 'namespace') ?? app.metadata.namespace,
      path: textAt(app, 'spec', 'path'),
    })),
  ];
  return uses.flatMap(({ kind, name, namespace, path }): Written[] => {
    const source = repositories.find((one) => one.kind === kind && one.metadata.name === name);
    if (!kind || !name || !isHere(textAt(source, 'spec', 'url'), path)) return [];
    const sourceRef = kind === 'GitRepository' ? name : ({ kind, name } as Written['sourceRef']);
    const revision = unless('main', unless('master', textAt(source, 'spec', 'ref', 'branch')));
    return [{ sourceRef, namespace: unless('flux-system', namespace), revision }];
  });
}

function unless(usual: string, value: string | undefined): string | undefined {
  return value === usual ? undefined : value;
}

function ofKind(objects: readonly AnyObject[], kind: string): AnyObject[] {
  return objects.filter((object) => kindOf(object) === kind);
}

function filesWith(top: string, ...patterns: string[]): string[] {
  return askGit(
    top,
    ...[
      '-c',
      'core.quotePath=false',
      'grep',
      '--untracked',
      '--files-with-matches',
      '--extended-regexp',
      '--all-match',
    ],
    ...patterns.flatMap((pattern) => ['-e', pattern]),
    ...['--', '*.yaml', '*.yml', ':!node_modules'],
  );
}

/** None for a file that is no YAML, such as a chart's template. */
function objectsOf(file: string): AnyObject[] {
  try {
    const documents = readKubernetesYaml(decodeText(readFileSync(file)), { mayRepeatKeys: true });
    return documents.flatMap((document) => objectsIn(document)).map(({ value }) => value);
  } catch {
    return [];
  }
}
