import { unique } from '../../core/base/collections.js';
import { withFieldsFrom } from '../../core/kube/diff.js';
import { getField } from '../../core/kube/field-path.js';
import { idOf } from '../../core/kube/identity.js';
import { fitsRecorded, marksIn } from '../../core/kube/left-out.js';
import { isTolerationsPath } from '../../core/kube/tolerations.js';
import { listPaths, policiesOf, touches } from '../../core/plan/change.js';
import { type Finding, findingOn } from '../../core/plan/plan.js';
import type { ClusterTargets, Remarks } from '../route.js';
import { lineageOf } from './apps/app.js';
import type { InGit } from './attempt.js';
import type { GitCorrection } from './correction/git-correction.js';
import { downgradeRemedy } from './patches/hidden.js';
import { hasPatch } from './patches/patched-files.js';
import { findingsOf, withValueNotes } from './patches/value-notes.js';
import { downgradesIn } from './sync/going-back.js';
import { leftOverFindings, leftOversOf } from './undo/left-overs.js';
import type { Workshop } from './workshop.js';

/** What a cluster's plan says about our patches. */
export function gitRemarksOn(
  cluster: ClusterTargets,
  { frozen, tree, corrections, watches, outlooks, unknownKinds }: InGit,
  { renderer, readers, subjects, patchedFiles }: Workshop,
): Remarks {
  const { repository } = renderer;
  const targets = new Set(cluster.targets);
  const apps = unique(subjects.filter(({ target }) => targets.has(target)).flatMap(({ app }) => lineageOf(app)));
  const recorded = [...cluster.untouched, ...cluster.gone].map(({ patchedIn }) => patchedIn);
  const isRead = (file: string) =>
    recorded.includes(repository.nameOf(file)) || apps.some((app) => readers.filesOf(app).includes(file));

  const steps = [...frozen]
    .filter(([file]) => patchedFiles.includes(file) && isRead(file))
    .map(
      ([file, reason]) =>
        `Our patches in ${repository.nameOf(file)} stay as they are, and were not checked against their source. ${reason}`,
    );
  const unwatched = watches.flatMap(({ subject, failure }) =>
    failure && targets.has(subject.target)
      ? `Our Helm values were not checked against the layers below them. ${failure.message}`
      : [],
  );
  const own = outlooks.filter(({ subject }) => targets.has(subject.target));
  const outlookById = new Map(own.map((one) => [idOf(one.subject.target.live), one]));
  const ofCluster = corrections.filter(({ target }) => targets.has(target));
  const hasBase = cluster.history.base !== undefined;
  return {
    downgrades: ofCluster.flatMap((one) => downgradesIn(one, hasBase)),
    findings: [
      ...ofCluster.flatMap((one) => [...overriddenIn(one), ...unwatchedIn(one)]),
      ...own.flatMap(findingsOf),
      ...cluster.gone.flatMap((record) => leftOverFindings(record, cluster.undo ?? [], repository, tree)),
    ],
    steps: [...steps, ...unique(unwatched)],
    noted(memory) {
      const outlook = outlookById.get(idOf(memory.object));
      return outlook ? withValueNotes(memory, outlook, tree, repository) : memory;
    },
    unknownKinds: unknownKinds?.get(cluster),
    isInFiles: (record) =>
      (record.patchedIn !== undefined && hasPatch(record.patchedIn, repository, tree)) ||
      leftOversOf(record, repository, tree).length > 0,
  };
}

/**
 * Reports a patch that hides free text and that no policy asks for. The record lacks that text, so we cannot notice
 * when the source changes it.
 */
function unwatchedIn({ target, blind, changes, fresh }: GitCorrection): Finding[] {
  const present = [...blind, ...target.intents.map(({ policy }) => policy.name)];
  const fields = (target.standing.record?.fields ?? []).filter(
    ({ path, underPatch, policies }) =>
      marksIn(underPatch).length > 0 &&
      !policies.some((policy) => present.includes(policy)) &&
      touches(changes, path) &&
      !touches(fresh, path),
  );
  const policies = policiesOf(fields);
  const message = `Our patch goes on setting ${listPaths(fields)}, which no policy asks for any more, so a change of that text in its source has no effect. To take it out, run trueup undo ${policies.join(' ')}.`;
  return fields.length > 0 ? [findingOn(target.live, policies, message)] : [];
}

/** The owner has changed a field in the source, and our patch goes on setting it. */
function overriddenIn({ target, start, changes, fresh, desired }: GitCorrection): Finding[] {
  const fields = (target.standing.record?.fields ?? []).filter(
    ({ path, underPatch }) =>
      underPatch &&
      !isTolerationsPath(path) &&
      !fitsRecorded(getField(start.asBuilt.source, path), underPatch.value) &&
      touches(changes, path) &&
      !touches(fresh, path),
  );
  if (fields.length === 0) return [];
  const unpatched = withFieldsFrom(start.source, desired, fields);
  const remedy = downgradeRemedy('the patch', desired, unpatched, target) ?? 'To let it through, change the policy.';
  const message = `Its source has changed ${listPaths(fields)}, which has no effect, since our patch overrides that. ${remedy}`;
  return [findingOn(target.live, policiesOf(fields), message)];
}
