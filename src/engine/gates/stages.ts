import type { Store } from '../../cluster/store/store.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { policiesOf } from '../../core/plan/change.js';
import type { Attempts } from '../../deliver/delivery.js';
import { deliveryTo } from '../../deliver/delivery.js';
import type { Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import { compileMatch, matchesCluster } from '../../policy/define/match.js';
import type { Stage } from '../../policy/settings/settings.js';
import { freshRestartersOf } from './restarts.js';

/** How far one policy has got in one stage of one cluster. */
export interface StageProgress {
  readonly policy: string;
  readonly stage: string;
  readonly cluster: string;
  readonly workloads: number;
  /** How many of the workloads are rolled out and healthy. */
  readonly done: number;
  /** Why the stage is not finished. */
  readonly obstacle?: string;
  /** Some of the policy's restarts in this stage are still to come, or have not ended. */
  readonly isUnderWay: boolean;
}

export interface Staged {
  readonly targets: readonly Target[];
  /** In the order of the rollout. */
  readonly stages: readonly Stage[];
  /** Undefined if there are no stages. */
  stageOf(live: AnyObject): string | undefined;
  /** The progress in every known cluster, since a stage may span several. */
  readonly progress: readonly StageProgress[];
}

/**
 * An object is in the first stage that matches it. A pod goes by its workload, and an operator's resource also by its
 * workloads.
 */
export function compileStages(stages: readonly Stage[], store: Store): Staged['stageOf'] {
  const matchers = stages.map(({ name, match = {} }) => ({ name, mismatchOf: compileMatch(match, store) }));
  return (live) => {
    if (matchers.length === 0) return undefined;
    const children = store.operated.of(live)?.parts.flatMap((part) => part.children) ?? [];
    const family = [store.workloadOf(live) ?? live, ...children];
    return matchers.find(({ mismatchOf }) => family.some((member) => !mismatchOf(member)))?.name;
  };
}

/** The stages that may have objects in a cluster, judged by the cluster's name alone. */
export function stagesIn(cluster: string, stages: readonly Stage[]): Stage[] {
  const possible = stages.filter(({ match = {} }) => matchesCluster(match, cluster));
  const takingAll = possible.findIndex(({ match = {} }) => Object.keys(match).every((key) => key === 'clusters'));
  return takingAll === -1 ? possible : possible.slice(0, takingAll + 1);
}

/** The first stage before `stage` in which a policy is not finished. The policy's restarts wait for that stage. */
export function blockerOf(
  policy: string,
  stage: string | undefined,
  { stages, progress }: Pick<Staged, 'stages' | 'progress'>,
): StageProgress | undefined {
  const unfinished = progress.filter((one) => one.policy === policy && one.obstacle);
  const position = stages.findIndex(({ name }) => name === stage);
  return stages.filter((_, i) => i < position).flatMap(({ name }) => unfinished.filter((one) => one.stage === name))[0];
}

export function stageWaits(staged: Staged, attempts: Attempts, stops: Stops): Stopped[] {
  if (staged.stages.length === 0) return [];
  return staged.targets.flatMap((target) => {
    const delivery = deliveryTo(target, attempts);
    const stage = staged.stageOf(target.live);
    return freshRestartersOf(target, delivery, stops).flatMap((subject): Stopped[] => {
      const policies = 'policy' in subject ? [subject.policy.name] : policiesOf(delivery?.changes ?? []);
      const blocker = policies.map((policy) => blockerOf(policy, stage, staged)).find(Boolean);
      if (!blocker) return [];
      const message = `It is in stage ${stage}, and waits for stage ${blocker.stage}: in ${blocker.cluster}, ${blocker.obstacle}.`;
      return [[subject, { type: 'waiting', waitsFor: 'stage', message }]];
    });
  });
}
