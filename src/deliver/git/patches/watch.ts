import { groupBy, memoized, perObject } from '../../../core/base/collections.js';
import { canonical, equal } from '../../../core/base/json.js';
import type { Difference } from '../../../core/kube/diff.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { idOf } from '../../../core/kube/identity.js';
import { redact } from '../../../core/kube/redact.js';
import { touches } from '../../../core/plan/change.js';
import type { Hold } from '../../../core/plan/plan.js';
import type { AddedLines } from '../../../memory/memory.js';
import type { Site } from '../../owners/site.js';
import type { Target } from '../../target.js';
import type { Build } from '../build/renderer.js';
import { builtFor, type Renderer } from '../build/renderer.js';
import type { Subject } from '../correction/subject.js';
import { noiseOf } from '../proof/proof.js';
import { differencesIn } from '../proof/shifts.js';
import type { Tree } from '../repository/tree.js';
import type { Workshop } from '../workshop.js';
import type { AddedValue, Reopened } from './added-values.js';
import {
  areIn,
  digestOfCopy,
  documentWith,
  isAdded,
  mayHaveCopies,
  regionOf,
  reversalsOfTarget,
  treeWithout,
} from './added-values.js';
import { digestOfHidden, hasChangedBelow, hiddenBy, knownBelow } from './hidden.js';

/** What the layers below do to the Helm values that we have added for one object, in the files on disk. */
export interface WatchedObject {
  readonly subject: Subject;
  readonly values: readonly WatchedValue[];
  /** The object without those values. Undefined if it cannot be built so. */
  readonly source?: AnyObject;
  /** Why that is, if this machine lacks something. */
  readonly failure?: Hold;
}

export interface WatchedValue {
  readonly value: AddedValue;
  readonly hidden: readonly Difference[];
  readonly isOwnCopy: boolean;
  /** The value is to be taken out and worked out afresh, as our patches are in every run. */
  readonly isOutdated: boolean;
}

/** Builds the apps that have Helm values of ours without them, to see whether a lower layer has changed. */
export const watchValues = perObject(async (workshop: Workshop): Promise<WatchedObject[]> => {
  const { renderer, subjects } = workshop;
  const { tree } = renderer.repository;
  const recorded = subjects.filter(({ target }) => linesOf(target).some((lines) => areIn(lines, tree)));
  const watched = await withTemplates(recorded, renderer);
  const bare = treesWithout(watched, ({ target }) => linesOf(target), tree);
  return Promise.all(watched.map((subject) => watch(subject, bare(subject), renderer)));
});

export function linesOf(target: Target): AddedLines[] {
  return reversalsOfTarget(target).flatMap(({ added }) => added ?? []);
}

/** The subjects whose app has a tool with layers of values. */
export async function withTemplates<T extends Subject>(subjects: readonly T[], renderer: Renderer): Promise<T[]> {
  const origins = await Promise.all(subjects.map(({ app }) => renderer.originOf(app)));
  return subjects.filter((_, i) => origins[i]?.parts.some((part) => 'tool' in part && part.tool.templating));
}

/**
 * For each subject, the files without the lines that we have added for its cluster. One tree serves a whole cluster, so
 * that the app which declares its releases is built once, and `--cluster` sees the same as a run on all.
 */
export function treesWithout(
  subjects: readonly Subject[],
  lines: (subject: Subject) => readonly AddedLines[],
  tree: Tree,
): (subject: Subject) => Tree {
  const bySite = groupBy(subjects, ({ app }) => app.site);
  const treeOf = memoized((site: Site) => treeWithout((bySite.get(site) ?? []).flatMap(lines), tree));
  return ({ app }) => treeOf(app.site);
}

/** The object that a chart builds, without its credentials. */
export function chartObjectOf({ target }: Subject, build: Build): AnyObject | undefined {
  const built = builtFor(target.live, build);
  return built?.part.tool.templating && redact(canonical(built.object), target.publicTexts);
}

async function watch(subject: Subject, bare: Tree, renderer: Renderer): Promise<WatchedObject> {
  const { target, app } = subject;
  const { tree } = renderer.repository;
  const build = await renderer.build(app, bare);
  const source = chartObjectOf(subject, build);
  if (!source) return { subject, values: [], failure: build.failures.find(({ isBroken }) => !isBroken)?.hold };
  const reversals = reversalsOfTarget(target);
  // A field that a patch of ours sets as well is followed as part of that patch.
  const patched = (target.standing.record?.fields ?? []).filter(({ underPatch }) => underPatch);
  const values = reversals.filter(isAdded).filter(({ path, added }) => !touches(patched, path) && areIn(added, tree));
  // As a rule nothing has changed, and then one build is enough.
  const isSuspect = values.some((one) => mayHaveCopies(one) || hasChangedBelow(one, { target, reversals, source }));
  const committed = isSuspect ? chartObjectOf(subject, await renderer.build(app)) : undefined;
  const judged = values.map(async (value): Promise<WatchedValue> => {
    const { added, undo } = value;
    const document = documentWith(added, tree);
    const isOwnCopy = added.copy !== undefined && added.copy === digestOfCopy(added, linesOf(target), document);
    const all = committed ? hiddenBy(value, { target, reversals, source, committed }, isOwnCopy) : [];
    // What the chart makes up anew with each render is no change below.
    const random = all.length > 0 ? differencesIn(await noiseOf(app, bare, renderer), idOf(target.live)) : [];
    const hidden = all.filter(({ path }) => !touches(random, path));
    // 0.2.0 may have hidden the change for months, and an upgrade must restart nothing. So it first gets a finding.
    const isFollowed =
      added.below !== undefined ||
      undo === 'asked' ||
      (added.hides !== undefined && added.hides !== digestOfHidden(hidden, target));
    return { value, hidden, isOwnCopy, isOutdated: hidden.length > 0 && isFollowed };
  });
  return { subject, source, values: await Promise.all(judged) };
}

/** The values to take out for an object: those that are outdated, and those that share a list or a map with one. */
export function outdatedOf({ subject: { target }, values }: WatchedObject): Reopened[] {
  const outdated = values.filter(({ isOutdated }) => isOutdated).map(({ value }) => value);
  const isBeside = (value: AddedValue) =>
    outdated.some(
      (other) =>
        equal(other.path, value.path) ||
        ((mayHaveCopies(other) || mayHaveCopies(value)) && equal(regionOf(other), regionOf(value))),
    );
  return values
    .filter(({ value }) => isBeside(value))
    .map(({ value, hidden }) => ({
      path: value.path,
      region: mayHaveCopies(value) ? regionOf(value) : value.path,
      lines: value.added,
      below: knownBelow(value, { target, reversals: reversalsOfTarget(target) }),
      isHiding: hidden.some(({ path }) => equal(path, value.path)),
      copies: hidden.filter(({ path }) => !equal(path, value.path)),
    }));
}
