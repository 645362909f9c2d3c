import { annotationOf, LAST_APPLIED } from '../../core/kube/annotations.js';
import { applyDifferences, diffObjects } from '../../core/kube/diff.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { marksIn } from '../../core/kube/left-out.js';
import { wasSetBack } from '../../core/kube/managers.js';
import { withoutOldText } from '../../core/kube/private-text.js';
import { type Change, touches } from '../../core/plan/change.js';
import { countOf, type Memory, withWritten } from '../../memory/memory.js';
import { withoutLiveText } from '../../memory/old-text.js';
import {
  type Expectation,
  expectationsOf,
  formatReviewed,
  isBefore,
  lastApplyOf,
  onlyChanging,
  revisionCountOf,
  unmetBy,
} from '../../memory/reviewed.js';
import { nextVersionOf, versionOf } from '../../memory/version.js';
import type { GitOps } from '../../policy/settings/settings.js';
import { controllerNamed } from '../controllers/catalog.js';
import type { Correction } from '../correction.js';

/** Whether the guard would refuse the manifest of a memory, for the object as the state has it. */
export function isRefused(memory: Memory, live: AnyObject, baseline: AnyObject): boolean {
  const differences = diffObjects(baseline, withWritten(baseline, memory.fields));
  // A restored object counts its generations anew.
  const isStale = memory.uid === live.metadata.uid && !wasSetBack(live) && isBefore(live, memory.reviewed);
  if (differences.length === 0 || isStale) return false;
  return (
    countOf(memory) <= Math.max(revisionCountOf(live), Number(wasSetBack(live))) ||
    unmetBy(live, applyDifferences(live, differences), memory.reviewed)?.length !== 0
  );
}

/** The guard is not told the text that a manifest replaces, so an object without a generation must not change at all. */
function versionForText(live: AnyObject, changes: readonly Change[]): Expectation[] {
  const { resourceVersion } = live.metadata;
  const replacesText = ({ path, from }: Change) =>
    marksIn(withoutOldText(kindOf(live), path, from, () => false)).length > 0;
  // A controller writes to an object when it takes over kubectl's fields.
  return resourceVersion && !annotationOf(live, LAST_APPLIED) && changes.some(replacesText)
    ? [{ location: ['metadata', 'resourceVersion'], sign: `=${resourceVersion}` }]
    : [];
}

/**
 * A revision is applied once, to the object that was reviewed. So the same values need a new revision if someone has undone
 * them, or if the object has changed since.
 */
export function revised(memory: Memory, earlier: Memory | undefined, correction: Correction, gitops: GitOps): Memory {
  const dropsKubectlFields = controllerNamed(gitops.controller).adoptsKubectlFields;
  const { live, standing } = correction.target;
  const { baseline, committed, isNew } = standing;
  const isSame = earlier?.revision === memory.revision;
  const kept = { ...memory, reviewed: earlier?.reviewed };
  if (isSame && (isNew || !isRefused({ ...kept, uid: earlier.uid }, live, baseline))) return kept;

  const named = memory.fields.map(({ path }) => path);
  const expecting = (object: AnyObject, changes: readonly Change[]) => [
    ...(memory.route === 'adopt' && dropsKubectlFields ? onlyChanging(object, changes) : []),
    ...expectationsOf(object, named, (path) => touches(changes, path)),
  ];
  const ofKubectl = (object: AnyObject) => (dropsKubectlFields ? lastApplyOf(object) : []);
  const versions = new Map<number, Expectation[]>();
  if (!isNew)
    versions.set(revisionCountOf(live), [
      ...versionOf(live),
      ...versionForText(live, correction.changes),
      ...ofKubectl(live),
      ...expecting(live, correction.changes),
    ]);
  // The state may be older than the sync of the earlier revision, which removes kubectl's last-applied annotation.
  if (earlier && countOf(earlier) > revisionCountOf(live))
    versions.set(countOf(earlier), [
      ...nextVersionOf(live, committed),
      ...ofKubectl({ ...live, metadata: { name: live.metadata.name } }),
      ...expecting(committed, correction.asked),
    ]);
  const revision = isSame ? memory.revision.replace(/^\d+/, String(countOf(memory) + 1)) : memory.revision;
  // A pull request keeps its manifest, and so its reviews, for as long as the guard would let that through.
  const { proposed } = standing;
  const isAsProposed =
    proposed?.revision === revision && proposed.uid === live.metadata.uid && !isRefused(proposed, live, baseline);
  const reviewed = isAsProposed ? proposed.reviewed : formatReviewed(versions) || undefined;
  return withoutLiveText({ ...memory, revision, reviewed });
}
