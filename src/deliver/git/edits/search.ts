import { getOrCreate, groupBy } from '../../../core/base/collections.js';
import { equal } from '../../../core/base/json.js';
import { touches } from '../../../core/plan/change.js';
import { type Hold, isHold } from '../../../core/plan/plan.js';
import { NotEditable } from '../../../core/yaml/editor.js';
import { Automated } from '../../../core/yaml/rewrite.js';
import type { App } from '../apps/app.js';
import { UNREAD } from '../apps/place.js';
import { type Fault, noWayTo, type Prover, prove } from '../proof/proof.js';
import type { Request } from '../proof/wish.js';
import type { Edit, Tree } from '../repository/tree.js';
import { definitionsOf } from '../tools/directory/definition-writes.js';
import type { Workbench } from '../tools/tool.js';
import type { Editor, Offer } from './editor.js';
import { patchEditor } from './patch.js';
import { sourceEditor } from './source.js';

export interface Grant {
  readonly editor: Editor;
  /** Undefined if the edit for another request gives this one too. */
  readonly edit?: Edit;
}

export interface Found {
  readonly tree: Tree;
  /** The same without our patches. */
  readonly unpatched: Tree;
  readonly grants: ReadonlyMap<Request, Grant>;
  readonly refusals: ReadonlyMap<Request, Hold>;
}

type Obstacle = Omit<Fault, 'type'> & { readonly type: Fault['type'] | 'automated' | 'not-editable' };

/** Patches come last, and so are worked out on top of all other edits, as the next run will find them. */
const EDITORS = [sourceEditor, patchEditor];
/** What tells a person most comes first. A patch must not get around the first two. */
const TELLING: Obstacle['type'][] = [
  'automated',
  'refused',
  'shared',
  'not-editable',
  'side-effect',
  'unbuilt',
  'miss',
];

/** Finds for each request the first edit that is proved. */
export async function findEdits(
  requests: readonly Request[],
  start: Tree,
  prover: Prover,
  isVacated: (file: string) => boolean,
): Promise<Found> {
  const { renderer } = prover;
  const bench = workbenchFor(start, prover);
  const grants = new Map<Request, Grant>();
  const granted = new Map<App, Request[]>();
  const obstacles = new Map<Request, Obstacle[]>(requests.map((request) => [request, []]));
  const hasMet = (request: Request, type: Obstacle['type']) =>
    obstacles.get(request)?.some((obstacle) => obstacle.type === type);
  let [tree, unpatched] = [start, start];

  /** How many of a request's offers on the present editor have failed. */
  const spent = new Map<Request, number>();

  async function* editsFor(request: Request, editor: Editor): AsyncGenerator<Exclude<Offer, Hold>> {
    let count = 0;
    for await (const offer of editor.offers(request, { ...bench, tree })) {
      if (isHold(offer)) obstacles.get(request)?.push({ type: 'not-editable', hold: offer });
      else if (count++ >= (spent.get(request) ?? 0)) yield offer;
    }
  }

  async function attempt(offers: ReadonlyMap<Request, { edit?: Edit }>, editor: Editor): Promise<Obstacle[]> {
    const edits = [...offers.values()].flatMap(({ edit }) => edit ?? []);
    let trial: Tree;
    try {
      trial = tree.with(edits);
      if (
        trial
          .differingFrom(tree)
          .some((file) => trial.read(file)?.includes(UNREAD) && !tree.read(file)?.includes(UNREAD))
      )
        throw new NotEditable('it would have to repeat a value that trueup cannot read');
    } catch (error) {
      if (!(error instanceof NotEditable)) throw error;
      return [obstacleOf(error, renderer.repository.nameOf(edits[0]?.file ?? ''))];
    }
    const faults = await prove(
      { from: tree, to: trial, requests: [...offers.keys()], granted: (app) => granted.get(app) ?? [], isVacated },
      prover,
    );
    if (faults.length > 0) return faults;
    tree = trial;
    for (const [request, { edit }] of offers) {
      grants.set(request, { editor, edit });
      getOrCreate(granted, request.place.app, () => []).push(request);
    }
    return [];
  }

  // The first offer is nearly always right, so all are tried at once, and halved only if that fails.
  async function solve(batch: readonly Request[], editor: Editor): Promise<void> {
    const [only, second] = batch;
    if (only && !second) {
      for await (const offer of editsFor(only, editor)) {
        obstacles.get(only)?.push(...(await attempt(new Map([[only, offer]]), editor)));
        if (grants.has(only) || hasMet(only, 'automated')) return;
      }
      return;
    }
    const firsts = await Promise.all(
      batch.map(async (request) => [request, (await editsFor(request, editor).next()).value] as const),
    );
    const offers = new Map(firsts.filter(([, offer]) => offer));
    const faults = offers.size > 0 ? await attempt(offers, editor) : [];
    if (faults.length === 0) return;
    const open = [...offers.keys()];
    // In a shared base every first offer fails, and halving would build the base once for each.
    const blamed = blame(offers, faults, tree);
    for (const [request, fault] of blamed) {
      obstacles.get(request)?.push(fault);
      spent.set(request, (spent.get(request) ?? 0) + 1);
    }
    if (blamed.size > 0) return solve(open, editor);
    for (const half of [open.slice(0, open.length >> 1), open.slice(open.length >> 1)]) await solve(half, editor);
  }

  for (const editor of EDITORS) {
    spent.clear();
    const isOpen = (request: Request) =>
      !grants.has(request) && !hasMet(request, 'automated') && !hasMet(request, 'refused');
    // A field stays in the patch that has it, or every run could move it.
    await solve(
      requests.filter((request) => isOpen(request) && (editor.isRenewed || !request.wasPatched)),
      editor,
    );
    if (!editor.isRenewed) unpatched = tree;
  }
  const refusals = new Map<Request, Hold>();
  for (const request of requests.filter((one) => !grants.has(one))) {
    const [telling] = (obstacles.get(request) ?? []).sort((a, b) => TELLING.indexOf(a.type) - TELLING.indexOf(b.type));
    refusals.set(request, telling?.hold ?? noWayTo(request, await bench.builtAt(request.place, start)));
  }
  return { tree, unpatched, grants, refusals };
}

/** The offers that edit the definition of an object which then changes although it should not. */
function blame(
  offers: ReadonlyMap<Request, { edit?: Edit }>,
  faults: readonly Obstacle[],
  tree: Tree,
): Map<Request, Obstacle> {
  const shared = faults.flatMap((fault) => {
    const [definition] = fault.type === 'shared' && fault.shift?.after ? definitionsOf(fault.shift.after, tree) : [];
    return definition ? [{ fault, ...definition.place }] : [];
  });
  const byDocument = groupBy(shared, ({ file, document }) => `${document} ${file}`);
  return new Map(
    [...offers].flatMap(([request, { edit }]) => {
      const found = byDocument
        .get(`${edit?.document} ${edit?.file}`)
        ?.find(
          ({ fault, at }) =>
            equal(edit?.at, [...at, ...request.path]) && touches(fault.shift?.differences ?? [], request.path),
        );
      return found ? [[request, found.fault]] : [];
    }),
  );
}

function obstacleOf(error: NotEditable, file: string): Obstacle {
  return error instanceof Automated
    ? {
        type: 'automated',
        hold: { reason: 'automated', message: `In ${file}, ${error.message}. Change the automation's own policy.` },
      }
    : {
        type: 'not-editable',
        hold: {
          reason: 'other-app',
          message: `trueup cannot edit ${file}: ${error.message}. Change it there by hand.`,
        },
      };
}

function workbenchFor(start: Tree, { renderer, readers }: Prover): Omit<Workbench, 'tree'> {
  return {
    toolbox: renderer.toolbox,
    start,
    isShared: (file) => readers.appsOf(file).length > 1,
    builtAt: async ({ app, id }, tree) => (await renderer.build(app, tree)).objects.get(id),
    async tryOut(app, part) {
      const result = await renderer.render(app, part, start);
      return Array.isArray(result) ? result : undefined;
    },
    obstacleOf: async (app, tree) => (await renderer.originOf(app, tree)).declaration?.obstacle,
  };
}
