import { groupBy } from '../../../../src/core/base/collections.js';
import { groupOf, isDaemon, isFinished, ownerOf } from '../lab/nodes/pods.ts';

const isRunning = ({ status }) => status.phase === 'Running';
const nameOf = ({ metadata }) => `${metadata.namespace}/${metadata.name}`;

/**
 * What has become of the pods that had to leave, from the pods before and after a scenario. For each group of pods it
 * gives their names, those that are still there, and their outcomes in no order.
 */
export function observedFates({ before, after, blocked, failedJobs }) {
  const has = (pods, { metadata }) => pods.some((pod) => pod.metadata.uid === metadata.uid);
  const placed = before.filter((pod) => pod.spec.nodeName && !isFinished(pod) && !isDaemon(pod));
  return [...groupBy(placed, groupOf)].map(([group, pods]) => {
    const ofGroup = (list) => list.filter((pod) => groupOf(pod) === group);
    const gone = pods.filter((pod) => !has(after, pod));
    const replacements = ofGroup(after).filter((pod) => isRunning(pod) && !has(before, pod));
    // A pod that had no node at first may have got one, and have left that too.
    const vacancies = ofGroup(before).filter((pod) => !isFinished(pod) && !has(after, pod)).length;
    // In an upgrade, a replacement may have to leave again.
    const blockedLater = replacements.filter((pod) => has(blocked, pod)).slice(0, vacancies);
    const back = Math.min(vacancies, replacements.length);
    const stuck = pods.filter((pod) => has(blocked, pod));
    const isReplaced = ownerOf(pods[0]) && !failedJobs.includes(group);
    const outcomes = [
      ...Array(stuck.length + blockedLater.length).fill('blocked'),
      ...Array(back - blockedLater.length).fill('moves'),
      ...Array(vacancies - back).fill(isReplaced ? 'stranded' : 'lost'),
    ];
    return { pods: pods.map(nameOf), stuck: stuck.map(nameOf), gone: gone.map(nameOf), outcomes };
  });
}

/** Where a rehearsal's certain pods differ from what was observed, in words. */
export function disagreements(fates, observed) {
  return observed.flatMap(({ pods, stuck, gone, outcomes }) => {
    const foreseen = fates.filter(({ pod }) => pods.includes(pod));
    const unmatched = [...outcomes];
    const wrong = foreseen.filter(({ pod, outcome, certain }) => {
      if (!certain) return false;
      const fits = stuck.includes(pod) ? outcome === 'blocked' : gone.includes(pod);
      return !fits || !unmatched.includes(outcome) || !unmatched.splice(unmatched.indexOf(outcome), 1);
    });
    // Which pod is preempted depends on the scheduler's choices, if anything does.
    const missed = [...stuck, ...gone].filter(
      (pod) =>
        !foreseen.some((fate) => fate.pod === pod) && (stuck.includes(pod) || fates.every(({ certain }) => certain)),
    );
    const seen = `Kubernetes: ${outcomes.join(', ') || 'stays'}`;
    return [
      ...wrong.map(({ pod, outcome, cause = '' }) => `${pod}. ${seen}. trueup: ${outcome}. ${cause}`),
      ...missed.map((pod) => `${pod}. ${seen}. trueup: stays.`),
    ];
  });
}
