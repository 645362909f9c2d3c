import { type AnyObject, AUTOSCALER, type Cluster, type CustomResource, type DeepReadonly } from '../api.js';

export const VERTICAL_AUTOSCALER = 'VerticalPodAutoscaler.autoscaling.k8s.io';

export type SizedResource = 'cpu' | 'memory';
type Quantities = Partial<Record<SizedResource, string | number>>;

interface TargetRef {
  kind?: string;
  name?: string;
}

interface ContainerPolicy {
  containerName?: string;
  mode?: 'Auto' | 'Off';
  minAllowed?: Quantities;
  maxAllowed?: Quantities;
  controlledResources?: SizedResource[];
  controlledValues?: 'RequestsAndLimits' | 'RequestsOnly';
}

interface Recommendation {
  containerName?: string;
  target?: Quantities;
  lowerBound?: Quantities;
  upperBound?: Quantities;
}

type Vertical = CustomResource<
  {
    targetRef?: TargetRef;
    updatePolicy?: { updateMode?: string };
    resourcePolicy?: { containerPolicies?: ContainerPolicy[] };
  },
  {
    conditions?: { type: string; status: string }[];
    recommendation?: { containerRecommendations?: Recommendation[] };
  }
>;

type Metric = Partial<Record<'resource' | 'containerResource', { name: string }>>;
type Horizontal = CustomResource<{ scaleTargetRef?: TargetRef; minReplicas?: number; metrics?: Metric[] }>;

/** What a VerticalPodAutoscaler says of one container. */
export type ContainerAdvice = DeepReadonly<Recommendation & ContainerPolicy>;

const DOUBTS = ['LowConfidence', 'FetchingHistory', 'NoPodsMatched', 'ConfigUnsupported'];

/** Whether an autoscaler aims at a workload, or at the operator's resource that the workload stands for. */
function compileAim(workload: AnyObject, cluster: Cluster): (target?: TargetRef) => boolean {
  const source = cluster.operatorOf(workload);
  const objects = source?.isMain ? [workload, source.resource] : [workload];
  return (target) => objects.some(({ kind, metadata }) => target?.kind === kind && target.name === metadata.name);
}

/** The advice for each of a workload's containers, or the reason that there is none to follow. */
export function adviceFor(workload: AnyObject, cluster: Cluster): ContainerAdvice[] | string {
  const aimsAtIt = compileAim(workload, cluster);
  const autoscalers = cluster
    .list<Vertical>(VERTICAL_AUTOSCALER, { namespace: workload.metadata.namespace })
    .filter(({ spec }) => aimsAtIt(spec?.targetRef));
  const [first] = autoscalers;
  if (!first) return 'it has no VerticalPodAutoscaler';
  // Without a mode, an autoscaler evicts and resizes pods.
  const active = autoscalers.find(({ spec }) => spec.updatePolicy?.updateMode !== 'Off');
  if (active) return `the VerticalPodAutoscaler ${active.metadata.name} sizes its pods itself`;
  const { metadata, spec, status } = first;
  const doubt = status?.conditions?.find((one) => DOUBTS.includes(one.type) && one.status === 'True');
  if (doubt) return `the VerticalPodAutoscaler ${metadata.name} reports ${doubt.type}`;
  const policyFor = (name?: string) =>
    spec.resourcePolicy?.containerPolicies?.find((one) => one.containerName === name);
  const advice = (status?.recommendation?.containerRecommendations ?? [])
    .map(({ containerName, target, lowerBound, upperBound }) => ({
      ...(policyFor(containerName) ?? policyFor('*')),
      ...{ containerName, target, lowerBound, upperBound },
    }))
    .filter(({ mode }) => mode !== 'Off');
  return advice.length > 0 ? advice : `the VerticalPodAutoscaler ${metadata.name} has no advice yet`;
}

export function horizontalAutoscalersOf(workload: AnyObject, cluster: Cluster): DeepReadonly<Horizontal>[] {
  const aimsAtIt = compileAim(workload, cluster);
  return cluster
    .list<Horizontal>(AUTOSCALER, { namespace: workload.metadata.namespace })
    .filter(({ spec }) => aimsAtIt(spec?.scaleTargetRef));
}

/** The resources by which a HorizontalPodAutoscaler scales a workload. Another request would change its replica count. */
export function scalingResourcesOf(workload: AnyObject, cluster: Cluster): string[] {
  return horizontalAutoscalersOf(workload, cluster).flatMap(({ spec: { metrics } }) =>
    // Without metrics, it scales by CPU.
    metrics?.length ? metrics.flatMap((metric) => (metric.resource ?? metric.containerResource)?.name ?? []) : 'cpu',
  );
}
