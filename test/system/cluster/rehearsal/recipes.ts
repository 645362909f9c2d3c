import fc from 'fast-check';
import { runs, step } from '../../../support/arbitraries.ts';

// A recipe is a small cluster in short. Where it names a node or a workload, any number does: they are counted round.

const oneOf = fc.constantFrom;
const oneIn = (times, arbitrary = fc.constant(true)) =>
  fc.oneof({ weight: times - 1, arbitrary: fc.constant(undefined) }, arbitrary);
const some = (arbitrary, minLength, maxLength) => fc.array(arbitrary, { minLength, maxLength, size: 'max' });
const index = fc.nat(59);

const zone = oneOf('a', 'a', 'b', 'b', 'c');
const pool = oneOf('db', 'db', 'web');
const node = fc.record({
  zone,
  pool,
  rack: oneIn(2, oneOf('r1', 'r2')),
  taint: oneIn(6, oneOf('NoSchedule', 'NoSchedule', 'PreferNoSchedule')),
  cpu: oneOf('1', '2', '2', '4', '8'),
  memory: oneOf('2Gi', '4Gi', '8Gi', '16Gi'),
  pods: oneOf('3', '5', '110', '110'),
  maxVolumes: oneIn(4, oneOf(1, 2)),
});

const domain = oneOf('host', 'host', 'zone', 'zone', 'rack');
const policy = oneIn(2, oneOf('Honor', 'Ignore'));

/** What a pod's template may ask for. The gate's test changes one of these. */
const WISHES = {
  requests: fc.record({ cpu: oneOf('100m', '250m', '500m', '1', '1500m'), memory: oneOf('128Mi', '512Mi', '2Gi') }),
  pool,
  zones: fc.record({ operator: oneOf('In', 'NotIn'), values: some(zone, 1, 2) }),
  tolerates: oneOf('dedicated', 'dedicated', 'dedicated', 'dedicated', 'everything'),
  priority: oneOf('high', 'high', 'low', 'polite'),
  apart: fc.record({ domain, from: oneIn(3, index) }),
  near: fc.record({ domain, to: oneIn(2, index) }),
  spread: fc.record({
    domain,
    maxSkew: oneOf(1, 1, 2),
    minDomains: oneIn(4, oneOf(2, 3)),
    nodeTaintsPolicy: policy,
    nodeAffinityPolicy: policy,
    isSoft: oneIn(8),
    byRevision: oneIn(4),
    overAll: oneIn(6),
  }),
  hostPort: oneOf(80, 80, 443),
  account: fc.constant('own'),
  runtime: fc.constant('sandbox'),
  config: fc.constant('settings'),
  sidecar: fc.record({ cpu: oneOf('100m', '500m'), form: oneOf('container', 'init', 'native') }),
};

const RARITY = { pool: 6, zones: 8, tolerates: 3, priority: 4, apart: 4, near: 10, spread: 4, hostPort: 10 };
const wishes = fc.record({
  ...Object.fromEntries(Object.entries(WISHES).map(([key, wish]) => [key, oneIn(RARITY[key] ?? 6, wish)])),
  requests: fc.oneof({ weight: 7, arbitrary: WISHES.requests }, fc.constant(undefined)),
  hasLimits: oneIn(4),
  isHardened: oneIn(3),
  hasScratch: oneIn(8),
});

const replicas = oneOf(1, 2, 2, 3, 3, 4);
const storage = oneOf('zonal', 'zonal', 'network', 'network', 'local');
const workload = fc.oneof(
  step(7, 'StatefulSet', { wishes, replicas, isParallel: fc.boolean(), storage: fc.option(storage, { freq: 3 }) }),
  step(7, 'Deployment', {
    wishes,
    replicas,
    storage: oneIn(6, storage),
    isForOnePod: oneIn(3),
    strategy: oneOf('default', 'default', 'Recreate', 'no surge', 'surge of one'),
  }),
  step(2, 'DaemonSet', { wishes }),
  step(1, 'Job', { wishes, backoffLimit: oneOf(0, 1, 6) }),
  step(1, 'Pod', { wishes }),
);

const budget = fc.record({
  /** Without a workload, it selects all pods. */
  workload: fc.option(index, { freq: 8, nil: undefined }),
  limit: oneOf(
    ...[0, 1, 1, 1, 1, 2, '25%', '50%', '100%'].map((maxUnavailable) => ({ maxUnavailable })),
    ...[0, 1, 1, 2, 2, '50%', '60%', '100%'].map((minAvailable) => ({ minAvailable })),
    {},
  ),
  unhealthyPodEvictionPolicy: oneIn(3, oneOf('AlwaysAllow', 'IfHealthyBudget')),
});

/** What has happened since the pods were made. */
const wear = fc.oneof(
  step(4, 'unready', { pod: index }),
  step(1, 'finished', { pod: index }),
  step(5, 'gone', { what: oneOf('priority', 'account', 'runtime', 'config') }),
  step(2, 'claimDeleted', { claim: index }),
  step(3, 'quota', { resource: oneOf('pods', 'requests.cpu', 'limits.memory'), spare: oneOf(-1, 0, 0, 1) }),
  step(3, 'limitRange', { form: oneOf('max', 'min', 'defaultLimit', 'defaultRequest', 'ratio') }),
  step(2, 'podSecurity', { level: oneOf('baseline', 'restricted') }),
  step(1, 'reprioritized'),
  step(1, 'cordoned', { node: index }),
  step(1, 'tainted', { node: index }),
  step(1, 'relabelled', { node: index }),
);

const cluster = {
  nodes: some(node, 3, 6),
  workloads: some(workload, 2, 5),
  wear: fc.oneof(some(wear, 0, 1), some(wear, 0, 2)),
};

const scenario = fc.oneof(
  step(7, 'drain', { nodes: fc.oneof(some(index, 1, 1), some(index, 1, 3)) }),
  step(1, 'upgrade', { surge: oneOf(0, 1, 1, 2) }),
  step(2, 'outage', { nodes: some(index, 1, 2) }),
);

export const scenarioRecipes = fc.record({ ...cluster, budgets: some(budget, 0, 2), scenario });

const change = fc.oneof(
  ...Object.entries(WISHES).map(([key, wish]) => fc.record({ [key]: wish })),
  fc.record({ requests: fc.record({ cpu: oneOf('1', '2', '3'), memory: oneOf('1Gi', '4Gi') }) }),
  fc.record({ pool: oneOf('db', 'web', 'gone') }),
  fc.record({ apart: WISHES.apart }),
  fc.record({ spread: WISHES.spread }),
  oneOf({ priority: 'misspelt' }, { account: 'misspelt' }, { config: 'misspelt' }, { tolerates: undefined }),
);

export const changeRecipes = fc.record({ ...cluster, budgets: some(budget, 0, 1), target: index, change });

export const sample = (recipes, amount) => fc.sample(recipes, { ...runs(amount), unbiased: true });

export const pick = (list, number) => list[number % list.length];
