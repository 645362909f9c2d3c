export * from './api.js';
export { InputError, type Problem } from './base/problems.js';
export type { Route } from './memory/memory.js';
export type {
  ClusterPlan,
  FieldChange,
  Finding,
  Gap,
  Held,
  HoldReason,
  Plan,
  PlannedChange,
  PolicyRollout,
  Undelivered,
  Waiting,
  Wave,
  Withdrawal,
} from './plan/plan.js';
export { type ArangoTolerationsOptions, arangoTolerations } from './presets/arango-tolerations.js';
export { kubeblocksConfigRollout } from './presets/kubeblocks-config-rollout.js';
export { type MysqlAgentVersionOptions, mysqlAgentVersion } from './presets/mysql-agent-version.js';
export { type TidbReclaimPolicyOptions, tidbReclaimPolicy } from './presets/tidb-reclaim-policy.js';
export { TrueupChart } from './project/chart.js';
export { readState } from './project/cluster-sources.js';
export type { RunOptions } from './project/options.js';
export { type PlanResult, plan } from './project/plan-project.js';
export { type SynthResult, synth } from './project/synth.js';
export { type ClaimChange, type DiffOptions, diffClaims } from './pvcs/diff.js';
export type { Claim, ClaimSelection } from './pvcs/select-claims.js';
export { type ClaimStatus, claimStatus, formatClaimStatus, type StatusOptions } from './pvcs/status.js';
export { type WaitOptions, waitForClaims } from './pvcs/wait.js';
export { type ConfigRolloutOptions, configRollout } from './rules/config-rollout.js';
export { type ContainerImageOptions, containerImage } from './rules/container-image.js';
export { type DisruptionBudgetOptions, disruptionBudget } from './rules/disruption-budget.js';
export { type EnsureOptions, ensure } from './rules/ensure.js';
export { type FieldsOptions, fields } from './rules/fields.js';
export { type ImageRegistryOptions, imageRegistry } from './rules/image-registry.js';
export { type NodePoolOptions, nodePool } from './rules/node-pool.js';
export { type ReclaimPolicyOptions, reclaimPolicy } from './rules/reclaim-policy.js';
export { storageRisks } from './rules/storage-risks.js';
export { type TolerationsOptions, tolerations } from './rules/tolerations.js';
export { type VolumeSizeOptions, volumeSize } from './rules/volume-size.js';
export type { State } from './state/state.js';
