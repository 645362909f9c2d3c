import type { Remedy } from '../api.js';

// The policies that several checks share.

export const KEEP_VOLUMES: Remedy = {
  name: 'keep-volumes',
  rule: 'reclaimPolicy',
  options: { policy: 'Retain' },
  why: 'A Delete volume is erased with its claim, as after a mistaken prune. A retained one stays until you delete it.',
};

export const ONE_AT_A_TIME: Remedy = {
  name: 'one-pod-at-a-time',
  rule: 'disruptionBudget',
  options: { maxUnavailable: 1, repair: true },
  why: 'Without a budget a drain may evict all replicas at once, and with too strict a one it never ends.',
};

export const SPREAD_REPLICAS: Remedy = {
  name: 'spread-replicas',
  rule: 'spread',
  options: { across: ['zone', 'host'] },
  why: 'Replicas on one node or in one zone fail together. The spread is a preference, and keeps no pod from starting.',
  restarts: true,
};
