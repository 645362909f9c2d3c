import { getOrCreate, groupBy, memoized, unique } from '../../../core/base/collections.js';
import { equal } from '../../../core/base/json.js';
import { touches } from '../../../core/plan/change.js';
import { textAt } from '../../../core/yaml/location.js';
import type { App } from '../apps/app.js';
import type { FilePlace } from '../apps/place.js';
import { within } from '../apps/place.js';
import type { Readers } from '../apps/readers.js';
import { filesOfLineage } from '../apps/readers.js';
import type { Request } from '../proof/wish.js';
import type { Edit, Tree } from '../repository/tree.js';
import { definitionsOf } from '../tools/directory/definition-writes.js';
import type { Editor } from './editor.js';
import type { Obstacle } from './obstacle.js';

/** Some offers that are tried together. */
export type Batch = ReadonlyMap<Request, { readonly edit?: Edit }>;

/** What the faults of a failed batch say about its offers. */
export interface Blame {
  /** The requests whose offer is at fault. */
  readonly blamed: ReadonlyMap<Request, readonly Obstacle[]>;
  /** Where any of several offers may be at fault, half of them are put off to another batch. */
  readonly putOff: ReadonlySet<Request>;
}

/**
 * Tells which offers of a batch may change what an app builds. A wrong answer costs an offer or a round, but cannot let
 * a wrong edit through, since every batch is proved as a whole.
 */
export function compileCauses(batch: Batch, { route }: Editor, tree: Tree, readers: Readers): (app: App) => Request[] {
  const byFile = groupBy([...batch], ([, { edit }]) => edit?.file);
  const order = new Map([...batch.keys()].map((request, i) => [request, i]));
  // The releases of one Kustomization share its files, but a patch or a document with one's name leaves the others alone.
  const isAboutItsApp = ({ place: { app } }: Request, { file, document }: Edit) =>
    !readers.appsOf(file).includes(app) &&
    (route === 'patch' || textAt(tree.documents(file)[document], 'metadata', 'name') === app.ref?.name);
  return memoized((app) => {
    const own = new Set(readers.filesOf(app));
    const reaches = (request: Request, edit: Edit) =>
      own.has(edit.file) || request.place.app.ref?.name === app.ref?.name || !isAboutItsApp(request, edit);
    return filesOfLineage(app, readers)
      .flatMap((file) => byFile.get(file) ?? [])
      .flatMap(([request, { edit }]) => (edit && reaches(request, edit) ? [request] : []))
      .sort((a, b) => (order.get(a) ?? 0) - (order.get(b) ?? 0));
  });
}

/** Finds the offers at fault. All apps are judged at once, so a run with many failures takes no more rounds than one with few. */
export function judge(batch: Batch, faults: readonly Obstacle[], causesOf: (app: App) => Request[], tree: Tree): Blame {
  const blamed = new Map<Request, Obstacle[]>();
  const unclear = new Set<readonly Request[]>();
  const all = [...batch.keys()];
  for (const fault of faults) {
    const reaching = fault.app ? causesOf(fault.app) : [];
    const causes = reaching.length > 0 ? reaching : all;
    const culprits = batch.size === 1 ? all : culpritsOf(fault, causes, batch, tree);
    for (const request of culprits) getOrCreate(blamed, request, () => []).push(fault);
    // A field may fail to arrive because of its own edit or another's, so its request is among the suspects.
    const isMissing = fault.request && batch.has(fault.request) && !causes.includes(fault.request);
    if (culprits.length === 0)
      unclear.add(isMissing ? all.filter((one) => one === fault.request || causes.includes(one)) : causes);
  }
  // An offer that is at fault may explain the other faults of its app too.
  const open = [...unclear].filter((causes) => !causes.some((request) => blamed.has(request)));
  return { blamed, putOff: new Set(open.flatMap((causes) => causes.slice(Math.ceil(causes.length / 2)))) };
}

function culpritsOf(fault: Obstacle, causes: readonly Request[], batch: Batch, tree: Tree): readonly Request[] {
  const { request: missed, shift, type } = fault;
  const sole = (requests: readonly Request[]) => (requests.length === 1 ? requests : []);
  if (missed && batch.has(missed)) {
    const mayUndo = (other: Request) =>
      other !== missed &&
      (equal(other.path.at(-1), missed.path.at(-1)) || isSamePlace(batch.get(other)?.edit, batch.get(missed)?.edit));
    return causes.some(mayUndo) ? [] : [missed];
  }
  if (causes.length === 1 || type !== 'shared' || !shift?.after) return sole(causes);
  const [definition] = definitionsOf(shift.after, tree);
  const others = causes.filter(({ place }) => place.app !== fault.app || place.id !== shift.id);
  return unique(
    shift.differences.flatMap((difference) => {
      const setting = others.filter(({ path }) => touches([difference], path));
      const inDefinition = setting.filter(
        (request) => definition && isSamePlace(batch.get(request)?.edit, within(definition.place, ...request.path)),
      );
      return inDefinition.length > 0 ? inDefinition : sole(setting);
    }),
  );
}

/** Whether two places are the same, or one lies inside the other. */
function isSamePlace(a: FilePlace | undefined, b: FilePlace | undefined): boolean {
  if (!a || !b || a.file !== b.file || a.document !== b.document) return false;
  return a.at.every((step, i) => i >= b.at.length || equal(step, b.at[i]));
}
