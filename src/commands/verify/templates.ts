import { withKnownOperators } from '../../cluster/operators/catalog.js';
import { standInFor } from '../../cluster/operators/stand-in.js';
import type { Kubectl } from '../../cluster/state/live/kubectl.js';
import { readLive } from '../../cluster/state/live/read-live.js';
import { replicasOf } from '../../cluster/store/rollout.js';
import { Store } from '../../cluster/store/store.js';
import { unique } from '../../core/base/collections.js';
import type { DeepReadonly } from '../../core/base/json.js';
import { equal } from '../../core/base/json.js';
import { applyDifferences } from '../../core/kube/diff.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import type { Pod, StatefulSet, Workload } from '../../core/kube/types.js';
import { isWorkload, podSpecPathOf, podTemplateOf } from '../../core/kube/workloads.js';
import type { Memory } from '../../memory/memory.js';
import { childNeedsOf } from '../../policy/define/needs.js';
import { nextPodOf } from './next-pod.js';

/** An object as the API server would store it after the sync. */
export interface DryRunResult {
  /** Undefined for an object that is to be created. */
  readonly live?: AnyObject;
  readonly after: AnyObject;
  readonly memory?: Memory;
  /** The other objects that the same sync applies. */
  readonly alongside: readonly AnyObject[];
}

/** A pod template that the sync changes, as one pod of each version. */
export interface ChangedTemplate {
  readonly result: DryRunResult;
  readonly pod: Pod;
  readonly oldPod?: Pod;
  /** How many pods of the old version exist. */
  readonly running: number;
}

/** The changed templates of workloads, and those that known operators will make of their changed resources. */
export async function changedTemplatesOf(
  results: readonly DryRunResult[],
  kubectl: Kubectl,
): Promise<{ templates: ChangedTemplate[]; unseen: AnyObject[] }> {
  const operators = withKnownOperators().filter(({ kind }) =>
    results.some(({ live }) => live && kindOf(live) === kind),
  );
  const operated = results.filter(({ live }) => live && operators.some(({ kind }) => kind === kindOf(live)));
  const needs = childNeedsOf(operators, unique(operated.flatMap(({ after }) => after.metadata.namespace ?? [])));
  const children = needs.length > 0 ? await readLive(kubectl, { needs }) : { objects: [], listed: [] };
  const store = new Store(kubectl.context, children);
  const unseen = new Set<AnyObject>();

  const templates = results.flatMap((result) => {
    const { live, after } = result;
    if (isWorkload(after)) return changeBetween(result, live as typeof after | undefined, after);
    return ((live && store.operated.of(live)?.parts) ?? []).flatMap((part) => {
      const [old, now] = [part.resource, after].map((version) => asTemplate(standInFor(version, part)));
      const changes = now ? changeBetween(result, old, now) : [];
      if (changes.length > 0 && !store.knows(part.component.kind)) unseen.add(after);
      return part.children.length > 0 ? changes : [];
    });
  });
  return { templates, unseen: [...unseen] };
}

function changeBetween(
  result: DryRunResult,
  before: DeepReadonly<Workload> | undefined,
  after: DeepReadonly<Workload>,
): ChangedTemplate[] {
  const [old, template] = [before && podTemplateOf(before), podTemplateOf(after)];
  if (!template || equal(old, template)) return [];
  const running = before?.kind === 'CronJob' ? (before.status?.active?.length ?? 0) : before && replicasOf(before);
  return [{ result, pod: nextPodOf(after, template), oldPod: old && nextPodOf(after, old), running: running ?? 0 }];
}

/** A stand-in may be copied from a running pod, and admission refuses a new pod that brings what it would fill in. */
function asTemplate(standIn: StatefulSet): StatefulSet {
  const filledIn = ['priority', 'preemptionPolicy', 'overhead', 'ephemeralContainers'];
  return applyDifferences(
    standIn,
    filledIn.map((key) => ({ path: [...podSpecPathOf(standIn), key], to: undefined })),
  );
}
