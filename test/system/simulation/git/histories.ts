import fc from 'fast-check';
import { step } from '../../../support/arbitraries.ts';
import { agent, DEDICATED, MAINTENANCE, retain, SPOT, tolerate } from '../../../support/policies.ts';
import { OWNERS_EDITS } from './owners.ts';

const on = (names) => ({ match: { kinds: ['StatefulSet'], names: [names] } });
const set = (name, path, value) => ({ name, rule: 'fields', ...on('*'), set: { [path]: value } });

const tagging = (tag, names, name = 'agent') => ({
  policy: agent(tag, { name, ...on(names) }),
  field: 'agent',
  wants: (image) => image?.endsWith(`:${tag}`) ?? true,
});
const tolerating = (toleration, names) => ({
  policy: tolerate(toleration, on(names)),
  field: 'tolerations',
  wants: (keys) => keys.includes(toleration.key),
});

/** Each with the field that it is about, and whether a value satisfies it. Those of one name are one edited policy. */
export const POLICIES = {
  agent2: tagging('2.0', '*'),
  agent3: tagging('3.0', '*'),
  prodAgent: tagging('3.0', '*-prod'),
  rivalAgent: tagging('4.0', 'helm-prod', 'rival'),
  maintenance: tolerating(MAINTENANCE, '*'),
  spot: tolerating(SPOT, '*-staging'),
  undedicate: {
    policy: { name: 'undedicate', rule: 'tolerations', ...on('*-prod'), remove: [DEDICATED] },
    field: 'tolerations',
    wants: (keys) => !keys.includes(DEDICATED.key),
  },
  priority: {
    policy: set('priority', 'spec.template.spec.priorityClassName', 'database'),
    field: 'priority',
    wants: (name) => name === 'database',
  },
  team: { policy: set('team', 'metadata.labels.team', 'data'), field: 'team', wants: (team) => team === 'data' },
  immutable: { policy: set('service', 'spec.serviceName', 'other'), field: 'service', wants: () => false },
  retain: {
    policy: retain({ match: { kinds: ['PersistentVolume'] } }),
    field: 'reclaim',
    wants: (policy) => policy === 'Retain',
  },
  refusedDelete: {
    policy: retain({ policy: 'Delete', match: { kinds: ['PersistentVolume'] } }),
    field: 'reclaim',
    wants: (policy) => policy === 'Delete',
  },
};

export function selects({ policy: { match } }, name) {
  const [pattern = '*'] = match.names ?? [];
  const isVolume = name === 'volume';
  return isVolume === match.kinds.includes('PersistentVolume') && name.endsWith(pattern.replace('*', ''));
}

const policySet = fc.uniqueArray(fc.constantFrom(...Object.keys(POLICIES), 'agent2', 'maintenance'), {
  minLength: 1,
  maxLength: 4,
  selector: (key) => POLICIES[key].policy.name,
});
const branch = fc.constantFrom('quiet', 'restarts', 'only');
const isStale = fc.constantFrom(false, false, false, true);
const index = fc.nat(3);

const steps = fc.oneof(
  step(4, 'changePolicies', { policies: policySet }),
  step(7, 'correct', { isStale, syncs: fc.boolean() }),
  step(4, 'open', { branch, isStale, index }),
  step(4, 'merge', { index }),
  step(3, 'sync', { only: fc.constantFrom('', '', 'staging', 'prod'), becomesReady: fc.boolean() }),
  step(8, 'editAsOwner', {
    source: fc.constantFrom('plain', 'kustomize', 'helm'),
    edit: fc.constantFrom(...OWNERS_EDITS),
    isForProduction: fc.boolean(),
    // Older than what the policies ask for, or newer.
    tag: fc.constantFrom('1.5', '9.0'),
  }),
  step(4, 'changeByHand', { index: fc.nat(5) }),
  step(3, 'undo', { index }),
  step(1, 'revert'),
  step(1, 'runWithoutWorkloads'),
  step(1, 'runOnBrokenState'),
);

export const histories = fc.record({
  layout: fc.record({
    isDedicated: fc.boolean(),
    // Whether production sets the agent's tag in a file of its own.
    pinsAgent: fc.boolean(),
    lineEnd: fc.constantFrom('\n', '\n', '\r\n'),
    isFlux: fc.boolean(),
  }),
  hasStages: fc.boolean(),
  maxWorkloads: fc.constantFrom(undefined, undefined, 1, 2),
  takesSnapshots: fc.boolean(),
  policies: policySet,
  steps: fc.array(steps, { minLength: 1, maxLength: 10, size: 'max' }),
});
