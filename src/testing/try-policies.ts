import { unique } from '../base/collections.js';
import { clone } from '../base/json.js';
import { throwProblems } from '../base/problems.js';
import { Store } from '../cluster/store.js';
import { applyDifferences } from '../kube/diff.js';
import { withField } from '../kube/field-path.js';
import { type AnyObject, idOf } from '../kube/identity.js';
import { kindOf, namesKind } from '../kube/kinds.js';
import type { KubeObject } from '../kube/types.js';
import { toAnnotations } from '../memory/annotations.js';
import { NO_HISTORY } from '../memory/memory.js';
import type { ClusterPlan } from '../plan/plan.js';
import { problemsOf } from '../policy/check-policies.js';
import { needsOf } from '../policy/needs.js';
import type { Policy } from '../policy/policy.js';
import { NO_REPOSITORY } from '../routes/source/repository.js';
import { type Settings, settingsFor } from '../settings/settings.js';
import { ClusterPlanner } from '../synthesis/cluster-planner.js';
import { resultOf } from '../synthesis/cluster-result.js';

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
  /** How many objects the policies took up. */
  readonly selected: number;
  /** The state once the corrections have been applied. */
  readonly synced: KubeObject[];
}

/** Runs policies on some objects, with every check of the engine, and without any file or cluster. */
export function tryPolicies(given: Policy | readonly Policy[], state: Objects, options: TrialOptions = {}): Trial {
  const { settings = {}, cluster = 'test', unlisted = [], hashKey = 'trueup/testing' } = options;
  const policies = [given].flat();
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

  const planner = new ClusterPlanner({
    store: new Store(cluster, { objects: clone(objects), listed }, hashKey),
    policies,
    settings: settingsFor(settings, cluster),
    history: NO_HISTORY,
    repository: NO_REPOSITORY,
    output: { fromProject: `manifests/${cluster}`, fromRepository: `manifests/${cluster}` },
    today: new Date().toISOString().slice(0, 10),
  });
  const { plan, selected } = resultOf(planner);

  const synced = new Map(objects.map((object) => [idOf(object), object]));
  for (const [id, { live, delivery }] of planner.decisions) {
    if (!delivery?.memory) continue;
    const corrected = applyDifferences(synced.get(id) ?? live, delivery.changes);
    const annotations = { ...corrected.metadata.annotations, ...toAnnotations(delivery.memory) };
    synced.set(id, clone(withField(corrected, ['metadata', 'annotations'], annotations)) as KubeObject);
  }
  return {
    plan,
    selected: [...selected.values()].reduce((sum, amount) => sum + amount, 0),
    synced: [...synced.values()],
  };
}
