export type { State } from './cluster/state/state.js';
export { readState } from './commands/project/clusters/providers.js';
export type { RunOptions } from './commands/project/options.js';
export { type AuditOptions, type AuditResult, audit } from './commands/project/runs/audit-project.js';
export { TrueupChart } from './commands/project/runs/chart.js';
export { type PlanResult, plan } from './commands/project/runs/plan-project.js';
export { type RehearseOptions, type RehearseResult, rehearse } from './commands/project/runs/rehearse-project.js';
export { type SynthResult, synth } from './commands/project/runs/synth.js';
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
export type * from './engine/audit/result.js';
export * from './policy/api.js';
export * from './policy/catalog.js';

export type * from './rehearsal/result.js';
