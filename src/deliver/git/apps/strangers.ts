import { groupBy, indexBy, memoized } from '../../../core/base/collections.js';
import { equal } from '../../../core/base/json.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import type { AppKind } from '../../controllers/app-kind.js';
import { APP_KINDS } from '../../controllers/catalog.js';
import { OWN_APP_PREFIX, refTo } from '../../owners/apps.js';
import type { Site } from '../../owners/site.js';
import type { Repository } from '../repository/repository.js';
import { markersIn } from '../tools/catalog.js';
import { type App, lineageOf } from './app.js';
import { isSameApp, setOf } from './declaration.js';
import { declaredIn, fragmentsIn } from './declared-objects.js';
import type { Definition } from './definitions.js';
import { filesNamedIn, originOf } from './resolve.js';

/** A file that builds on others, but belongs to no known app. A cluster without a snapshot may deploy it. */
export interface Stranger {
  readonly file: string;
  readonly reads: readonly string[];
}

type AppsOf = (file: string) => readonly App[];

/** For each file, the strangers that build on it. */
export function strangersByFile(apps: readonly App[], repository: Repository, appsOf: AppsOf): Map<string, Stranger[]> {
  const site = apps[0]?.site;
  if (!site) return new Map();
  const chartFilesOf = compileChartFiles(site, repository);
  const all = [...unknownDeclarations(site, apps, repository, appsOf), ...unknownOverlays(repository, appsOf)];
  return indexBy(all, ({ reads }) => new Set([...reads, ...reads.flatMap(chartFilesOf)]));
}

/** Whoever deploys a file with a HelmRelease also reads that release's chart. */
function compileChartFiles(site: Site, repository: Repository): (file: string) => string[] {
  const releases = APP_KINDS.filter(({ isDeclarationOnly }) => isDeclarationOnly).flatMap((appKind) =>
    declarationsOf(appKind.kind, appKind, repository).map((declaration) => ({ appKind, ...declaration })),
  );
  const byFile = groupBy(releases, ({ place }) => place.file);
  return memoized((file) =>
    (byFile.get(file) ?? []).flatMap(({ appKind, value }) =>
      filesNamedIn(value, { site, destination: '', ref: refTo(appKind, value.metadata) }, repository),
    ),
  );
}

/**
 * The declarations that say what an app reads. Without a path, Flux builds the whole repository. But a patch that has
 * none only leaves the path as it is, and a base that has none may get it from a patch.
 */
function declarationsOf(kind: string, appKind: AppKind, repository: Repository): Definition[] {
  const [whole, fragments] = [declaredIn(repository, kind), fragmentsIn(repository, kind)];
  if (kind !== appKind.kind) return [...whole, ...fragments];
  const isLocated = ({ value }: Definition) =>
    !equal(appKind.locationsOf(value), appKind.locationsOf({ ...value, spec: {} } as AnyObject));
  const located = fragments.filter(isLocated);
  const completed = new Set(located.map(({ value }) => value.metadata.name));
  return [...whole.filter((one) => isLocated(one) || !completed.has(one.value.metadata.name)), ...located];
}

function unknownDeclarations(site: Site, apps: readonly App[], repository: Repository, appsOf: AppsOf): Stranger[] {
  const declaring = [
    ...APP_KINDS.map((appKind) => ({ appKind, set: undefined })),
    ...APP_KINDS.flatMap((appKind) => (appKind.set ? [{ appKind, set: appKind.set }] : [])),
  ];
  return declaring.flatMap(({ appKind, set }) => {
    const { kind } = set ?? appKind;
    const declaredNameOf = (app: App) => (set ? setOf(app)?.metadata.name : app.ref?.name);
    // Kustomize may give the name a prefix or a suffix.
    const named = memoized((name: string) =>
      apps.filter((app) => app.ref?.kind === appKind.kind && declaredNameOf(app)?.includes(name)),
    );
    const unread = declarationsOf(kind, appKind, repository).filter(
      ({ value, place, copies = [] }) =>
        !value.metadata.name.startsWith(OWN_APP_PREFIX) &&
        !named(value.metadata.name).some((app) =>
          lineageOf(app).some((one) => [place.file, ...copies].some((file) => appsOf(file).includes(one))),
        ),
    );
    // An app that was applied by hand comes from one declaration. Any second declaration is for another cluster.
    const handMadeFrom = (value: AnyObject) =>
      named(value.metadata.name).filter(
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
  return markersIn(repository)
    .filter(({ marker }) => appsOf(marker.file).length === 0)
    .map(({ tool, marker }) => ({ file: marker.file, reads: tool.basesOf?.(marker, repository.tree) ?? [] }));
}
