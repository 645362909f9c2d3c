import type { Rule } from './api.js';
import { arangoTolerations } from './presets/arango-tolerations.js';
import { kubeblocksConfigRollout } from './presets/kubeblocks-config-rollout.js';
import { mysqlAgentVersion } from './presets/mysql-agent-version.js';
import { tidbReclaimPolicy } from './presets/tidb-reclaim-policy.js';
import { configRollout } from './rules/config-rollout.js';
import { containerImage } from './rules/container-image.js';
import { disruptionBudget } from './rules/disruption-budget.js';
import { fields } from './rules/fields.js';
import { imageRegistry } from './rules/image-registry.js';
import { nodePool } from './rules/node-pool.js';
import { reclaimPolicy } from './rules/reclaim-policy.js';
import { rightSize } from './rules/right-size.js';
import { spread } from './rules/spread.js';
import { storageRisks } from './rules/storage-risks.js';
import { tolerations } from './rules/tolerations.js';
import { volumeSize } from './rules/volume-size.js';

export { type ArangoTolerationsOptions, arangoTolerations } from './presets/arango-tolerations.js';
export { kubeblocksConfigRollout } from './presets/kubeblocks-config-rollout.js';
export { type MysqlAgentVersionOptions, mysqlAgentVersion } from './presets/mysql-agent-version.js';
export { type TidbReclaimPolicyOptions, tidbReclaimPolicy } from './presets/tidb-reclaim-policy.js';
export { type ConfigRolloutOptions, configRollout } from './rules/config-rollout.js';
export { type ContainerImageOptions, containerImage } from './rules/container-image.js';
export { type DisruptionBudgetOptions, disruptionBudget } from './rules/disruption-budget.js';
export { type EnsureOptions, ensure } from './rules/ensure.js';
export { type FieldsOptions, fields } from './rules/fields.js';
export { type ImageRegistryOptions, imageRegistry } from './rules/image-registry.js';
export { type NodePoolOptions, nodePool } from './rules/node-pool.js';
export { type ReclaimPolicyOptions, reclaimPolicy } from './rules/reclaim-policy.js';
export { type RightSizeOptions, rightSize } from './rules/right-size.js';
export { type SpreadOptions, spread } from './rules/spread.js';
export { storageRisks } from './rules/storage-risks.js';
export { type TolerationsOptions, tolerations } from './rules/tolerations.js';
export { type VolumeSizeOptions, volumeSize } from './rules/volume-size.js';

/** Everything that `rule:` may name. The package exports all of this file, apart from a default export. */
export default [
  reclaimPolicy,
  containerImage,
  tolerations,
  fields,
  nodePool,
  imageRegistry,
  disruptionBudget,
  spread,
  rightSize,
  volumeSize,
  configRollout,
  storageRisks,
  tidbReclaimPolicy,
  mysqlAgentVersion,
  kubeblocksConfigRollout,
  arangoTolerations,
] as readonly Rule[];
