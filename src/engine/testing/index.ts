export * from './builders.js';
export { expectPolicy, type PolicyCase, testPolicy } from './test-policy.js';
export { type Objects, type Trial, type TrialOptions, tryPolicies } from './try-policies.js';
