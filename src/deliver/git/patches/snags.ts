import type { Hold } from '../../../core/plan/plan.js';
import { NotEditable } from '../../../core/yaml/editor.js';
import type { App } from '../apps/app.js';
import { filesOfLineage } from '../apps/readers.js';
import { affectedBy } from '../proof/affected.js';
import type { Edit, Tree } from '../repository/tree.js';
import type { Workshop } from '../workshop.js';
import type { Patched } from './patched.js';
import { patchedIn } from './patched.js';

/** Why our patches cannot be worked out afresh: those in one `file`, or all that one `app` reads. A `Fault` is one. */
export interface Snag {
  readonly app?: App;
  readonly file?: string;
  readonly hold: Pick<Hold, 'message'>;
}

type EditsOf = (file: string) => Edit[];

/** The repository with some of our patches taken out. */
export interface Stripped {
  /** The files that they were taken out of. */
  readonly vacated: readonly string[];
  readonly unpatched: Tree;
  /** What those patches do to each app that they reach. Undefined where they break the build. */
  readonly patched: ReadonlyMap<App, Patched | undefined>;
}

/**
 * Takes patches out of some files with the given edits, and makes an attempt on what is left. A file that causes a snag
 * is frozen, with the reason, and the rest is tried again. `first` is the result of `strip` on all files, if that is known.
 */
export async function aroundSnags<T>(
  files: readonly string[],
  editsOf: EditsOf,
  workshop: Workshop,
  attempt: (stripped: Stripped) => Promise<T | Snag[]>,
  first?: Stripped | Snag[],
): Promise<{ result: T; frozen: ReadonlyMap<string, string> }> {
  const frozen = new Map<string, string>();
  for (;;) {
    const rest = files.filter((file) => !frozen.has(file));
    const stripped = (frozen.size === 0 && first) || (await strip(rest, editsOf, workshop));
    const result = Array.isArray(stripped) ? stripped : await attempt(stripped);
    if (!Array.isArray(result)) return { result, frozen };
    // An attempt on no files meets no snag, and each snag freezes one file at least, so this ends.
    for (const { app, file, hold } of result) {
      const read = file ? [file] : filesOfLineage(app, workshop.readers);
      const causes = rest.filter((one) => read.includes(one));
      for (const one of causes.length > 0 ? causes : rest) frozen.set(one, frozen.get(one) ?? hold.message);
    }
  }
}

/** Makes the edits, and builds the apps that they reach. */
export async function strip(
  files: readonly string[],
  editsOf: EditsOf,
  workshop: Workshop,
): Promise<Stripped | Snag[]> {
  const { renderer } = workshop;
  const disk = renderer.repository.tree;
  let unpatched = disk;
  for (const file of files) {
    try {
      unpatched = unpatched.with(editsOf(file));
    } catch (error) {
      if (!(error instanceof NotEditable)) throw error;
      return [{ file, hold: { message: `It cannot be edited: ${error.message}.` } }];
    }
  }

  const apps = await affectedBy(disk, unpatched, workshop);
  const builds = await Promise.all(apps.map(async (app) => ({ app, build: await renderer.build(app, unpatched) })));
  const unbuilt = builds.flatMap(({ app, build }) => build.failures.map(({ hold }) => ({ app, hold })));
  if (unbuilt.length > 0) return unbuilt;

  const patched = await Promise.all(apps.map(async (app) => [app, await patchedIn(app, unpatched, workshop)] as const));
  return { vacated: files, unpatched, patched: new Map(patched) };
}
