import { posix } from 'node:path';
import { unique } from '../../../core/base/collections.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { APP_KINDS } from '../../controllers/catalog.js';
import { OWN_APP_PREFIX, refTo } from '../../owners/apps.js';
import type { Repository } from '../repository/repository.js';
import { KUSTOMIZATION_NAMES, mapIn } from '../tools/kustomize/kustomization.js';
import { kustomizePart } from '../tools/kustomize/tool.js';
import { type App, lineageOf } from './app.js';
import { isSameApp, setOf } from './declaration.js';
import { declarationsIn } from './declared-objects.js';
import { filesNamedIn, originOf } from './resolve.js';

/** A file that builds on others, but belongs to no known app. A cluster without a snapshot may deploy it. */
interface Stranger {
  readonly file: string;
  readonly reads: readonly string[];
}

type AppsOf = (file: string) => readonly App[];

export function findStrangers(apps: readonly App[], repository: Repository, appsOf: AppsOf): Stranger[] {
  return [...unknownDeclarations(apps, repository, appsOf), ...unknownOverlays(repository, appsOf)];
}

function unknownDeclarations(apps: readonly App[], repository: Repository, appsOf: AppsOf): Stranger[] {
  const [site] = apps.map((app) => app.site);
  if (!site) return [];
  const declaring = [
    ...APP_KINDS.map((appKind) => ({ appKind, set: undefined })),
    ...APP_KINDS.flatMap((appKind) => (appKind.set ? [{ appKind, set: appKind.set }] : [])),
  ];
  return declaring.flatMap(({ appKind, set }) => {
    const { kind } = set ?? appKind;
    const declaredNameOf = (app: App) => (set ? setOf(app)?.metadata.name : app.ref?.name);
    // Kustomize may give the name a prefix or a suffix.
    const namesakesOf = ({ metadata: { name } }: AnyObject) =>
      apps.filter((app) => app.ref?.kind === appKind.kind && declaredNameOf(app)?.includes(name));
    const unread = (declarationsIn(repository).get(kind) ?? []).filter(
      ({ value, place }) =>
        !value.metadata.name.startsWith(OWN_APP_PREFIX) &&
        !namesakesOf(value).some((app) => lineageOf(app).some((one) => appsOf(place.file).includes(one))),
    );
    // An app that was applied by hand comes from one declaration. Any second declaration is for another cluster.
    const handMadeFrom = (value: AnyObject) =>
      namesakesOf(value).filter(
        (app) => !app.parent && !isDeclared(app) && (set || !app.ref || isSameApp(app.ref, value)),
      );
    const isDeclared = (app: App) => originOf(app, repository, repository.tree).declaration?.place !== undefined;
    const candidates = unread.map((declaration) => ({ ...declaration, made: handMadeFrom(declaration.value) }));
    return candidates
      .filter(
        ({ made }) =>
          made.length === 0 || made.length < candidates.filter((other) => other.made.includes(made[0] as App)).length,
      )
      .map(({ value, place }) => ({
        file: place.file,
        reads: (set ? set.appsOf(value) : [value]).flatMap((one) => {
          const ref = refTo(appKind, { name: one.metadata?.name, namespace: value.metadata.namespace });
          return filesNamedIn(one, { site, destination: '', ref }, repository);
        }),
      }));
  });
}

function unknownOverlays(repository: Repository, appsOf: AppsOf): Stranger[] {
  return repository.yamlFiles
    .filter(({ path, file }) => KUSTOMIZATION_NAMES.includes(posix.basename(path)) && appsOf(file).length === 0)
    .map(({ artifact, path, file }) => {
      const part = kustomizePart(artifact, repository.tree, posix.dirname(path), mapIn(repository.tree, file));
      return { file, reads: part.kustomization.kind === 'Component' ? [] : unique(part.files) };
    });
}
