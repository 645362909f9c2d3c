export type { State } from './cluster/state/state.js';
export { TrueupChart } from './commands/project/chart.js';
export { readState } from './commands/project/cluster-sources.js';
export type { RunOptions } from './commands/project/options.js';
export { type PlanResult, plan } from './commands/project/plan-project.js';
export { type SynthResult, synth } from './commands/project/synth.js';
export { type ClaimChange, type DiffOptions, diffClaims } from './commands/pvcs/diff.js';
export type { Claim, ClaimSelection } from './commands/pvcs/select-claims.js';
export { type ClaimStatus, claimStatus, formatClaimStatus, type StatusOptions } from './commands/pvcs/status.js';
export { type WaitOptions, waitForClaims } from './commands/pvcs/wait.js';
export { InputError, type Problem } from './core/base/problems.js';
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
} from './core/plan/plan.js';
export type { RouteName as Route } from './core/plan/routes.js';
export * from './policy/api.js';
export { type ArangoTolerationsOptions, arangoTolerations } from './policy/presets/arango-tolerations.js';
export { kubeblocksConfigRollout } from './policy/presets/kubeblocks-config-rollout.js';
export { type MysqlAgentVersionOptions, mysqlAgentVersion } from './policy/presets/mysql-agent-version.js';
export { type TidbReclaimPolicyOptions, tidbReclaimPolicy } from './policy/presets/tidb-reclaim-policy.js';
export { type ConfigRolloutOptions, configRollout } from './policy/rules/config-rollout.js';
export { type ContainerImageOptions, containerImage } from './policy/rules/container-image.js';
export { type DisruptionBudgetOptions, disruptionBudget } from './policy/rules/disruption-budget.js';
export { type EnsureOptions, ensure } from './policy/rules/ensure.js';
export { type FieldsOptions, fields } from './policy/rules/fields.js';
export { type ImageRegistryOptions, imageRegistry } from './policy/rules/image-registry.js';
export { type NodePoolOptions, nodePool } from './policy/rules/node-pool.js';
export { type ReclaimPolicyOptions, reclaimPolicy } from './policy/rules/reclaim-policy.js';
export { storageRisks } from './policy/rules/storage-risks.js';
export { type TolerationsOptions, tolerations } from './policy/rules/tolerations.js';
export { type VolumeSizeOptions, volumeSize } from './policy/rules/volume-size.js';
