import type { HostPort, PodSketch } from '../../cluster/sketches/pod.js';
import { perObject } from '../../core/base/collections.js';
import type { Amounts } from '../../core/kube/amounts.js';
import { formatAmount } from '../../core/kube/amounts.js';
import type { SimulatedNode } from '../simulation.js';
import type { Filter, NodeCheck } from './filter.js';

export function allocatableOf({ allocatable, isTailored }: SimulatedNode, resource: string): number {
  return allocatable[resource] ?? (isTailored ? Number.POSITIVE_INFINITY : 0);
}

/** The pods of one template share their requests. */
const requested = perObject((requests: Amounts) =>
  Object.entries(requests)
    .filter(([, amount]) => amount > 0)
    .map(([resource, amount]) => ({
      resource,
      amount,
      fault: `has less ${resource} left than the ${formatAmount(resource, amount)} that it requests`,
    })),
);

/** Whether the pod would fit the node if that were empty. */
export const nodeSize: Filter = {
  reason: 'no-node',
  endsWith: 'room',
  fix: 'Add a larger node, or lower its requests.',
  prepare: checkSize,
};

export function checkSize({ requests }: PodSketch): NodeCheck {
  const amounts = requested(requests);
  return (node) => {
    for (const { resource, amount } of amounts)
      if (amount > allocatableOf(node, resource)) return `has less ${resource} to allocate than it requests`;
    return undefined;
  };
}

export const room: Filter = {
  reason: 'no-room',
  endsWith: 'room',
  fix: 'Add a node, lower its requests, or give it a higher priority.',
  prepare({ requests }) {
    const amounts = requested(requests);
    return (node) => {
      // An export that someone has written by hand may not say how many pods a node takes.
      if ((node.used.pods ?? 0) >= (node.allocatable.pods ?? Number.POSITIVE_INFINITY)) return 'takes no more pods';
      for (const { resource, amount, fault } of amounts)
        if (amount + (node.used[resource] ?? 0) > allocatableOf(node, resource)) return fault;
      return undefined;
    };
  },
};

const clash = (a: HostPort, b: HostPort) =>
  a.port === b.port && a.protocol === b.protocol && (!a.address || !b.address || a.address === b.address);

export const hostPorts: Filter = {
  reason: 'no-room',
  endsWith: 'room',
  fix: 'Add a node, or do without the host port.',
  prepare: ({ hostPorts: wanted }) =>
    wanted &&
    (({ pods }) => {
      const taken = wanted.find((port) =>
        pods.some(({ sketch }) => sketch.hostPorts?.some((other) => clash(port, other))),
      );
      return taken && `has its host port ${taken.port} in use`;
    }),
};
