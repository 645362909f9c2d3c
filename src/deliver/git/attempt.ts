import { unique } from '../../core/base/collections.js';
import { isHold } from '../../core/plan/plan.js';
import type { Attempt } from '../delivery.js';
import type { Attempts, Stops } from '../stops.js';
import type { Target } from '../target.js';
import { lineageOf } from './apps/app.js';
import { correctInGit, isDue, refusalOf } from './correction/correct.js';
import type { GitCorrection } from './correction/git-correction.js';
import { deliverInGit } from './delivery.js';
import { findEdits } from './edits/search.js';
import { wishesToKeep } from './patches/patched.js';
import { vacating } from './patches/patched-files.js';
import type { Snag } from './patches/snags.js';
import { aroundSnags, strip } from './patches/snags.js';
import { prove } from './proof/proof.js';
import { keyOf } from './proof/wish.js';
import type { Tree } from './repository/tree.js';
import type { Workshop } from './workshop.js';

export interface InGit {
  /** If any is a hold, there are no edits, and the gates have to ask again. */
  readonly attempts: Attempts;
  /** The files with every edit. */
  readonly tree: Tree;
  readonly corrections: readonly GitCorrection[];
  /** The files whose patches stay as they are, each with the reason. */
  readonly frozen: ReadonlyMap<string, string>;
}

const UNRENEWABLE =
  'They no longer fit it, so the app does not build. Take a snapshot that has every object that they correct or, if one is gone, remove its patch.';

/**
 * Takes our patches out, and finds the edits that give every object what is wanted of it and what it has to keep.
 * A file for which that fails keeps its patches as they are, and the rest is tried again.
 */
export async function attemptInGit(workshop: Workshop, stops: Stops): Promise<InGit> {
  const { result, frozen } = await aroundSnags(workshop.patchedFiles, workshop.readers, (vacated) =>
    attemptWithout(vacated, workshop, stops),
  );
  return { ...result, frozen };
}

async function attemptWithout(
  vacated: readonly string[],
  workshop: Workshop,
  stops: Stops,
): Promise<Omit<InGit, 'frozen'> | Snag[]> {
  const { renderer, readers, subjects, unjudgedFiles } = workshop;
  const disk = renderer.repository.tree;
  const held = (attempts: [Target, Attempt][]) => ({ attempts: new Map(attempts), tree: disk, corrections: [] });
  const stripped = await strip(vacated, (file) => vacating(file, disk), workshop);
  if (Array.isArray(stripped)) return stripped;
  const { unpatched, patched } = stripped;
  const patchedApps = [...patched.keys()];
  const unrenewable = patchedApps
    .filter((app) => !patched.get(app))
    .flatMap((app) => lineageOf(app).flatMap(readers.filesOf))
    .filter((file) => vacated.includes(file) && unjudgedFiles.includes(file));
  if (unrenewable.length > 0) return unrenewable.map((file) => ({ file, message: UNRENEWABLE }));

  const due = new Set([...patchedApps, ...subjects.filter((subject) => isDue(subject, stops)).map(({ app }) => app)]);
  const results = await Promise.all(
    subjects
      .filter(({ app }) => due.has(app))
      .map(async (subject) => {
        const ofApp = patched.has(subject.app) ? patched.get(subject.app) : new Map();
        const build = await renderer.build(subject.app, unpatched);
        return [subject.target, correctInGit(subject, build, ofApp, stops), build] as const;
      }),
  );
  const holds = results.flatMap(([target, result]): [Target, Attempt][] => (isHold(result) ? [[target, result]] : []));
  if (holds.length > 0) return held(holds);

  const corrections = results.flatMap(([, result]) => (result && !isHold(result) ? [result] : []));
  const own = corrections.map(({ wish }) => wish);
  const kept = [...patched].flatMap(([app, ofApp]) => wishesToKeep(app, ofApp));
  const wishes = new Map([...kept, ...own].map((wish) => [keyOf(wish.app, wish.id), wish]));
  const prover = { renderer, readers, wishes };
  // An undo that takes a key out of a shared file goes last, or another object's would leave it there empty.
  const requests = unique([...wishes.values(), ...own])
    .flatMap((wish) => wish.requests)
    .sort((a, b) => Number(Boolean(a.added)) - Number(Boolean(b.added)));
  const found = await findEdits(requests, unpatched, prover, (file) => vacated.includes(file));

  const lost = [...found.refusals].filter(([{ isKept }]) => isKept);
  if (lost.length > 0) return lost.map(([{ place }, { message }]) => ({ app: place.app, message }));
  if (found.refusals.size > 0)
    return held(
      await Promise.all(corrections.map(async (one) => [one.target, await refusalOf(one, found, renderer, stops)])),
    );

  // Each edit is proved against the files before it. What is written has to be proved against those on disk.
  const faults = await prove({ from: disk, to: found.tree, requests }, prover);
  if (faults[0] && vacated.length > 0)
    return faults.map(({ app, file, hold }) => ({ app, file, message: hold.message }));
  if (faults[0])
    return held(corrections.filter(({ fresh }) => fresh.length > 0).map(({ target }) => [target, faults[0]?.hold]));
  const deliveries = corrections.map(
    async (one) => [one.target, await deliverInGit(one, stops.activeOf(one.target), found, workshop)] as const,
  );
  const outOfGit = results
    .filter(([, result, { failures }]) => !result && failures.length === 0)
    .map(([target]) => [target, undefined] as const);
  return { attempts: new Map([...outOfGit, ...(await Promise.all(deliveries))]), tree: found.tree, corrections };
}
