import { type AnyObject, type ConfigMap, digestsOf } from '../api.js';

/** KubeBlocks' own hash of the data. A ConfigMap with a credential has none here, since it has no key. */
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
  // A ConfigMap that is made anew gets the label at once, and nothing is reloaded.
  if (outcome.includes('"message":"phase: created"')) return false;

  const hash = hashOf(configMap);
  if (hash) return hash === applied;
  // With no hash to compare: 1.0 takes up every change, and earlier versions those under a ConfigConstraint.
  return owner.apiVersion.endsWith('/v1') || 'config.kubeblocks.io/config-constraints-name' in labels;
}
