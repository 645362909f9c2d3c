import type { Store } from '../../cluster/store/store.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { policiesOf } from '../../core/plan/change.js';
import { deliveryOf } from '../../deliver/delivery.js';
import type { Attempts, Stopped, Stops } from '../../deliver/stops.js';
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
  /** Those that are rolled out and healthy. */
  readonly done: number;
  /** Why it is not finished. */
  readonly obstacle?: string;
  /** Some of its restarts are still to come, or to end. */
  readonly isUnderWay: boolean;
}

export interface Staged {
  readonly targets: readonly Target[];
  /** In their order. */
  readonly stages: readonly Stage[];
  /** Undefined if there are no stages. */
  stageOf(live: AnyObject): string | undefined;
  /** Of every cluster that is known. */
  readonly progress: readonly StageProgress[];
}

/** The first stage that matches. A pod goes with its workload, and an operator's resource with its children. */
export function compileStages(stages: readonly Stage[], store: Store): Staged['stageOf'] {
  const matchers = stages.map(({ name, match = {} }) => ({ name, mismatchOf: compileMatch(match, store) }));
  return (live) => {
    if (matchers.length === 0) return undefined;
    const children = store.operated.of(live)?.parts.flatMap((part) => part.children) ?? [];
    const family = [store.workloadOf(live) ?? live, ...children];
    return matchers.find(({ mismatchOf }) => family.some((member) => !mismatchOf(member)))?.name;
  };
}

/** The stages that may have objects in a cluster, told without its state. */
export function stagesIn(cluster: string, stages: readonly Stage[]): Stage[] {
  const possible = stages.filter(({ match = {} }) => matchesCluster(match, cluster));
  const takingAll = possible.findIndex(({ match = {} }) => Object.keys(match).every((key) => key === 'clusters'));
  return takingAll === -1 ? possible : possible.slice(0, takingAll + 1);
}

/** What keeps a policy's restarts out of a stage: the first of the earlier ones that is not finished. */
export function blockerOf(
  policy: string,
  stage: string | undefined,
  { stages, progress }: Pick<Staged, 'stages' | 'progress'>,
): StageProgress | undefined {
  const unfinished = progress.filter((one) => one.policy === policy && one.obstacle);
  return stages
    .slice(
      0,
      Math.max(
        0,
        stages.findIndex(({ name }) => name === stage),
      ),
    )
    .flatMap(({ name }) => unfinished.filter((one) => one.stage === name))[0];
}

export function stageWaits(staged: Staged, attempts: Attempts, stops: Stops): Stopped[] {
  if (staged.stages.length === 0) return [];
  return staged.targets.flatMap((target) => {
    const delivery = deliveryOf(attempts.get(target));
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
