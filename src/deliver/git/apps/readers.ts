import { getOrCreate, unique } from '../../../core/base/collections.js';
import type { Repository } from '../repository/repository.js';
import type { App } from './app.js';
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
  const files = new Map(apps.map((app) => [app, filesReadBy(app, repository)]));
  const filesOf = (app: App | undefined) => (app && files.get(app)) ?? [];
  const readers = new Map<string, App[]>();
  const children = new Map<App | undefined, App[]>();
  for (const app of apps.filter((one) => !isRestated(one, apps, filesOf))) {
    for (const file of filesOf(app)) getOrCreate(readers, file, () => []).push(app);
    getOrCreate(children, app.parent, () => []).push(app);
  }
  const appsOf = (file: string) => readers.get(file) ?? [];

  // Finding them reads the whole repository, which a run that edits nothing can do without.
  let strangers: Map<string, string[]> | undefined;
  const strangersOf = (file: string) => {
    strangers ??= strangersByFile(apps, repository, appsOf);
    return strangers.get(file) ?? [];
  };
  const isVouchedFor = (file: string) => apps.some(({ entry }) => entry && isUnderEntry(file, entry, repository));
  return {
    apps,
    appsOf,
    filesOf,
    childrenOf: (app) => children.get(app) ?? [],
    strangersOf: (file) => (strangersOf(file).length > 0 && !isVouchedFor(file) ? strangersOf(file) : []),
  };
}

/** By the app's declaration in Git and by the one in the state: Git may be ahead, and a parent may patch what Git says. */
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
