// What a policy is written with. Built-in rules, presets and checks import nothing else of the engine.

export {
  type ComponentDefinition,
  defineOperator,
  type Operator,
  type OperatorDefinition,
} from '../cluster/operators/operator.js';
export type { Covered, DisruptionBudget } from '../cluster/store/budget-coverage.js';
export type { Cluster, ConfigUser, OperatorSource, Query, SizeField } from '../cluster/store/cluster.js';
export type { DeepReadonly } from '../core/base/json.js';
export { digest } from '../core/base/json.js';
export type { JsonSchema, Violation } from '../core/base/json-schema.js';
export { annotate } from '../core/kube/annotations.js';
export { type ConfigReference, configReferencesOf } from '../core/kube/config-references.js';
export { databaseIn, isCache } from '../core/kube/database-images.js';
export { type Digests, digestsOf } from '../core/kube/digests.js';
export { type DraftField, describeField, type FieldDescription, fieldsAt } from '../core/kube/draft-fields.js';
export { type AnyObject, controllerOf, idOf, isKind, type ObjectRef, refOf } from '../core/kube/identity.js';
export { fitsRepository, formatImage, fullRepositoryOf, type ImageReference, parseImage } from '../core/kube/image.js';
export { kindOf } from '../core/kube/kinds.js';
export { labelFault } from '../core/kube/labels.js';
export { parseQuantity } from '../core/kube/quantity.js';
export { excludeEachOther, isSelectedBy, type Selector } from '../core/kube/selector.js';
export { mergeTolerations, tolerationFault, withoutTolerations } from '../core/kube/tolerations.js';
export type * from '../core/kube/types.js';
export {
  AUTOSCALER,
  claimVolumesOf,
  containersOf,
  ordinalsOf,
  podTemplateOf,
  ROLLING_KINDS,
  splitOrdinal,
  WORKLOAD_KINDS,
} from '../core/kube/workloads.js';
export { type BudgetLimits, desiredHealthyOf, limitLike } from '../rehearsal/evict/arithmetic.js';
export type { Outage, UpgradeTroubles } from '../rehearsal/foresight.js';
export { canRunOn } from '../rehearsal/place/can-run-on.js';
export {
  type AuditCheck,
  type AuditContext,
  type AuditedWorkload,
  type AuditHarm,
  type CheckDefinition,
  defineCheck,
  type FindingDetails,
  type Remedy,
} from './define/check.js';
export { definePolicy, defineRule, type Rule, type RuleDefinition } from './define/define.js';
export type { Match } from './define/match.js';
export type {
  CheckContext,
  CorrectionContext,
  Policy,
  PolicyBehaviour,
  PolicyOptions,
  Read,
  Reporter,
} from './define/policy.js';
