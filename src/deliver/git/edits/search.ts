import { getOrCreate } from '../../../core/base/collections.js';
import type { Hold } from '../../../core/plan/plan.js';
import { isHold } from '../../../core/plan/plan.js';
import type { RouteName } from '../../../core/plan/routes.js';
import { NotEditable } from '../../../core/yaml/editor.js';
import type { App } from '../apps/app.js';
import { UNREAD } from '../apps/place.js';
import type { Prover } from '../proof/proof.js';
import { noWayTo, prove } from '../proof/proof.js';
import type { Request } from '../proof/wish.js';
import type { Edit, Tree } from '../repository/tree.js';
import type { Workbench } from '../tools/tool.js';
import type { Editor, Offer } from './editor.js';
import type { Obstacle } from './obstacle.js';
import { blame, mostTelling, obstacleOf } from './obstacle.js';
import { patchEditor } from './patch.js';
import { sourceEditor } from './source.js';

/** How a request has been met. */
export interface Grant {
  readonly route: RouteName;
  /** Undefined if the edit for another request gives this one too. */
  readonly edit?: Edit;
}

export interface Found {
  readonly tree: Tree;
  /** The same files without our patches. */
  readonly unpatched: Tree;
  readonly grants: ReadonlyMap<Request, Grant>;
  readonly refusals: ReadonlyMap<Request, Hold>;
}

/** Finds for each request the first edit that is proved. `isVacated` tells the files whose patches were taken out. */
export async function findEdits(
  requests: readonly Request[],
  start: Tree,
  prover: Prover,
  isVacated: (file: string) => boolean,
): Promise<Found> {
  const search = new Search(start, prover, isVacated);
  // A field stays in the patch that has it, or every run could move it.
  await search.run(
    sourceEditor,
    requests.filter(({ wasPatched }) => !wasPatched),
  );
  const unpatched = search.tree;
  // Patches come last, and so are worked out on top of all other edits, as the next run will find them.
  // They must not get around an automation, or around a template that refuses the value.
  await search.run(
    patchEditor,
    requests.filter((request) => !search.grants.has(request) && !search.hasMet(request, 'automated', 'refused')),
  );

  const refusals = new Map<Request, Hold>();
  for (const request of requests.filter((one) => !search.grants.has(one)))
    refusals.set(request, await search.refusalOf(request));
  return { tree: search.tree, unpatched, grants: search.grants, refusals };
}

type EditOffer = Exclude<Offer, Hold>;

/** How far a request has got through one editor's offers. */
interface Cursor {
  /** How many offers have failed. */
  failed: number;
  /** The offers on these files. Other files may give other offers. */
  on?: { readonly tree: Tree; readonly taken: EditOffer[]; readonly rest: AsyncIterator<Offer> };
}

class Search {
  /** The files with the edits that have been proved. */
  tree: Tree;
  readonly grants = new Map<Request, Grant>();
  private readonly granted = new Map<App, Request[]>();
  private readonly obstacles = new Map<Request, Obstacle[]>();
  private readonly bench: Omit<Workbench, 'tree'>;

  constructor(
    start: Tree,
    private readonly prover: Prover,
    private readonly isVacated: (file: string) => boolean,
  ) {
    this.tree = start;
    this.bench = workbenchFor(start, prover);
  }

  /** The first offer is nearly always right, so all requests are tried as one batch, which is halved only if it fails. */
  async run(editor: Editor, requests: readonly Request[]): Promise<void> {
    const cursors = new Map<Request, Cursor>();
    const cursorOf = (request: Request) => getOrCreate(cursors, request, (): Cursor => ({ failed: 0 }));
    const batches = [requests];
    for (let batch = batches.pop(); batch; batch = batches.pop()) {
      const next = await Promise.all(batch.map((request) => this.nextOffer(editor, request, cursorOf(request))));
      const offers = new Map(batch.flatMap((request, i) => (next[i] ? [[request, next[i]] as const] : [])));
      const obstacles = offers.size > 0 ? await this.attempt(editor, offers) : [];
      if (obstacles.length === 0) continue;

      const open = [...offers.keys()];
      // In a shared base every first offer fails, and halving would build the base once for each.
      const blamed =
        batch.length === 1 ? new Map(open.map((request) => [request, obstacles])) : blame(offers, obstacles, this.tree);
      for (const [request, own] of blamed) {
        this.obstaclesOf(request).push(...own);
        cursorOf(request).failed++;
      }
      const middle = open.length >> 1;
      if (blamed.size === 0) batches.push(open.slice(middle), open.slice(0, middle));
      else batches.push(open.filter((request) => !this.hasMet(request, 'automated')));
    }
  }

  hasMet(request: Request, ...types: Obstacle['type'][]): boolean {
    return this.obstaclesOf(request).some(({ type }) => types.includes(type));
  }

  async refusalOf(request: Request): Promise<Hold> {
    const { builtAt, start } = this.bench;
    return mostTelling(this.obstaclesOf(request))?.hold ?? noWayTo(request, await builtAt(request.place, start));
  }

  private obstaclesOf(request: Request): Obstacle[] {
    return getOrCreate(this.obstacles, request, () => []);
  }

  private async nextOffer(editor: Editor, request: Request, cursor: Cursor): Promise<EditOffer | undefined> {
    const { tree } = this;
    if (cursor.on?.tree !== tree)
      cursor.on = { tree, taken: [], rest: editor.offers(request, { ...this.bench, tree }) };
    const { taken, rest } = cursor.on;
    while (taken.length <= cursor.failed) {
      const { done, value } = await rest.next();
      if (done) break;
      if (isHold(value)) this.obstaclesOf(request).push({ type: 'not-editable', hold: value });
      else taken.push(value);
    }
    return taken[cursor.failed];
  }

  /** Grants the requests if their edits are proved together. Otherwise it gives what speaks against them. */
  private async attempt({ route }: Editor, offers: ReadonlyMap<Request, EditOffer>): Promise<Obstacle[]> {
    const { tree: from, isVacated } = this;
    const edits = [...offers.values()].flatMap(({ edit }) => edit ?? []);
    let to: Tree;
    try {
      to = from.with(edits);
      if (to.differingFrom(from).some((file) => to.read(file)?.includes(UNREAD) && !from.read(file)?.includes(UNREAD)))
        throw new NotEditable('it would have to repeat a value that trueup cannot read');
    } catch (error) {
      if (!(error instanceof NotEditable)) throw error;
      return [obstacleOf(error, this.prover.renderer.repository.nameOf(edits[0]?.file ?? ''))];
    }
    const granted = (app: App) => this.granted.get(app) ?? [];
    const faults = await prove({ from, to, requests: [...offers.keys()], granted, isVacated }, this.prover);
    if (faults.length > 0) return faults;
    this.tree = to;
    for (const [request, { edit }] of offers) {
      this.grants.set(request, { route, edit });
      getOrCreate(this.granted, request.place.app, () => []).push(request);
    }
    return [];
  }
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
