import { unique } from '../../../core/base/collections.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import type { Hold } from '../../../core/plan/plan.js';
import { valueAt } from '../../../core/yaml/location.js';
import { settingsHint } from '../../../policy/settings/hint.js';
import { argoOrigin } from '../../controllers/argocd/origin.js';
import { helmReleaseOrigin } from '../../controllers/flux/helm-release-origin.js';
import { fluxKustomizationOrigin } from '../../controllers/flux/kustomization-origin.js';
import type { Repository } from '../repository/repository.js';
import type { Tree } from '../repository/tree.js';
import { type App, nameOfApp } from './app.js';
import { declarationOf } from './declaration.js';
import { definitionsIn } from './definitions.js';
import { entryOrigin, isUnderEntry } from './entry.js';
import type { Origin } from './origin.js';
import type { Declaration } from './place.js';
import { type ParentBuild, Surroundings } from './surroundings.js';

export interface FoundOrigin extends Origin {
  readonly declaration?: Declaration;
  /** Every file on disk that the app reads, leaving out those of its parent. */
  readonly files: readonly string[];
  /** The objects in Git that say how it is built. */
  readonly seen: readonly AnyObject[];
}

const ORIGINS = { Application: argoOrigin, Kustomization: fluxKustomizationOrigin, HelmRelease: helmReleaseOrigin };

/** Without the parent's build, it goes by the state and the files alone, and runs no program. */
export function originOf(app: App, repository: Repository, tree: Tree, parentBuild?: ParentBuild): FoundOrigin {
  const around = new Surroundings(app, repository, tree, parentBuild);
  const declaration = app.ref && declarationOf(app.ref, around);
  around.unread.push(...(declaration?.unread ?? []));
  const declared = app.ref && declaration && declaredOrigin(declaration, around);
  const { entry } = app;
  if (!entry || (declared && !isOverridden(declared, declaration, around)))
    return found(declared ?? missing(unknown(app)), around, declaration);
  const afresh = new Surroundings(app, repository, tree);
  return found(
    app.ref?.kind === 'HelmRelease' && !entry.values
      ? missing(parentBuild?.failures[0]?.hold ?? unknown(app))
      : entryOrigin(entry, afresh),
    afresh,
  );
}

/** The files that an app would read if it were declared like this. */
export function filesNamedIn(value: AnyObject, app: App, repository: Repository): string[] {
  const { parts } = declaredOrigin({ value }, new Surroundings(app, repository, repository.tree));
  return parts.flatMap(({ files }) => files);
}

function declaredOrigin(declaration: Declaration, around: Surroundings): Origin {
  const { value, obstacle } = declaration;
  const origin = ORIGINS[value.kind as keyof typeof ORIGINS](declaration, around);
  // A release has nothing to edit but its declaration.
  return value.kind === 'HelmRelease' && obstacle
    ? missing(
        obstacle,
        origin.parts.flatMap(({ files }) => files),
      )
    : origin;
}

function found(origin: Origin, { files, seen }: Surroundings, declaration?: Declaration): FoundOrigin {
  return {
    ...origin,
    unread: unique(origin.unread),
    declaration,
    seen,
    files: unique([...files, ...origin.parts.flatMap((part) => part.files)]),
  };
}

/** An entry under `sources` wins where it names a place that the app, as far as is known, does not read. */
function isOverridden(
  { parts }: Origin,
  declaration: Declaration,
  { app: { entry, ref }, repository, tree }: Surroundings,
): boolean {
  if (!entry) return false;
  if (ref?.kind === 'HelmRelease') return Boolean(entry.values) && !declaration.place;
  const named = repository.artifactOf(repository.top).fileAt(repository.fromTop(entry.path));
  const namesDeclaration =
    named && definitionsIn(named, tree).some(({ value }) => valueAt(value, ['kind']) === ref?.kind);
  const isPinned = parts.some((part) => 'hold' in part && part.hold.reason === 'other-app');
  return (
    !namesDeclaration &&
    !isPinned &&
    !parts.some(({ files }) => files.some((file) => isUnderEntry(file, entry, repository)))
  );
}

function missing(hold: Hold, files: readonly string[] = []): Origin {
  return { parts: [{ files, hold }], unread: [] };
}

function unknown(app: App): Hold {
  const hint = settingsHint('sources', { owner: app.ref?.name, path: 'PATH' });
  return {
    reason: 'not-rendered',
    message: `It is deployed by ${nameOfApp(app)}, which neither the state nor this repository has. Take a snapshot of the cluster where that runs, or say in trueup.yaml where its files are:\n${hint}`,
  };
}
