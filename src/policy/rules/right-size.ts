import {
  AUTOSCALER,
  type Cluster,
  type Container,
  claimVolumesOf,
  containersOf,
  databaseIn,
  defineRule,
  fieldsAt,
  isCache,
  type PodSpec,
  type PolicyOptions,
  parseQuantity,
  podTemplateOf,
  WORKLOAD_KINDS,
  type Workload,
} from '../api.js';
import {
  adviceFor,
  type ContainerAdvice,
  type SizedResource,
  scalingResourcesOf,
  VERTICAL_AUTOSCALER,
} from './autoscalers.js';

export interface RightSizeOptions extends PolicyOptions {
  /** @default ['cpu', 'memory'] */
  readonly resources?: readonly SizedResource[];
  /** Added to the advice. @default '15%' */
  readonly margin?: string;
  /** A smaller change is not worth a restart. @default '20%' */
  readonly ignoreBelow?: string;
  /** Also lower the memory of databases, caches and workloads with claims. @default false */
  readonly lowerDatabaseMemory?: boolean;
}

interface Sizing {
  readonly margin: number;
  readonly ignoreBelow: number;
  /** The request is not lowered beyond this. */
  readonly floor: number;
}

const RESOURCES = ['cpu', 'memory'] as const;
const UNITS = { cpu: { size: 0.001, suffix: 'm' }, memory: { size: 2 ** 20, suffix: 'Mi' } };
const SHARE = { type: 'string', pattern: '^\\d{1,3}%$', patternDescription: 'a share such as 15%' };

export const rightSize = defineRule<RightSizeOptions, Workload>({
  name: 'rightSize',
  description: "Sets each selected workload's requests as its VerticalPodAutoscaler in mode Off advises.",
  kinds: WORKLOAD_KINDS,
  options: {
    resources: { type: 'array', items: { enum: [...RESOURCES] }, minItems: 1, description: 'By default, both.' },
    margin: { ...SHARE, description: 'Added to the advice. By default, 15%.' },
    ignoreBelow: { ...SHARE, description: 'A smaller change is not worth a restart. By default, 20%.' },
    lowerDatabaseMemory: {
      type: 'boolean',
      description: 'Also lower the memory of databases, caches and workloads with claims.',
    },
  },
  behaviour: ({ resources = RESOURCES, margin = '15%', ignoreBelow = '20%', lowerDatabaseMemory }) => ({
    reads: [
      { kind: VERTICAL_AUTOSCALER, sameNamespaces: true },
      { kind: AUTOSCALER, sameNamespaces: true, optional: true },
      { kind: 'Node', optional: true },
    ],
    correct(workload, cluster, context) {
      const pod = podTemplateOf(workload)?.spec;
      const advice = adviceFor(workload, cluster);
      if (typeof advice === 'string') return context.skip(advice);
      if (!pod || 'resources' in pod) return context.skip('its resources are set for the pod as a whole');
      const qos = qosOf(pod);
      if (qos === 'BestEffort')
        return context.report('It has no requests, and a first one would change its QoS class. Set one with fields.');

      const scaling = scalingResourcesOf(workload, cluster);
      const hasClaims = claimVolumesOf(workload).length > 0;
      const shares = { margin: shareOf(margin), ignoreBelow: shareOf(ignoreBelow) };
      for (const container of containersOf(pod)) {
        const own = advice.find(({ containerName }) => containerName === container.name);
        // A cache that is still filling uses far less than it is set up for.
        const keepsMemory =
          !lowerDatabaseMemory && (hasClaims || databaseIn(container.image) || isCache(container.image));
        for (const resource of resources.filter((one) => !scaling.includes(one))) {
          const floor = resource === 'cpu' ? 0 : keepsMemory ? Infinity : bufferOf(workload, container, cluster);
          const request = own && requestFor(container, resource, own, { ...shares, floor });
          if (!request) continue;
          const old = container.resources;
          const movesLimit = own.controlledValues !== 'RequestsOnly';
          container.resources = resized(old, resource, request, movesLimit, () => largestNodeOf(resource, cluster));
          const advised = `The advice for the ${resource} of ${container.name} is ${spelt(resource, targetOf(own, resource))}`;
          if (qosOf(pod) === qos) context.note(`${advised}.`);
          else {
            container.resources = old;
            context.report(`${advised}, but that would change its QoS class. Set its request and limit with fields.`);
          }
        }
      }
      if (!cluster.knows(AUTOSCALER))
        context.note('The state has no HorizontalPodAutoscalers, so none is taken to scale it.');
    },
  }),
});

function shareOf(text: string): number {
  return Number.parseInt(text, 10) / 100;
}

function targetOf({ target }: ContainerAdvice, resource: SizedResource): number {
  return parseQuantity(target?.[resource]) ?? 0;
}

/** The new request, or undefined if the present one will do. */
function requestFor(
  { resources }: Container,
  resource: SizedResource,
  advice: ContainerAdvice,
  { margin, ignoreBelow, floor }: Sizing,
): number | undefined {
  const amountIn = (amounts?: Readonly<Record<string, unknown>>) => parseQuantity(amounts?.[resource]);
  const target = targetOf(advice, resource);
  if (target === 0 || advice.controlledResources?.includes(resource) === false) return undefined;
  const current = amountIn(resources?.requests) ?? amountIn(resources?.limits) ?? 0;
  // The bounds are wide while the history is short or uneven. Advice that wanders between them restarts nothing.
  if (current > (amountIn(advice.lowerBound) ?? target) && current < (amountIn(advice.upperBound) ?? target))
    return undefined;
  const allowed = Math.min(
    Math.max(target * (1 + margin), amountIn(advice.minAllowed) ?? 0),
    amountIn(advice.maxAllowed) ?? Infinity,
  );
  const wanted = Math.max(allowed, Math.min(current, floor * (1 + margin)));
  const isWorthIt = Math.abs(wanted - current) >= Math.max(current * ignoreBelow, UNITS[resource].size);
  return isWorthIt ? wanted : undefined;
}

function largestNodeOf(resource: SizedResource, cluster: Cluster): number {
  const amounts = cluster.list('Node').map(({ status }) => parseQuantity(status?.allocatable?.[resource]) ?? 0);
  return Math.max(0, ...amounts) || Infinity;
}

/** A limit keeps its ratio to the request, but does not grow beyond the largest node. One that may not change caps the request. */
function resized(
  old: Container['resources'],
  resource: SizedResource,
  wanted: number,
  movesLimit: boolean,
  largestNode: () => number,
): Container['resources'] {
  const { requests, limits } = old ?? {};
  const limit = parseQuantity(limits?.[resource]);
  const request = parseQuantity(requests?.[resource]) ?? limit;
  const withAmount = (amounts: typeof requests, amount: number) => ({
    ...amounts,
    [resource]: spelt(resource, amount),
  });
  if (!limit) return { ...old, requests: withAmount(requests, wanted) };
  if (!request || !movesLimit)
    return {
      ...old,
      requests: wanted < limit ? withAmount(requests, wanted) : { ...requests, [resource]: String(limits?.[resource]) },
    };
  const rounded = Number(parseQuantity(spelt(resource, wanted)));
  const inRatio = (rounded * limit) / request;
  const capped = inRatio > limit ? Math.min(inRatio, Math.max(largestNode(), limit, rounded)) : inRatio;
  return { ...old, requests: withAmount(requests, rounded), limits: withAmount(limits, capped) };
}

/** Rounds up to a whole unit. */
function spelt(resource: SizedResource, amount: number): string {
  const { size, suffix } = UNITS[resource];
  const units = Math.ceil(Number((amount / size).toFixed(6)));
  // The API server would store `2000m` as `2`, and `2048Mi` as `2Gi`.
  if (resource === 'cpu' && units % 1000 === 0) return String(units / 1000);
  return resource === 'memory' && units % 1024 === 0 ? `${units / 1024}Gi` : `${units}${suffix}`;
}

function qosOf(pod: PodSpec): 'Guaranteed' | 'Burstable' | 'BestEffort' {
  const amounts = containersOf(pod).flatMap(({ resources }) =>
    RESOURCES.map((resource) => {
      const limit = parseQuantity(resources?.limits?.[resource]) ?? 0;
      return { limit, request: parseQuantity(resources?.requests?.[resource]) ?? limit };
    }),
  );
  if (amounts.every(({ limit, request }) => limit + request === 0)) return 'BestEffort';
  return amounts.every(({ limit, request }) => limit > 0 && limit === request) ? 'Guaranteed' : 'Burstable';
}

/** The bytes that a setting of the operator's resource reserves. It is endless if its size cannot be told. */
function bufferOf(workload: Workload, { name }: Container, cluster: Cluster): number {
  const source = cluster.operatorOf(workload);
  const buffer = source?.buffers[name];
  const [field] = source && buffer?.path ? fieldsAt(source.resource, buffer.path) : [];
  if (!field?.exists) return buffer?.mayBeElsewhere ? Infinity : 0;
  // Postgres and the JVM both count in powers of 1,024.
  const [, digits, unit = ''] = (!buffer?.isText && /^(\d+) ?([kmgt])b?$/i.exec(String(field.get()))) || [];
  return parseQuantity(`${digits}${unit.toUpperCase()}i`) ?? Infinity;
}
