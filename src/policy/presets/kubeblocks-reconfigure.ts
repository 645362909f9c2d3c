import { type AnyObject, type ConfigMap, digestsOf } from '../api.js';

/** KubeBlocks' own hash of the data. Undefined if the data has a credential, which that hash could give away. */
export function hashOf(configMap: ConfigMap): string | undefined {
  const fnv32 = digestsOf(configMap)?.fnv32;
  return fnv32 === undefined ? undefined : [...String(fnv32)].map((digit) => '456789bcdf'[Number(digit)]).join('');
}

/**
 * Whether KubeBlocks has brought the present data into effect, or is doing so. It reloads what can be reloaded and
 * restarts for the rest, so a further restart is never needed.
 */
export function isReconfigured(configMap: ConfigMap, owner: AnyObject): boolean {
  const { labels = {}, annotations = {} } = configMap.metadata;
  const applied = labels['config.kubeblocks.io/config-hash'];
  if (!applied) return false;

  const revision = annotations['config.kubeblocks.io/configuration-revision'];
  const outcome = (revision && annotations[`config.kubeblocks.io/revision-reconcile-phase-${revision}`]) ?? '';
  if (/"phase":"(Upgrading|FailedAndRetry)"/.test(outcome)) return true;
  // KubeBlocks labels a recreated ConfigMap with its hash at once, without reloading anything.
  if (outcome.includes('"message":"phase: created"')) return false;

  const hash = hashOf(configMap);
  if (hash) return hash === applied;
  // Without a hash, go by the version: KubeBlocks 1.0 applies every change, earlier ones only with a ConfigConstraint.
  return owner.apiVersion.endsWith('/v1') || 'config.kubeblocks.io/config-constraints-name' in labels;
}
