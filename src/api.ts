// What a policy is written with. Built-in rules and presets import nothing else of the engine.
export type { DeepReadonly } from './base/json.js';
export { digest } from './base/json.js';
export type { JsonSchema, Violation } from './base/json-schema.js';
export type { Cluster, ConfigUser, Query, SizeField } from './cluster/cluster.js';
export { annotate } from './kube/annotations.js';
export { type ConfigReference, configReferencesOf } from './kube/config-references.js';
export { type Digests, digestsOf } from './kube/digests.js';
export { type DraftField, describeField, type FieldDescription, fieldsAt } from './kube/draft-fields.js';
export { type AnyObject, controllerOf, idOf, isKind, type ObjectRef } from './kube/identity.js';
export { fitsRepository, formatImage, fullRepositoryOf, type ImageReference, parseImage } from './kube/image.js';
export { kindOf } from './kube/kinds.js';
export { labelFault } from './kube/labels.js';
export { parseQuantity } from './kube/quantity.js';
export { isSelectedBy, type Selector } from './kube/selector.js';
export { mergeTolerations, tolerationFault, withoutTolerations } from './kube/tolerations.js';
export type * from './kube/types.js';
export {
  containersOf,
  ordinalsOf,
  podTemplateOf,
  ROLLING_KINDS,
  splitOrdinal,
  WORKLOAD_KINDS,
} from './kube/workloads.js';
export {
  type ComponentDefinition,
  defineOperator,
  type Operator,
  type OperatorDefinition,
} from './operators/operator.js';
export { definePolicy, defineRule, type Rule, type RuleDefinition } from './policy/define.js';
export type { Match } from './policy/match.js';
export type {
  CheckContext,
  CorrectionContext,
  Policy,
  PolicyBehaviour,
  PolicyOptions,
  Read,
  Reporter,
} from './policy/policy.js';
