import { groupBy, indexBy, lazy, memoized, unique } from '../../../core/base/collections.js';
import type { Repository } from '../repository/repository.js';
import type { App } from './app.js';
import { lineageOf } from './app.js';
import { isUnderEntry } from './entry.js';
import { filesNamedIn, originOf } from './resolve.js';
import { strangersByFile } from './strangers.js';

/** Which apps read each file of the repository. */
export interface Readers {
  readonly apps: readonly App[];
  appsOf(file: string): readonly App[];
  filesOf(app: App): readonly string[];
  childrenOf(app: App): readonly App[];
  /** The files that build on this file, but belong to no known app. A cluster without a snapshot may deploy them. */
  strangersOf(file: string): readonly string[];
}

export function findReaders(apps: readonly App[], repository: Repository): Readers {
  // Each answer is worked out when it is first asked for, so a run with nothing to edit looks up no app.
  const filesOf = memoized((app: App) => filesReadBy(app, repository));
  const reading = lazy(() => apps.filter((one) => !isRestated(one, apps, filesOf)));
  const readers = lazy(() => indexBy(reading(), filesOf));
  const children = lazy(() => groupBy(reading(), ({ parent }) => parent));
  const appsOf = (file: string) => readers().get(file) ?? [];
  const strangers = lazy(() => strangersByFile(apps, repository, appsOf));
  const strangersOf = (file: string) => (strangers().get(file) ?? []).map((stranger) => stranger.file);
  const isVouchedFor = (file: string) => apps.some(({ entry }) => entry && isUnderEntry(file, entry, repository));
  return {
    apps,
    appsOf,
    filesOf,
    childrenOf: (app) => children().get(app) ?? [],
    strangersOf: (file) => (strangersOf(file).length > 0 && !isVouchedFor(file) ? strangersOf(file) : []),
  };
}

/** The files that an app reads, and those of the apps that declare it. */
export function filesOfLineage(app: App | undefined, readers: Readers): string[] {
  return unique(lineageOf(app).flatMap(readers.filesOf));
}

/**
 * The files that the app's declaration in Git names, and those that the one in the state names. The two may differ: Git
 * may be ahead, and a parent may patch what Git says.
 */
function filesReadBy(app: App, repository: Repository): string[] {
  const { files, declaration } = originOf(app, repository, repository.tree);
  const facts = app.ref?.facts;
  return unique([...files, ...(facts && declaration?.place ? filesNamedIn(facts, app, repository) : [])]);
}

/** Whether an entry of `sources` that no object has matched only repeats the files of an app that the state has. */
function isRestated(app: App, apps: readonly App[], filesOf: (app: App) => readonly string[]): boolean {
  const isUnmet = !app.ref && !app.entry?.owner && app.metIn === undefined;
  return (
    isUnmet &&
    apps.some(
      (other) => other.ref && other.site === app.site && filesOf(app).every((file) => filesOf(other).includes(file)),
    )
  );
}
