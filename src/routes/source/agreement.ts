import { getOrCreate, groupBy } from '../../base/collections.js';
import { equal } from '../../base/json.js';
import { listOf } from '../../base/words.js';
import { formatPath } from '../../kube/field-path.js';
import type { Hold } from '../../plan/plan.js';
import type { SourceEdit } from '../delivery.js';

export interface EditRequest extends SourceEdit {
  readonly cluster: string;
  /** The id of the object that it is for. */
  readonly object: string;
}

/** The policies whose source edits are refused, by cluster and then by the id of the object. */
export type Vetoes = Map<string, Map<string, Hold[]>>;

/**
 * Lines that deploy several objects, in one cluster or many, change only if all of them ask for the same value. Adds
 * a veto for each request that lacks that, and gives the clusters that have to be planned again.
 */
export function vetoDisputedEdits(requests: readonly EditRequest[], vetoes: Vetoes): Set<string> {
  const wishes = requests.flatMap((request) => request.changes.map((change) => ({ request, change })));
  const byPlace = groupBy(wishes, ({ request, change }) =>
    JSON.stringify([request.file, request.document, request.item, change.path]),
  );
  const affected = new Set<string>();

  for (const group of byPlace.values()) {
    for (const { request, change } of group) {
      const { cluster, object, file, sharedWith } = request;
      const allies = group.filter((other) => equal(other.change.to, change.to)).map((other) => other.request);
      const dissenters = [
        ...sharedWith.clusters
          .filter((name) => !allies.some((ally) => ally.cluster === name))
          .map((name) => `cluster ${name}`),
        ...sharedWith.owners.filter((name) => !allies.some((ally) => ally.cluster === cluster && ally.owner === name)),
        ...sharedWith.objects.filter((id) => !allies.some((ally) => ally.cluster === cluster && ally.object === id)),
        ...group
          .filter((other) => other.request.cluster === cluster && !allies.includes(other.request))
          .map((other) => other.request.object),
      ];
      if (dissenters.length === 0) continue;
      const message = `${formatPath(change.path)} in ${file} also deploys ${listOf([...new Set(dissenters)])}, where this run does not ask for the same value. Apply the policy to all of them in one run, or give each a file of its own.`;
      const holds = getOrCreate(
        getOrCreate(vetoes, cluster, () => new Map()),
        object,
        () => [],
      );
      holds.push({ reason: 'shared-source', policies: change.policies, message });
      affected.add(cluster);
    }
  }
  return affected;
}
