import { groupBy } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import { count } from '../../core/base/words.js';
import { getField } from '../../core/kube/field-path.js';
import { idOf } from '../../core/kube/identity.js';
import { claimVolumesOf } from '../../core/kube/workloads.js';
import type { Wave } from '../../core/plan/plan.js';
import { deliveryTo } from '../../deliver/delivery.js';
import type { Target } from '../../deliver/target.js';
import { isInGit } from '../../deliver/target.js';
import type { Exception } from '../../policy/settings/settings.js';
import { restartsOfDelivery, sideRestartersOf } from '../gates/restarts.js';
import { planWaves, progressOfTarget, rollingFieldsOf } from '../gates/waves.js';
import type { Settled } from '../settle.js';
import type { Survey } from '../survey.js';

/** The plan warns if more databases than this restart in one merge. */
const MANY_DATABASES = 5;

/** What a plan says of how many workloads restart at once. */
export interface Pace {
  readonly wave?: Wave;
  /** The exceptions that free a place in the wave. */
  readonly excuses: readonly Exception[];
  readonly steps: readonly string[];
  risksOf(target: Target): string[];
}

export function paceOf(survey: Survey, settled: Settled): Pace {
  const waves = planWaves(survey, settled.attempts, settled.stops);
  if (!waves) return { excuses: [], steps: [], risksOf: compileRisks(survey.targets, settled) };
  const { wave, excuses } = waves;
  const steps = overfullSteps(survey, wave, settled);
  return { wave: steps.length > 0 ? { ...wave, isOverfull: true } : wave, excuses, steps, risksOf: () => [] };
}

function compileRisks(targets: readonly Target[], { attempts }: Settled): Pace['risksOf'] {
  const keepsData = ({ live, operated }: Target) =>
    operated ? operated.parts.some(({ component }) => component.volumes.length > 0) : claimVolumesOf(live).length > 0;
  const databases = new Set(
    targets.filter((target) => keepsData(target) && restartsOfDelivery(target, deliveryTo(target, attempts)) > 0),
  );
  const risk = `${databases.size} databases restart at once. To restart a few at a time, set rollout.maxWorkloads in trueup.yaml.`;
  return (target) => (databases.size > MANY_DATABASES && databases.has(target) ? [risk] : []);
}

/**
 * Two branches may each fill the same wave, and overfill it once merged. The record at `--base` tells which restarts
 * this branch adds.
 */
function overfullSteps(
  { targets, history: { base }, stageOf, store }: Survey,
  { inFlight, maxWorkloads }: Wave,
  { attempts }: Settled,
): string[] {
  if (!base) return [];
  const ids = new Set(inFlight.map(({ object }) => idOf(object)));
  const isAsAtBase = ({ live, standing }: Target) => standing.record?.revision === base.get(idOf(live))?.revision;
  const hadPlace = (target: Target) => {
    const earlier = base.get(idOf(target.live));
    const fields = earlier ? rollingFieldsOf(target, earlier) : [];
    const isUnsynced = fields.some(({ path, value }) => !equal(getField(target.standing.baseline, path), value));
    return isUnsynced || (fields.length > 0 && progressOfTarget(target, store) !== undefined);
  };
  const waves = groupBy(
    targets.filter(({ live }) => ids.has(idOf(live))),
    ({ live }) => stageOf(live),
  );
  return [...waves].flatMap(([stage, own]) => {
    const added = own.filter((target) => !isAsAtBase(target) && !hadPlace(target));
    // One edit of an app's files may change more workloads than a wave has places.
    const withSync = added.flatMap((target) => sideRestartersOf(deliveryTo(target, attempts)));
    const mayBeBundle = own.every(
      (target) => isInGit(target) && (!isAsAtBase(target) || withSync.includes(target.live)),
    );
    if (own.length <= maxWorkloads || added.length === 0 || mayBeBundle) return [];
    return `With the ${count(added.length, 'workload')} that this branch restarts, the wave${stage ? ` of stage ${stage}` : ''} has ${own.length}, and rollout.maxWorkloads is ${maxWorkloads}. Start the branch again from its base, and run trueup synth there.`;
  });
}
