import { equal } from '../../../core/base/json.js';
import type { App } from '../apps/app.js';
import type { Readers } from '../apps/readers.js';
import type { Renderer } from '../build/renderer.js';
import type { Tree } from '../repository/tree.js';

/** What it takes to tell the effect of an edit: which apps read a file, and what they build. */
export interface Builder {
  readonly renderer: Renderer;
  readonly readers: Readers;
}

/**
 * The apps whose build may differ between two trees, because a file of theirs differs or the object that declares them
 * does.
 */
export async function affectedBy(from: Tree, to: Tree, { readers, renderer }: Builder, also: App[] = []) {
  const files = new Set(to.differingFrom(from));
  const [visited, affected] = [new Set<App>(), new Set<App>()];
  const visit = async (app: App): Promise<void> => {
    if (visited.has(app)) return;
    visited.add(app);
    const [before, after] = await Promise.all([renderer.originOf(app, from), renderer.originOf(app, to)]);
    const readsChange = [...before.parts, ...after.parts].some((part) => part.files.some((file) => files.has(file)));
    if (!readsChange && equal(before.seen, after.seen)) return;
    affected.add(app);
    await Promise.all(readers.childrenOf(app).map(visit));
  };
  await Promise.all([...[...files].flatMap((file) => readers.appsOf(file)), ...also].map(visit));
  // The order must not depend on which build finished first.
  const all = new Set([...also, ...affected]);
  return readers.apps.filter((app) => all.has(app));
}
