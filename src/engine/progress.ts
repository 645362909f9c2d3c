import { operatedProgressOf } from '../cluster/store/operated-progress.js';
import { outdatedPodsOf, progressOf } from '../cluster/store/rollout.js';
import type { Store } from '../cluster/store/store.js';
import { groupBy, sortBy, sumOf, unique } from '../core/base/collections.js';
import { applyDifferences } from '../core/kube/diff.js';
import { getField } from '../core/kube/field-path.js';
import { type AnyObject, idOf, isKind } from '../core/kube/identity.js';
import { BUILT_IN_KINDS, kindOf } from '../core/kube/kinds.js';
import { podTemplateOf, workloadIdOf } from '../core/kube/workloads.js';
import type { PolicyRollout } from '../core/plan/plan.js';
import type { Target } from '../deliver/target.js';
import { pastAuthorsOf } from '../memory/standing.js';
import type { Intent } from '../policy/evaluate/intent.js';
import type { Stage } from '../policy/settings/settings.js';
import { compileExceptions } from './gates/exceptions.js';
import { mayRestart } from './gates/restarts.js';
import { blockerOf, type Staged, type StageProgress, stagesIn } from './gates/stages.js';
import type { Evaluated } from './targets.js';

/** How far each policy has rolled out in one cluster, stage by stage. */
export function progressIn(cluster: Evaluated & Pick<Staged, 'targets' | 'stageOf'>): StageProgress[] {
  const { store, site, today, evaluation, targets, stageOf, standingOf } = cluster;
  const { stages, exceptions } = site.settings;
  if (stages.length === 0) return [];
  const exceptionFor = compileExceptions(exceptions, store, today);
  const intents = new Map([
    ...evaluation.intents,
    ...targets.map((target) => [target.live, [...target.intents, ...undoneOf(target)]] as const),
  ]);
  const workloads = [...intents].filter(([live]) => hasPods(live) && !standingOf(live).isNew);

  const verdicts = sortBy(workloads, ([live]) => idOf(live)).flatMap(([live, all]) => {
    const standing = standingOf(live);
    const { baseline } = standing;
    const [stage = '', illness, operated] = [stageOf(live), illnessOf(live, store), store.operated.of(live)];
    const counting = all.filter((intent) => !exceptionFor(intent, live));
    return [...groupBy(counting, ({ policy }) => policy.name)].map(([policy, own]) => {
      const lacking = own.flatMap((intent) => intent.differencesFrom(baseline));
      const isLacking = lacking.length > 0 || own.some(({ unplaced }) => unplaced);
      const obstacle = isLacking ? `${idOf(live)} does not have it yet` : illness && `${idOf(live)}: ${illness}`;
      const isUnderWay = isLacking
        ? mayRestart({ operated }, baseline, applyDifferences(baseline, lacking))
        : illness !== undefined && pastAuthorsOf(standing).includes(policy);
      return { policy, stage, obstacle, isUnderWay };
    });
  });
  const seen = [...groupBy(verdicts, ({ policy, stage }) => `${policy} ${stage}`).values()].map((group) => ({
    policy: group[0].policy,
    stage: group[0].stage,
    cluster: store.name,
    workloads: group.length,
    done: group.filter(({ obstacle }) => !obstacle).length,
    obstacle: group.find(({ obstacle }) => obstacle)?.obstacle,
    isUnderWay: group.some(({ isUnderWay }) => isUnderWay),
  }));
  return [...seen, ...unknownProgress(store.name, evaluation.blind, stages, 'the policy is not evaluated')];
}

/** Empty intents for finished undos, so that the next stage still waits until their workloads are healthy. */
function undoneOf({ live, reversals = [] }: Target): Intent[] {
  return reversals
    .filter(({ undo }) => undo === 'over')
    .map(({ policy: name }) => ({
      policy: { name, violations: [] },
      subject: live,
      notes: [],
      differencesFrom: () => [],
    }));
}

/** Progress that blocks all later stages, for a cluster or policy whose health is unknown. */
export function unknownProgress(
  cluster: string,
  policies: readonly string[],
  stages: readonly Stage[],
  obstacle: string,
): StageProgress[] {
  return stagesIn(cluster, stages).flatMap(({ name: stage }) =>
    policies.map((policy) => ({ policy, stage, cluster, workloads: 0, done: 0, obstacle, isUnderWay: false })),
  );
}

/**
 * Whether an object counts as a workload. Any custom resource may run pods. A controller's pod counts with its owner.
 */
function hasPods(live: AnyObject): boolean {
  return podTemplateOf(live) ? !workloadIdOf(live) : !BUILT_IN_KINDS.has(kindOf(live));
}

function illnessOf(live: AnyObject, store: Store): string | undefined {
  const operated = store.operated.of(live);
  if (operated) return operatedProgressOf(operated, store)?.message;
  if (!podTemplateOf(live)) return resourceIllnessOf(live);
  const isRunning = isKind(live, 'Pod')
    ? live.status?.phase !== 'Succeeded'
    : ['StatefulSet', 'Deployment', 'DaemonSet'].includes(kindOf(live));
  if (!isRunning) return undefined;
  const outdated = outdatedPodsOf(live) > 0 ? 'some of its pods still have the old template' : undefined;
  return progressOf(live, store)?.message ?? outdated;
}

/** Why a custom resource is unhealthy, by the usual `observedGeneration` and `Ready` condition. */
function resourceIllnessOf(resource: AnyObject): string | undefined {
  const observed = getField(resource, ['status', 'observedGeneration']);
  if (typeof observed === 'number' && observed < (resource.metadata.generation ?? 0))
    return 'its operator has not seen the change yet';
  const ready = getField(resource, ['status', 'conditions', { type: 'Ready' }, 'status']);
  return ready === undefined || ready === 'True' ? undefined : 'it is not ready';
}

/** For the plan: the stages of each policy whose restarts are still to come or under way. */
export function rolloutsOf(progress: readonly StageProgress[], stages: readonly Stage[]): PolicyRollout[] {
  const policies = unique(progress.filter(({ isUnderWay }) => isUnderWay).map(({ policy }) => policy)).sort();
  return policies.map((policy) => ({
    policy,
    stages: stages.flatMap(({ name }) => {
      const own = progress.filter((one) => one.policy === policy && one.stage === name);
      const sum = (key: 'workloads' | 'done') => sumOf(own, (one) => one[key]);
      const unfinished = own.find(({ obstacle }) => obstacle);
      const blocker = unfinished && blockerOf(policy, name, { stages, progress });
      const status = blocker ? 'waiting' : unfinished ? 'rolling' : 'done';
      const waitsFor = blocker
        ? `stage ${blocker.stage}`
        : unfinished && `in ${unfinished.cluster}, ${unfinished.obstacle}`;
      return own.length > 0
        ? [{ name, status, workloads: sum('workloads'), done: sum('done'), waitsFor } as const]
        : [];
    }),
  }));
}
