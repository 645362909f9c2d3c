import { operatedProgressOf } from '../cluster/store/operated-progress.js';
import { outdatedPodsOf, progressOf, workloadIdOf } from '../cluster/store/rollout.js';
import type { Store } from '../cluster/store/store.js';
import { groupBy, sortBy, unique } from '../core/base/collections.js';
import { applyDifferences } from '../core/kube/diff.js';
import { getField } from '../core/kube/field-path.js';
import { type AnyObject, idOf, isKind } from '../core/kube/identity.js';
import { BUILT_IN_KINDS, kindOf } from '../core/kube/kinds.js';
import { podTemplateOf } from '../core/kube/workloads.js';
import { policiesOf } from '../core/plan/change.js';
import type { PolicyRollout } from '../core/plan/plan.js';
import type { Site } from '../deliver/owners/site.js';
import type { Target } from '../deliver/target.js';
import type { Standing } from '../memory/standing.js';
import type { Evaluation } from '../policy/evaluate/evaluate.js';
import type { Intent } from '../policy/evaluate/intent.js';
import type { Stage } from '../policy/settings/settings.js';
import { compileExceptions } from './gates/exceptions.js';
import { mayRestart } from './gates/restarts.js';
import { blockerOf, type Staged, type StageProgress, stagesIn } from './gates/stages.js';

interface Evaluated extends Pick<Staged, 'stageOf' | 'targets'> {
  readonly store: Store;
  readonly site: Site;
  readonly today: string;
  readonly evaluation: Evaluation;
  standingOf(live: AnyObject): Standing;
}

/** What the state of one cluster shows of each policy, stage by stage. */
export function progressIn({
  store,
  site,
  today,
  evaluation,
  targets,
  stageOf,
  standingOf,
}: Evaluated): StageProgress[] {
  const { stages, exceptions } = site.settings;
  if (stages.length === 0) return [];
  const exceptionFor = compileExceptions(exceptions, store, today);
  const intents = new Map([
    ...evaluation.intents,
    ...targets.map((target) => [target.live, [...target.intents, ...undoneOf(target)]] as const),
  ]);
  const workloads = [...intents].filter(([live]) => hasPods(live) && !standingOf(live).isNew);

  const verdicts = sortBy(workloads, ([live]) => idOf(live)).flatMap(([live, all]) => {
    const { baseline, recollection } = standingOf(live);
    const [stage = '', illness, operated] = [stageOf(live), illnessOf(live, store), store.operated.of(live)];
    const counting = all.filter((intent) => !exceptionFor(intent, live));
    return [...groupBy(counting, ({ policy }) => policy.name)].map(([policy, own]) => {
      const lacking = own.flatMap((intent) => intent.differencesFrom(baseline));
      const isLacking = lacking.length > 0 || own.some(({ unplaced }) => unplaced);
      const obstacle = isLacking ? `${idOf(live)} does not have it yet` : illness && `${idOf(live)}: ${illness}`;
      const isUnderWay = isLacking
        ? mayRestart({ operated }, baseline, applyDifferences(baseline, lacking))
        : illness !== undefined && policiesOf(recollection?.memory.fields ?? []).includes(policy);
      return { policy, stage, obstacle, isUnderWay };
    });
  });
  const seen = [...groupBy(verdicts, ({ policy, stage }) => `${policy} ${stage}`).values()].flatMap((group) =>
    group.slice(0, 1).map(({ policy, stage }) => ({
      policy,
      stage,
      cluster: store.name,
      workloads: group.length,
      done: group.filter(({ obstacle }) => !obstacle).length,
      obstacle: group.find(({ obstacle }) => obstacle)?.obstacle,
      isUnderWay: group.some(({ isUnderWay }) => isUnderWay),
    })),
  );
  return [...seen, ...unknownProgress(store.name, evaluation.blind, stages, 'the policy is not evaluated')];
}

/** An undo that has arrived still has to be healthy. */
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

/** Unknown is not healthy. */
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

/** A custom resource may have some. A controller's pod counts with its workload. */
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

/** By the conventions that most operators follow. */
function resourceIllnessOf(resource: AnyObject): string | undefined {
  const observed = getField(resource, ['status', 'observedGeneration']);
  if (typeof observed === 'number' && observed < (resource.metadata.generation ?? 0))
    return 'its operator has not seen the change yet';
  const ready = getField(resource, ['status', 'conditions', { type: 'Ready' }, 'status']);
  return ready === undefined || ready === 'True' ? undefined : 'it is not ready';
}

/** For the plan: where each policy stands that has restarts to come, or to end. */
export function rolloutsOf(progress: readonly StageProgress[], stages: readonly Stage[]): PolicyRollout[] {
  const policies = unique(progress.filter(({ isUnderWay }) => isUnderWay).map(({ policy }) => policy)).sort();
  return policies.map((policy) => ({
    policy,
    stages: stages.flatMap(({ name }) => {
      const own = progress.filter((one) => one.policy === policy && one.stage === name);
      const sum = (key: 'workloads' | 'done') => own.reduce((total, one) => total + one[key], 0);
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
