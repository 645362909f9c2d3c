import { unique } from '../../core/base/collections.js';
import { withFieldsFrom } from '../../core/kube/diff.js';
import { getField } from '../../core/kube/field-path.js';
import { idOf } from '../../core/kube/identity.js';
import { fitsRecorded, marksIn } from '../../core/kube/left-out.js';
import { isTolerationsPath } from '../../core/kube/tolerations.js';
import { listPaths, policiesOf, touches } from '../../core/plan/change.js';
import { type Finding, findingOn } from '../../core/plan/plan.js';
import type { WrittenField } from '../../memory/memory.js';
import type { ClusterTargets, Remarks } from '../route.js';
import { lineageOf } from './apps/app.js';
import type { InGit } from './attempt.js';
import { stayingBudgetsIn } from './charted-budgets.js';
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
      ...stayingBudgetsIn(cluster),
      ...cluster.gone.flatMap((record) => leftOverFindings(record, cluster.undo ?? [], tree)),
    ],
    steps: [...steps, ...unique(unwatched)],
    noted(memory) {
      const outlook = outlookById.get(idOf(memory.object));
      return outlook ? withValueNotes(memory, outlook, tree) : memory;
    },
    unknownKinds: unknownKinds?.get(cluster),
    isInFiles: (record) =>
      (record.patchedIn !== undefined && hasPatch(record.patchedIn, tree)) || leftOversOf(record, tree).length > 0,
  };
}

/**
 * Reports a patch that hides free text and that no policy asks for. The record lacks that text, so we cannot notice
 * when the source changes it.
 */
function unwatchedIn(correction: GitCorrection): Finding[] {
  const { target, blind } = correction;
  const present = [...blind, ...target.intents.map(({ policy }) => policy.name)];
  const fields = stillPatched(correction).filter(
    ({ underPatch, policies }) =>
      marksIn(underPatch).length > 0 && !policies.some((policy) => present.includes(policy)),
  );
  const policies = policiesOf(fields);
  const message = `Our patch goes on setting ${listPaths(fields)}, which no policy asks for any more, so a change of that text in its source has no effect. To take it out, run trueup undo ${policies.join(' ')}.`;
  return fields.length > 0 ? [findingOn(target.live, policies, message)] : [];
}

/** The owner has changed a field in the source, and our patch goes on setting it. */
function overriddenIn(correction: GitCorrection): Finding[] {
  const { target, start, desired } = correction;
  const fields = stillPatched(correction).filter(
    ({ path, underPatch }) =>
      !isTolerationsPath(path) && !fitsRecorded(getField(start.asBuilt.source, path), underPatch?.value),
  );
  if (fields.length === 0) return [];
  const unpatched = withFieldsFrom(start.source, desired, fields);
  const remedy = downgradeRemedy('the patch', desired, unpatched, target) ?? 'To let it through, change the policy.';
  const message = `Its source has changed ${listPaths(fields)}, which has no effect, since our patch overrides that. ${remedy}`;
  return [findingOn(target.live, policiesOf(fields), message)];
}

/** The fields that our patch has set before, and that this run leaves as they are. */
function stillPatched({ target, changes, fresh }: GitCorrection): WrittenField[] {
  const { fields = [] } = target.standing.record ?? {};
  return fields.filter(({ path, underPatch }) => underPatch && touches(changes, path) && !touches(fresh, path));
}
