import { perObject, unique } from '../../core/base/collections.js';
import { isHold } from '../../core/plan/plan.js';
import type { Attempt, Refusal } from '../delivery.js';
import type { Stops } from '../stops.js';
import type { Target } from '../target.js';
import { filesOfLineage } from './apps/readers.js';
import type { Renderer } from './build/renderer.js';
import { chartedBudgets } from './charted-budgets.js';
import { correctInGit, isDue, refusalOf } from './correction/correct.js';
import type { GitCorrection } from './correction/git-correction.js';
import { swappedLimitOf } from './correction/kept-limit.js';
import { deliverInGit } from './delivery.js';
import type { Found } from './edits/search.js';
import { findEdits } from './edits/search.js';
import type { Merged } from './merge/merge.js';
import { checkMerge } from './merge/merge.js';
import { removalOf } from './patches/added-values.js';
import { wishesToKeep } from './patches/patched.js';
import { vacating } from './patches/patched-files.js';
import type { Snag, Stripped } from './patches/snags.js';
import { aroundSnags, strip } from './patches/snags.js';
import type { Attempted, Outlook } from './patches/value-notes.js';
import { outlooksOf } from './patches/value-notes.js';
import type { WatchedObject } from './patches/watch.js';
import { outdatedOf, watchValues } from './patches/watch.js';
import { prove } from './proof/proof.js';
import { keyOf } from './proof/wish.js';
import { withoutEmptiedFiles } from './undo/emptied-files.js';
import { withoutSpentValues } from './undo/spent-values.js';
import type { Workshop } from './workshop.js';

type Proved = Attempted & Partial<Pick<Merged, 'unknownKinds'>>;

export interface InGit extends Proved {
  /** The files whose patches stay as they are, each with the reason. */
  readonly frozen: ReadonlyMap<string, string>;
  readonly watches: readonly WatchedObject[];
  readonly outlooks: readonly Outlook[];
}

const stripPatches = perObject((workshop: Workshop) =>
  strip(workshop.patchedFiles, (file) => vacating(file, workshop.renderer.repository.tree), workshop),
);

const UNRENEWABLE =
  'They no longer fit it, so the app does not build. Take a snapshot that has every object that they correct or, if one is gone, remove its patch.';

/**
 * Takes our patches out, and finds the edits that give every object its corrections and what those patches gave it.
 * A Helm value of ours is taken out too, if a layer below it has changed. A file for which no such edits are found
 * keeps its patches as they are, and the rest is tried again.
 */
export async function attemptInGit(workshop: Workshop, stops: Stops): Promise<InGit> {
  const { renderer, readers, patchedFiles, unjudgedFiles } = workshop;
  const disk = renderer.repository.tree;
  // As a rule no value is outdated, so the builds without our patches need not wait for those without our values.
  const [watches, withoutPatches] = await Promise.all([watchValues(workshop), stripPatches(workshop)]);
  const outdated = new Map(watches.map((one) => [one.subject, outdatedOf(one)]));
  const removals = [...outdated.values()].flat().map(({ lines }) => removalOf(lines, disk));
  const files = unique([...patchedFiles, ...removals.map(({ file }) => file)]);
  const editsOf = (file: string) => [...vacating(file, disk), ...removals.filter((one) => one.file === file)];
  const attempt = async (stripped: Stripped) => {
    const { vacated } = stripped;
    // Once a patch breaks its build, only the state can tell what it was for.
    const unrenewable = [...stripped.patched]
      .flatMap(([app, patched]) => (patched ? [] : filesOfLineage(app, readers)))
      .filter((file) => vacated.includes(file) && unjudgedFiles.includes(file));
    if (unrenewable.length > 0) return unrenewable.map((file) => ({ file, hold: { message: UNRENEWABLE } }));
    const subjects = workshop.subjects.map((subject) => ({
      ...subject,
      reopened: outdated.get(subject)?.filter(({ lines }) => vacated.includes(removalOf(lines, disk).file)),
    }));
    return attemptOn(stripped, { ...workshop, subjects }, watches, stops);
  };
  const first = removals.length === 0 ? withoutPatches : undefined;
  const { result, frozen } = await aroundSnags<Proved>(files, editsOf, workshop, attempt, first);
  const outlooks = await outlooksOf(result, workshop, stops);
  return { ...result, tree: await withoutEmptiedFiles(result.tree, workshop), frozen, watches, outlooks };
}

async function attemptOn(
  stripped: Stripped,
  workshop: Workshop,
  watches: readonly WatchedObject[],
  stops: Stops,
): Promise<Proved | Snag[]> {
  const [{ renderer, readers }, { vacated }] = [workshop, stripped];
  const disk = renderer.repository.tree;
  const held = (attempts: Iterable<[Target, Attempt]>) => ({
    attempts: new Map(attempts),
    tree: disk,
    corrections: [],
  });
  const { corrections, holds, outOfGit } = await correctAll(stripped, workshop, stops);
  if (holds.size > 0) return held(holds);

  const charted = await chartedBudgets(workshop, stripped.unpatched, vacated, stops);
  const own = corrections.map(({ wish }) => wish);
  const kept = [...stripped.patched].flatMap(([app, patched]) => wishesToKeep(app, patched));
  const wishes = new Map([...kept, ...own, ...charted.wishes].map((wish) => [keyOf(wish.app, wish.id), wish]));
  const prover = { renderer, readers, wishes };
  // An undo that takes a key out of a shared file goes last, or another object's undo would leave it there empty.
  const requests = unique([...wishes.values(), ...own])
    .flatMap((wish) => wish.requests)
    .sort((a, b) => Number(Boolean(a.added)) - Number(Boolean(b.added)));
  const searched = await findEdits(requests, charted.tree, { ...prover, vacated });
  const found = { ...searched, tree: await withoutSpentValues(watches, searched.tree, prover) };
  const lost = [...found.refusals].filter(([{ isKept }]) => isKept);
  if (lost.length > 0) return lost.map(([{ place }, hold]) => ({ app: place.app, hold }));
  const stuck = corrections.flatMap(({ target, asked, wish, keepsLimit }) =>
    !keepsLimit && swappedLimitOf(target.live, asked) && wish.requests.some((one) => found.refusals.has(one))
      ? target
      : [],
  );
  if (stuck.length > 0) {
    const subjects = workshop.subjects.map((one) => (stuck.includes(one.target) ? { ...one, keepsLimit: true } : one));
    return attemptOn(stripped, { ...workshop, subjects }, watches, stops);
  }
  const attemptsBy = (attempt: (one: GitCorrection, found: Found, renderer: Renderer) => Promise<Attempt>) =>
    Promise.all(
      corrections.map(async (one): Promise<[Target, Attempt]> => [one.target, await attempt(one, found, renderer)]),
    );
  if (found.refusals.size > 0) return held(await attemptsBy(refusalOf));

  // Each edit was proved against the files before it. What is written has to be proved against those on disk.
  const faults = await prove({ from: disk, to: found.tree, requests }, prover);
  if (faults[0] && vacated.length > 0) return faults;
  if (faults[0]) {
    const edited = [...corrections, ...charted.corrections].filter(({ fresh }) => fresh.length > 0);
    const holdOf = ({ app }: GitCorrection) => faults.find((fault) => fault.app === app)?.hold;
    const own = edited.filter(holdOf);
    return held((own.length > 0 ? own : edited).map((one) => [one.target, holdOf(one) ?? faults[0]?.hold]));
  }

  const proved = new Map([...outOfGit, ...charted.attempts, ...(await attemptsBy(deliverInGit))]);
  const repaired = new Set([...stripped.patched].flatMap(([app, patched]) => (patched ? [] : app)));
  const merged = await checkMerge(
    [...corrections, ...charted.corrections],
    proved,
    { ...found, grants: new Map([...found.grants, ...charted.grants]) },
    workshop,
    repaired,
  );
  if (merged.holds.size > 0) return held(merged.holds);
  const { deliveries, unknownKinds } = merged;
  return { attempts: new Map([...proved, ...deliveries]), tree: found.tree, corrections, unknownKinds };
}

/** Runs the policies on what each app builds without our patches. `outOfGit` are the targets that no app builds any more. */
async function correctAll({ unpatched, patched }: Stripped, { renderer, subjects }: Workshop, stops: Stops) {
  const dueApps = new Set([...patched.keys(), ...subjects.filter((one) => isDue(one, stops)).map(({ app }) => app)]);
  const due = subjects.filter(({ app }) => dueApps.has(app));
  const built = await Promise.all(
    due.map(async (subject) => ({ subject, build: await renderer.build(subject.app, unpatched) })),
  );
  const corrections: GitCorrection[] = [];
  const [holds, outOfGit] = [new Map<Target, Refusal>(), new Map<Target, undefined>()];
  for (const { subject, build } of built) {
    const result = correctInGit(subject, build, patched.has(subject.app) ? patched.get(subject.app) : new Map(), stops);
    if (isHold(result)) holds.set(subject.target, result);
    else if (result) corrections.push(result);
    else if (build.failures.length === 0) outOfGit.set(subject.target, undefined);
  }
  return { corrections, holds, outOfGit };
}
