import { posix } from 'node:path';
import { getOrCreate, unique } from '../base/collections.js';
import { equal } from '../base/json.js';
import type { AnyObject } from '../kube/identity.js';
import { APP_KINDS, type AppRef, OWN_APP_PREFIX } from '../owners/apps.js';
import type { Repository } from '../repository/repository.js';
import { type App, lineageOf } from './app.js';
import { locationsOf } from './declaration.js';
import { declarationsIn } from './definitions.js';
import { isUnderEntry } from './entry.js';
import { KUSTOMIZATION_NAMES, kustomizePart, mapIn } from './kustomization.js';
import { declaredOrigin, originOf } from './resolve.js';
import { Surroundings } from './surroundings.js';

/** Who reads each file. */
export interface Readers {
  readonly apps: readonly App[];
  appsOf(file: string): readonly App[];
  filesOf(app: App): readonly string[];
  childrenOf(app: App): readonly App[];
  /** A file that builds on this one, but belongs to no app of any cluster that is known. Some other may deploy it. */
  strangerOf(file: string): string | undefined;
}

export function findReaders(apps: readonly App[], repository: Repository): Readers {
  const files = new Map(apps.map((app) => [app, filesReadBy(app, repository)]));
  const filesOf = (app: App | undefined) => (app && files.get(app)) ?? [];
  const readers = new Map<string, App[]>();
  const children = new Map<App | undefined, App[]>();
  for (const app of apps.filter((one) => !isRestated(one, apps, filesOf))) {
    for (const file of filesOf(app)) getOrCreate(readers, file, () => []).push(app);
    getOrCreate(children, app.parent, () => []).push(app);
  }
  const appsOf = (file: string) => readers.get(file) ?? [];

  const strangers = new Map<string, string>();
  for (const stranger of [...unknownDeclarations(apps, repository, appsOf), ...unknownOverlays(repository, appsOf)])
    for (const file of stranger.reads) strangers.set(file, stranger.file);
  const isVouchedFor = (file: string) => apps.some(({ entry }) => entry && isUnderEntry(file, entry, repository));
  return {
    apps,
    appsOf,
    filesOf,
    childrenOf: (app) => children.get(app) ?? [],
    strangerOf: (file) => (strangers.has(file) && !isVouchedFor(file) ? strangers.get(file) : undefined),
  };
}

/** Git may be ahead of the state, and a parent may patch what Git says, so both count. */
function filesReadBy(app: App, repository: Repository): string[] {
  const { files, declaration } = originOf(app, repository, repository.tree);
  const facts = app.ref?.facts;
  return unique([...files, ...(facts && declaration?.place ? filesNamedIn(facts, app, repository) : [])]);
}

function filesNamedIn(value: AnyObject, app: App, repository: Repository): string[] {
  return declaredOrigin({ value }, new Surroundings(app, repository, repository.tree)).parts.flatMap(
    ({ files }) => files,
  );
}

/** An entry that goes by `match` may only describe an app that the state has anyway. */
function isRestated(app: App, apps: readonly App[], filesOf: (app: App) => readonly string[]): boolean {
  const isUnmet = !app.ref && !app.entry?.owner && app.metIn === undefined;
  return (
    isUnmet &&
    apps.some(
      (other) => other.ref && other.site === app.site && filesOf(app).every((file) => filesOf(other).includes(file)),
    )
  );
}

interface Stranger {
  readonly file: string;
  readonly reads: readonly string[];
}

function unknownDeclarations(apps: readonly App[], repository: Repository, appsOf: Readers['appsOf']): Stranger[] {
  const [site] = apps.map((app) => app.site);
  return Object.entries(APP_KINDS).flatMap(([kind, fullKind]) =>
    (declarationsIn(repository).get(fullKind) ?? []).flatMap(({ value, place }) => {
      const { name, namespace } = value.metadata;
      // Kustomize may give the name a prefix or a suffix.
      const isKnown = apps.some((app) => {
        if (app.ref?.kind !== kind || !app.ref.name.includes(name)) return false;
        const declarers = appsOf(place.file);
        const isSame = () => !app.ref?.facts || equal(locationsOf(app.ref.facts), locationsOf(value));
        return lineageOf(app).some((one) => declarers.includes(one)) || (!app.parent && isSame());
      });
      if (isKnown || !site || name.startsWith(OWN_APP_PREFIX)) return [];
      const app: App = { site, destination: '', ref: { kind, name, namespace } as AppRef };
      return [{ file: place.file, reads: filesNamedIn(value, app, repository) }];
    }),
  );
}

function unknownOverlays(repository: Repository, appsOf: Readers['appsOf']): Stranger[] {
  return repository.yamlFiles
    .filter(({ path, file }) => KUSTOMIZATION_NAMES.includes(posix.basename(path)) && appsOf(file).length === 0)
    .map(({ artifact, path, file }) => {
      const part = kustomizePart(artifact, repository.tree, posix.dirname(path), mapIn(repository.tree, file));
      return { file, reads: part.kustomization.kind === 'Component' ? [] : unique(part.files) };
    });
}
