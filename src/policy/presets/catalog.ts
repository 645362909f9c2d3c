import type { Rule } from '../api.js';
import { configRollout } from '../rules/config-rollout.js';
import { containerImage } from '../rules/container-image.js';
import { disruptionBudget } from '../rules/disruption-budget.js';
import { fields } from '../rules/fields.js';
import { imageRegistry } from '../rules/image-registry.js';
import { nodePool } from '../rules/node-pool.js';
import { reclaimPolicy } from '../rules/reclaim-policy.js';
import { storageRisks } from '../rules/storage-risks.js';
import { tolerations } from '../rules/tolerations.js';
import { volumeSize } from '../rules/volume-size.js';
import { arangoTolerations } from './arango-tolerations.js';
import { kubeblocksConfigRollout } from './kubeblocks-config-rollout.js';
import { mysqlAgentVersion } from './mysql-agent-version.js';
import { tidbReclaimPolicy } from './tidb-reclaim-policy.js';

/** Everything that `rule:` may name. */
export const CATALOG: readonly Rule[] = [
  reclaimPolicy,
  containerImage,
  tolerations,
  fields,
  nodePool,
  imageRegistry,
  disruptionBudget,
  volumeSize,
  configRollout,
  storageRisks,
  tidbReclaimPolicy,
  mysqlAgentVersion,
  kubeblocksConfigRollout,
  arangoTolerations,
];
