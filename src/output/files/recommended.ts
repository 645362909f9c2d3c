import { printable } from '../../core/base/text.js';
import { count } from '../../core/base/words.js';
import { onOneLine, writeKubernetesYaml } from '../../core/kube/write-yaml.js';
import type { ClusterAudit, Recommendation } from '../../engine/audit/result.js';

const HEAD = [
  'Written by trueup audit --write, and yours to edit. trueup plan shows what these policies would change.',
  'An exclude lists what a policy cannot change, would change in vain or for the worse, or has an exception for.',
];

const commentOf = (lines: readonly string[]) => lines.map((line) => `# ${printable(line)}\n`).join('');

/** The policy file that `trueup audit --write` saves. In a fleet, each policy is for the cluster that it was tried on. */
export function recommendedFile(clusters: readonly ClusterAudit[], isFleet: boolean): string {
  const entries = clusters.flatMap(({ name, recommended }) => recommended.map((one) => entryOf(one, isFleet && name)));
  return [commentOf(HEAD), ...entries].join('\n');
}

function entryOf({ policy, why, fixes, restarts, warning }: Recommendation, cluster: string | false): string {
  const match = Object.entries({ ...(cluster && { clusters: [cluster] }), ...policy.match }).map(([key, value]) => [
    key,
    key === 'exclude'
      ? (value as unknown as object[]).map((one) => onOneLine({ ...one }))
      : onOneLine(structuredClone(value)),
  ]);
  const effect = restarts > 0 ? `RESTARTS ${count(restarts, 'pod')}` : 'restarts nothing';
  const comment = commentOf([
    why,
    `It fixes ${count(fixes, 'finding')}, and ${effect}.`,
    ...(warning ? [warning] : []),
  ]);
  const keys = Object.entries(policy).map(([key, value]) => [
    key,
    Array.isArray(value) ? onOneLine([...value]) : value,
  ]);
  return comment + writeKubernetesYaml([{ ...Object.fromEntries(keys), match: Object.fromEntries(match) }]);
}
