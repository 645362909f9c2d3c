import type { Operator } from '../../cluster/operators/operator.js';
import { Store } from '../../cluster/store/store.js';
import { sumOf, unique } from '../../core/base/collections.js';
import { clone } from '../../core/base/json.js';
import { throwProblems } from '../../core/base/problems.js';
import { applyDifferences } from '../../core/kube/diff.js';
import { withField } from '../../core/kube/field-path.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import { kindOf, namesKind } from '../../core/kube/kinds.js';
import type { KubeObject } from '../../core/kube/types.js';
import type { ClusterPlan } from '../../core/plan/plan.js';
import { siteOf } from '../../deliver/owners/facts.js';
import { toAnnotations } from '../../memory/annotations.js';
import { NO_HISTORY } from '../../memory/memory.js';
import { problemsOf } from '../../policy/define/check-policies.js';
import { needsOf } from '../../policy/define/needs.js';
import { type Policy, policiesAmong } from '../../policy/define/policy.js';
import type { Settings } from '../../policy/settings/settings.js';
import { settingsFor } from '../../policy/settings/settings.js';
import { decisionsOf } from '../plan/decision.js';
import { resultOf } from '../plan/result.js';
import { compilePublicTexts } from '../public-texts.js';
import { settleWithoutRepository } from '../settle.js';
import { survey } from '../survey.js';

/** Lists may be nested, so that `[database('a'), database('b')]` works. */
export type Objects = readonly (AnyObject | Objects)[];

export interface TrialOptions {
  /** As in `trueup.yaml`. */
  readonly settings?: Settings;
  /** @default 'test' */
  readonly cluster?: string;
  /** Kinds to treat as not exported. Every other kind that the policies need counts as listed. */
  readonly unlisted?: readonly string[];
  /** @default a fixed key */
  readonly hashKey?: string;
}

export interface Trial {
  readonly plan: ClusterPlan;
  /** How many objects the policies selected. */
  readonly selected: number;
  /** The state once the corrections have been applied. */
  readonly synced: KubeObject[];
}

/** Runs policies on some objects, with every check of the engine, and without any file or cluster. */
export function tryPolicies(
  given: Policy | readonly (Policy | Operator)[],
  state: Objects,
  options: TrialOptions = {},
): Trial {
  const { settings = {}, cluster = 'test', unlisted = [], hashKey = 'trueup/testing' } = options;
  const policies = policiesAmong([given].flat());
  throwProblems(problemsOf(policies));
  const objects = clone((state as unknown[]).flat(Number.POSITIVE_INFINITY)) as KubeObject[];
  const present = unique(objects.map(kindOf));
  const needed = policies
    .flatMap(needsOf)
    .map(({ kind }) => kind)
    .filter((kind) => !present.some((other) => namesKind(kind, other)));
  const listed = unique([...present, ...needed])
    .filter((kind) => !unlisted.includes(kind))
    .map((kind) => ({ kind }));

  const whole = { objects: clone(objects), listed };
  const surveyed = survey({
    store: new Store(cluster, whole, {
      hashKey,
      operators: policies[0]?.operators,
      publicTextsOf: compilePublicTexts(policies, NO_HISTORY),
    }),
    site: siteOf(cluster, whole, settingsFor(settings, cluster), `manifests/${cluster}`),
    policies,
    history: NO_HISTORY,
    today: new Date().toISOString().slice(0, 10),
  });
  const settled = settleWithoutRepository(surveyed);
  const decisions = decisionsOf(surveyed, settled);
  const { plan, selected } = resultOf(surveyed, settled, decisions);

  const synced = new Map(objects.map((object) => [idOf(object), object]));
  for (const { target, delivery } of decisions) {
    const id = idOf(target.live);
    if (!delivery?.memory) continue;
    const corrected = applyDifferences(synced.get(id) ?? target.live, delivery.changes);
    const annotations = delivery.manifest
      ? { ...corrected.metadata.annotations, ...toAnnotations(delivery.memory) }
      : corrected.metadata.annotations;
    synced.set(id, clone(withField(corrected, ['metadata', 'annotations'], annotations)) as KubeObject);
  }
  return {
    plan,
    selected: sumOf([...selected], ([, amount]) => amount),
    synced: [...synced.values()],
  };
}
