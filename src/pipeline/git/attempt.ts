import { unique } from '../../base/collections.js';
import type { Attempts, Stops } from '../../gates/stops.js';
import { applyDifferences, type Difference } from '../../kube/diff.js';
import { idOf } from '../../kube/identity.js';
import { kindOf } from '../../kube/kinds.js';
import { isApplied } from '../../memory/memory.js';
import { type App, lineageOf, nameOfApp } from '../../origins/app.js';
import type { Readers } from '../../origins/readers.js';
import { APP_KINDS, APPLICATION_SET } from '../../owners/apps.js';
import { touches } from '../../plan/change.js';
import { type Hold, isHold } from '../../plan/plan.js';
import { affectedBy } from '../../prove/affected.js';
import { noiseOf, type Prover, prove } from '../../prove/proof.js';
import { type Found, findEdits } from '../../prove/search.js';
import { differencesBetween, isDerived, shiftsBetween, withoutNoise } from '../../prove/shifts.js';
import { keyOf, type Wish } from '../../prove/wish.js';
import { builtFor, type Renderer } from '../../render/renderer.js';
import type { Tree } from '../../repository/tree.js';
import type { Target } from '../../routes/correction.js';
import type { Attempt, Refusal } from '../../routes/delivery.js';
import { NotEditable } from '../../yaml/editor.js';
import { deliverInGit } from './delivery.js';
import { type Listing, vacating } from './own-patches.js';
import { wishFor } from './requests.js';
import { type Subject, type Wanted, wantedOf } from './wishes.js';

/** What the apps of one run are corrected with. */
export interface Workshop {
  readonly renderer: Renderer;
  readonly readers: Readers;
  readonly subjects: readonly Subject[];
  readonly patchedFiles: readonly string[];
  readonly listings: readonly Listing[];
  isSynced(app: App): boolean;
}

export interface InGit {
  readonly attempts: Attempts;
  /** The files with every edit. */
  readonly tree: Tree;
  /** The files whose patches stay as they are, each with the reason. */
  readonly frozen: ReadonlyMap<string, string>;
  readonly wanted: readonly Wanted[];
}

/** What our patches do to the objects of each app, by their ids. Undefined for an app that they break. */
type Patched = Map<App, Map<string, readonly Difference[]> | undefined>;

/** Something that cannot be worked out afresh: a file, or whatever patches an app. */
interface Snag {
  readonly app?: App;
  readonly file?: string;
  readonly message: string;
}

const DECLARING_KINDS: readonly string[] = [...Object.values(APP_KINDS), APPLICATION_SET];

/**
 * Takes our patches out, and finds the edits that give every object what is wanted of it and what it has to keep.
 * A file in which that fails keeps its patches as they are, and the rest is tried again without it.
 */
export async function attemptInGit(workshop: Workshop, stops: Stops): Promise<InGit> {
  const { patchedFiles, readers } = workshop;
  const frozen = new Map<string, string>();
  for (;;) {
    const vacated = patchedFiles.filter((file) => !frozen.has(file));
    const { snags = [], ...result } = await attemptWithout(vacated, workshop, stops);
    const size = frozen.size;
    for (const { app, file, message } of snags) {
      const read = file ? [file] : lineageOf(app).flatMap(readers.filesOf);
      for (const one of vacated.filter((candidate) => read.includes(candidate) && !frozen.has(candidate)))
        frozen.set(one, message);
    }
    if (snags.length > 0 && frozen.size === size) for (const file of vacated) frozen.set(file, snags[0]?.message ?? '');
    if (frozen.size === size) return { ...result, frozen };
  }
}

async function attemptWithout(
  vacated: readonly string[],
  workshop: Workshop,
  stops: Stops,
): Promise<Omit<InGit, 'frozen'> & { snags?: Snag[] }> {
  const { renderer, readers, subjects, listings } = workshop;
  const disk = renderer.tools.repository.tree;
  const unchanged = { attempts: new Map<Target, Attempt>(), tree: disk, wanted: [] };
  let bare = disk;
  for (const file of vacated) {
    try {
      bare = bare.with(vacating(file, listings, disk));
    } catch (error) {
      if (!(error instanceof NotEditable)) throw error;
      return { ...unchanged, snags: [{ file, message: `It cannot be edited: ${error.message}.` }] };
    }
  }
  const patchedApps = await affectedBy(disk, bare, readers, renderer);
  const unbuilt = await Promise.all(
    patchedApps.map(async (app) =>
      (await renderer.build(app, bare)).failures.slice(0, 1).map(({ hold }) => ({ app, message: hold.message })),
    ),
  );
  if (unbuilt.flat().length > 0) return { ...unchanged, snags: unbuilt.flat() };
  const patched: Patched = new Map(
    await Promise.all(patchedApps.map(async (app) => [app, await patchedIn(app, bare, renderer)] as const)),
  );

  const due = new Set([...patchedApps, ...subjects.filter((subject) => isDue(subject, stops)).map(({ app }) => app)]);
  const results = await Promise.all(
    subjects
      .filter(({ app }) => due.has(app))
      .map(async (subject) => ({ subject, result: await wantedIn(subject, bare, patched, renderer, stops) })),
  );
  const attempts = new Map<Target, Attempt>(
    results.flatMap(({ subject, result }) => (isHold(result) ? [[subject.target, result]] : [])),
  );
  // With new holds, the gates ask again.
  if (attempts.size > 0) return { ...unchanged, attempts };

  const wanted = results.flatMap(({ result }) => (result && !isHold(result) ? [result] : []));
  const all = [...(await keptWishes(patched, bare, renderer)), ...wanted.map(({ wish }) => wish)];
  const wishes = new Map(all.map((wish) => [keyOf(wish.app, wish.id), wish]));
  const prover = { renderer, readers, wishes };
  const requests = unique([...wishes.values(), ...wanted.map(({ wish }) => wish)]).flatMap((wish) => wish.requests);
  const found = await findEdits(requests, bare, prover, (file) => vacated.includes(file));

  const lost = [...found.refusals]
    .filter(([{ isKept }]) => isKept)
    .map(([{ place }, { message }]) => ({ app: place.app, message }));
  if (lost.length > 0) return { ...unchanged, snags: lost };
  for (const one of wanted) {
    const refusal = await refusalOf(one, found, renderer, stops);
    if (refusal) attempts.set(one.target, refusal);
  }
  if (attempts.size > 0) return { ...unchanged, attempts };

  // Each edit is proved against the files before it. What is written has to be proved against those on disk.
  const faults = await prove({ from: disk, to: found.tree, requests }, prover);
  const [fault] = faults;
  if (fault && vacated.length > 0)
    return { ...unchanged, snags: faults.map(({ app, file, hold }) => ({ app, file, message: hold.message })) };
  if (fault)
    return {
      ...unchanged,
      attempts: new Map(wanted.filter(({ fresh }) => fresh.length > 0).map(({ target }) => [target, fault.hold])),
    };
  return { attempts: await deliveriesOf(wanted, found, workshop, prover, stops), tree: found.tree, wanted };
}

/** Only an app that has something to correct, or an entry under `sources`, is built. So is one with a patch of ours. */
function isDue({ target }: Subject, stops: Stops): boolean {
  const { live, owner, standing } = target;
  const active = stops.activeOf(target);
  const hasEntry = owner.type === 'git' && owner.entry !== undefined;
  const wasOurs = standing.recollection !== undefined && isApplied(standing.recollection.memory.route);
  return active.some((intent) => hasEntry || wasOurs || intent.differencesFrom(live).length > 0);
}

async function patchedIn(app: App, bare: Tree, renderer: Renderer) {
  const [without, asItIs] = await Promise.all([
    renderer.build(app, bare),
    renderer.build(app, renderer.tools.repository.tree),
  ]);
  if (asItIs.failures.length > 0) return undefined;
  const shifts = withoutNoise(shiftsBetween(without, asItIs), await noiseOf(app, bare, renderer));
  return new Map(
    shifts.map(({ id, before, after, differences }) => {
      // What a patch does to a declaration shows in the app that it declares, and what follows from that follows again.
      const isDeclaration = after && DECLARING_KINDS.includes(kindOf(after.object));
      const isOfChart =
        before?.part.tool === 'helm' &&
        after?.part.tool === 'helm' &&
        JSON.stringify(before.part.layers.map(({ values }) => values)) !==
          JSON.stringify(after.part.layers.map(({ values }) => values));
      return [
        id,
        differences.filter(({ path }) => !(isDeclaration && path[0] === 'spec') && !(isOfChart && isDerived(path))),
      ];
    }),
  );
}

async function wantedIn(
  subject: Subject,
  bare: Tree,
  patched: Patched,
  renderer: Renderer,
  stops: Stops,
): Promise<Wanted | Refusal | undefined> {
  const { target, app } = subject;
  const build = await renderer.build(app, bare);
  const built = builtFor(target.live, build);
  if (built) {
    const ofApp = patched.has(app) ? patched.get(app) : new Map();
    return wantedOf(subject, built, ofApp && (ofApp.get(idOf(built.object)) ?? []), stops);
  }
  const isLacking = stops.activeOf(target).some((intent) => intent.differencesFrom(target.live).length > 0);
  const unbuilt: Hold = {
    reason: 'not-rendered',
    message: `It is deployed by ${nameOfApp(app)}, but is not among what that builds here. It may have left Git, or come from Jsonnet or from an input that trueup cannot read.`,
  };
  return isLacking ? (build.failures[0]?.hold ?? unbuilt) : undefined;
}

/** An object keeps what our patch gives it, even if the state does not have it. */
async function keptWishes(patched: Patched, bare: Tree, renderer: Renderer): Promise<Wish[]> {
  const wishes: Wish[] = [];
  for (const [app, byId] of patched) {
    const { objects } = await renderer.build(app, bare);
    for (const [id, differences] of byId ?? []) {
      const built = objects.get(id);
      const changes = differences.map((difference) => ({ ...difference, policies: [] }));
      if (built && changes.length > 0)
        wishes.push(wishFor(app, built.object, changes, { patched: differences, fresh: [] }));
    }
  }
  return wishes;
}

/** Of the policies that share a field, those are held whose part of it has not arrived. */
async function refusalOf(
  { target, app, wish, start, fresh }: Wanted,
  { refusals, tree }: Found,
  renderer: Renderer,
  stops: Stops,
): Promise<Refusal | undefined> {
  const request = wish.requests.find((one) => refusals.has(one));
  const hold = request && refusals.get(request);
  if (!request || !hold) return undefined;
  const reached = (await renderer.build(app, tree)).objects.get(wish.id)?.object;
  const version = applyDifferences(
    start.source,
    reached ? differencesBetween(start.source, reached).filter((one) => touches([one], request.path)) : [],
  );
  const lacking = stops
    .activeOf(target)
    .filter(
      (intent) =>
        request.policies.includes(intent.policy.name) && touches(intent.differencesFrom(version), request.path),
    );
  const policies = lacking.length > 0 ? lacking.map(({ policy }) => policy.name) : request.policies;
  return { ...hold, policies, changes: fresh.filter(({ path }) => touches([request], path)) };
}

async function deliveriesOf(
  wanted: readonly Wanted[],
  { grants, tree }: Found,
  { isSynced }: Workshop,
  { renderer }: Prover,
  stops: Stops,
): Promise<Attempts> {
  const { repository } = renderer.tools;
  const deliveries = wanted.map(async (one): Promise<[Target, Attempt]> => {
    const { app, target, fresh } = one;
    const isResynced = fresh.length > 0 && app.ref?.kind === 'Application';
    // The proof has found any Secret that differs to be random.
    const shifts = isResynced
      ? shiftsBetween(await renderer.build(app, repository.tree), await renderer.build(app, tree))
      : [];
    const randomSecrets = shifts.filter(({ after }) => after?.object.kind === 'Secret').map(({ id }) => id);
    return [
      target,
      deliverInGit(one, stops.activeOf(target), { repository, grants, randomSecrets, isSynced: () => isSynced(app) }),
    ];
  });
  return new Map(await Promise.all(deliveries));
}
