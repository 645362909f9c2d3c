import { memoized } from '../../../core/base/collections.js';
import type { Hold } from '../../../core/plan/plan.js';
import { isHold } from '../../../core/plan/plan.js';
import type { App } from '../apps/app.js';
import type { Prover } from '../proof/proof.js';
import { noWayTo, prove } from '../proof/proof.js';
import type { Request } from '../proof/wish.js';
import { Tree } from '../repository/tree.js';
import type { Workbench } from '../tools/tool.js';
import type { Batch, Blame } from './blame.js';
import { compileCauses, judge } from './blame.js';
import type { Editor, Grant, Offer } from './editor.js';
import type { Obstacle } from './obstacle.js';
import { mostTelling } from './obstacle.js';
import { patchEditor } from './patch.js';
import type { Screen } from './screen.js';
import { screenFor } from './screen.js';
import { withSharedPatches } from './shared-patches.js';
import { homeEditor, sourceEditor } from './source.js';

export interface Found {
  readonly tree: Tree;
  /** The same files without our patches. */
  readonly unpatched: Tree;
  readonly grants: ReadonlyMap<Request, Grant>;
  readonly refusals: ReadonlyMap<Request, Hold>;
}

/** Finds for each request the first edit that is proved. */
export async function findEdits(requests: readonly Request[], start: Tree, prover: Prover): Promise<Found> {
  const search = new Search(requests, start, prover);
  // A field stays in the file or the patch that has it, or every run could move it.
  await search.run(homeEditor, ({ home }) => home !== undefined);
  const isOpen = (request: Request) => !search.grants.has(request) && !(request.home && request.isKept);
  await search.run(sourceEditor, (request) => isOpen(request) && !request.wasPatched);
  const unpatched = search.tree;
  // Patches come last, and so are worked out on top of all other edits, as the next run will find them.
  // They must not get around an automation, or around a template that refuses the value.
  await search.run(patchEditor, (request) => isOpen(request) && !search.hasMet(request, 'automated', 'refused'));

  const refusals = new Map<Request, Hold>();
  for (const request of requests.filter((one) => !search.grants.has(one)))
    refusals.set(request, await search.refusalOf(request));
  const grants = await withSharedPatches(search.grants, unpatched, search.tree, prover);
  return { tree: search.tree, unpatched, grants, refusals };
}

type EditOffer = Exclude<Offer, Hold>;

/** How far a request has got through one editor's offers. */
interface Cursor {
  /** How many offers have failed. */
  failed: number;
  /** The offers on these files. Other files may give other offers. */
  on?: { readonly tree: Tree; readonly taken: EditOffer[]; readonly rest: AsyncIterator<EditOffer> };
}

class Search {
  readonly grants = new Map<Request, Grant>();
  private readonly grantedTo = memoized((_: App): Request[] => []);
  private readonly obstaclesOf = memoized((_: Request): Obstacle[] => []);
  private readonly bench: Omit<Workbench, 'tree'>;
  private readonly screen: Screen;

  constructor(
    private readonly requests: readonly Request[],
    /** The files with the edits that have been proved. */
    public tree: Tree,
    private readonly prover: Prover,
  ) {
    this.bench = workbenchFor(tree, prover);
    this.screen = screenFor(requests, prover);
  }

  /** The first offer is nearly always right, so all requests are tried as one batch. It is split only where a fault is unclear. */
  async run(editor: Editor, isDue: (request: Request) => boolean): Promise<void> {
    const cursorOf = memoized((_: Request): Cursor => ({ failed: 0 }));
    const batches = [this.requests.filter(isDue)];
    for (let batch = batches.pop(); batch; batch = batches.pop()) {
      const next = await Promise.all(batch.map((request) => this.nextOffer(editor, request, cursorOf(request))));
      const offers = new Map(batch.flatMap((request, i) => (next[i] ? [[request, next[i]] as const] : [])));
      const blame = offers.size > 0 ? await this.attempt(editor, offers) : undefined;
      if (!blame) continue;
      for (const [request, obstacles] of blame.blamed) {
        this.obstaclesOf(request).push(...obstacles);
        cursorOf(request).failed++;
      }
      const open = [...offers.keys()].filter((request) => !this.hasMet(request, 'automated'));
      batches.push(
        open.filter((request) => blame.putOff.has(request)),
        open.filter((request) => !blame.putOff.has(request)),
      );
    }
  }

  hasMet(request: Request, ...types: Obstacle['type'][]): boolean {
    return this.obstaclesOf(request).some(({ type }) => types.includes(type));
  }

  async refusalOf(request: Request): Promise<Hold> {
    const { builtAt, start } = this.bench;
    return mostTelling(this.obstaclesOf(request))?.hold ?? noWayTo(request, await builtAt(request.place, start));
  }

  private async nextOffer(editor: Editor, request: Request, cursor: Cursor): Promise<EditOffer | undefined> {
    const { tree } = this;
    if (cursor.on?.tree !== tree) cursor.on = { tree, taken: [], rest: this.screened(editor, request, tree) };
    const { taken, rest } = cursor.on;
    while (taken.length <= cursor.failed) {
      const { done, value } = await rest.next();
      if (done) break;
      taken.push(value);
    }
    const offer = taken[cursor.failed];
    return offer?.overridesTemplate && this.hasMet(request, 'refused') ? undefined : offer;
  }

  /** The offers that are worth a build. */
  private async *screened(editor: Editor, request: Request, tree: Tree): AsyncGenerator<EditOffer> {
    const doubtful: EditOffer[] = [];
    const outcomes = new Set<Obstacle['type'] | undefined>();
    const isCornered = () => outcomes.size === 1 && outcomes.has('shared');
    for await (const offer of editor.offers(request, { ...this.bench, tree, isCornered })) {
      if (isHold(offer)) {
        outcomes.add('not-editable');
        this.obstaclesOf(request).push({ type: 'not-editable', hold: offer });
        continue;
      }
      const { edit } = offer;
      const obstacle = edit && this.screen.obstacleTo(edit, request, tree);
      outcomes.add(obstacle?.type);
      if (obstacle) this.obstaclesOf(request).push(obstacle);
      else if (edit && editor.prefersOwnFiles && this.screen.isDoubtful(edit, request)) doubtful.push(offer);
      else yield offer;
      if (obstacle?.type === 'automated') return;
    }
    yield* doubtful;
  }

  /** Grants the requests if their edits are proved together. Otherwise it tells which are at fault. */
  private async attempt(editor: Editor, offers: Batch): Promise<Blame | undefined> {
    const { tree: from, grantedTo: granted, prover } = this;
    const to = this.screen.apply(
      [...offers.values()].flatMap(({ edit }) => edit ?? []),
      from,
    );
    if (!(to instanceof Tree)) return this.judgeEach(offers) ?? judge(offers, [to], () => [], from);

    const causesOf = compileCauses(offers, editor, from, prover.readers);
    const reaching = (app: App) =>
      causesOf(app).map((request) => ({ request, file: offers.get(request)?.edit?.file ?? '' }));
    const faults = await prove({ from, to, requests: [...offers.keys()], granted, reaching }, prover);
    if (faults.length > 0) return judge(offers, faults, causesOf, from);
    this.tree = to;
    for (const [request, { edit }] of offers) {
      this.grants.set(request, { route: editor.route, edit });
      granted(request.place.app).push(request);
    }
    return undefined;
  }

  /** Blames the edits that cannot be made even alone. */
  private judgeEach(offers: Batch): Blame | undefined {
    const blamed = new Map<Request, Obstacle[]>();
    for (const [request, { edit }] of offers) {
      const result = edit ? this.screen.apply([edit], this.tree) : this.tree;
      if (!(result instanceof Tree)) blamed.set(request, [result]);
    }
    return blamed.size > 0 ? { blamed, putOff: new Set() } : undefined;
  }
}

export function workbenchFor(start: Tree, { renderer, readers }: Prover): Omit<Workbench, 'tree'> {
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
