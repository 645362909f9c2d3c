import { unique } from '../../../core/base/collections.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import type { Hold } from '../../../core/plan/plan.js';
import { settingsHint } from '../../../policy/settings/hint.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { AppRef } from '../../owners/apps.js';
import type { Repository } from '../repository/repository.js';
import type { Tree } from '../repository/tree.js';
import { type App, nameOfApp } from './app.js';
import { declarationOf, isEntryOfParent } from './declaration.js';
import { declaredIn } from './declared-objects.js';
import { definitionsIn } from './definitions.js';
import { entryOrigin, isUnderEntry } from './entry.js';
import type { Origin } from './origin.js';
import type { Declaration } from './place.js';
import { type ParentBuild, Surroundings } from './surroundings.js';

export interface FoundOrigin extends Origin, Pick<Surroundings, 'optionalFiles' | 'seen' | 'namesCommit'> {
  readonly declaration?: Declaration;
  /** Every file on disk that the app reads, leaving out those of its parent. */
  readonly files: readonly string[];
}

/** What builds have shown of an app's declaration. */
interface Builds {
  readonly parentBuild?: ParentBuild;
  /** From its own build, if it deploys itself, as Flux's first Kustomization does. */
  readonly own?: Declaration;
}

/** Finds how an app is built. It runs no program: without its parent's build, it goes by the state and the files alone. */
export function originOf(app: App, repository: Repository, tree: Tree, { parentBuild, own }: Builds = {}): FoundOrigin {
  const around = surroundingsOf(app, repository, tree, parentBuild);
  const declaration = app.ref && (own ?? declarationOf(app.ref, around));
  around.unread.push(...(declaration?.unread ?? []));
  const declared = app.ref && declaration && declaredOrigin(app.ref, declaration, around);
  const { entry } = app;
  if (!entry || (declared && !isOverridden(declared, declaration, around)))
    return found(declared ?? missing(unknown(app)), around, declaration);
  const afresh = surroundingsOf(app, repository, tree);
  return found(
    isEntryOfParent(app) ? missing(parentBuild?.failures[0]?.hold ?? unknown(app)) : entryOrigin(entry, afresh),
    afresh,
  );
}

/** The files that an app would read if it were declared like this. */
export function filesNamedIn(value: AnyObject, app: App, repository: Repository): string[] {
  const around = surroundingsOf(app, repository, repository.tree);
  const { parts } = appKindOf({ kind: kindOf(value) }).originOf({ value }, around);
  return parts.flatMap(({ files }) => files);
}

function surroundingsOf(app: App, repository: Repository, tree: Tree, parentBuild?: ParentBuild): Surroundings {
  return new Surroundings(app, repository, tree, (kind, name) => declaredIn(repository, kind, name), parentBuild);
}

function declaredOrigin(ref: AppRef, declaration: Declaration, around: Surroundings): Origin {
  const kind = appKindOf(ref);
  const origin = kind.originOf(declaration, around);
  if (!kind.isDeclarationOnly || !declaration.obstacle) return origin;
  const files = origin.parts.flatMap((part) => part.files);
  return missing(declaration.obstacle, files);
}

function found(
  origin: Origin,
  { files, optionalFiles, seen, namesCommit }: Surroundings,
  declaration?: Declaration,
): FoundOrigin {
  return {
    ...origin,
    unread: unique(origin.unread),
    declaration,
    optionalFiles,
    seen,
    namesCommit,
    files: unique([...files, ...origin.parts.flatMap((part) => part.files)]),
  };
}

/** An entry under `sources` wins where it names a place that the app, as far as is known, does not read. */
function isOverridden({ parts }: Origin, declaration: Declaration, { app, repository, tree }: Surroundings): boolean {
  const { entry, ref } = app;
  if (!entry) return false;
  if (ref && appKindOf(ref).isDeclarationOnly) return Boolean(entry.values) && !declaration.place;
  const named = repository.artifactOf(repository.top).fileAt(repository.fromTop(entry.path));
  const namesDeclaration =
    named && definitionsIn(named, tree).some(({ value }) => value.kind === ref?.kind.split('.')[0]);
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
