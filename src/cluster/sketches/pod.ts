import type { DeepReadonly } from '../../core/base/json.js';
import { isEmpty } from '../../core/base/json.js';
import { type Amounts, limitsOf, requestsOf } from '../../core/kube/amounts.js';
import type { FleetingVolume } from '../../core/kube/databases.js';
import { fleetingVolumesOf } from '../../core/kube/databases.js';
import { missingHardeningOf } from '../../core/kube/hardening.js';
import type { Labels } from '../../core/kube/labels.js';
import { isAddedByAdmission } from '../../core/kube/tolerations.js';
import type { Pod, PodSpec } from '../../core/kube/types.js';
import { workloadRefOf } from '../../core/kube/workloads.js';

type Spec = DeepReadonly<PodSpec>;

export interface HostPort {
  readonly port: number;
  readonly protocol: string;
  /** Undefined for all of the node's addresses. */
  readonly address?: string;
}

export interface PodSketch
  extends Pick<
    Spec,
    | 'nodeSelector'
    | 'affinity'
    | 'tolerations'
    | 'topologySpreadConstraints'
    | 'priority'
    | 'priorityClassName'
    | 'activeDeadlineSeconds'
  > {
  readonly name: string;
  readonly namespace: string;
  readonly labels?: Labels;
  /** The workload that replaces it. A static pod has its Node here. */
  readonly owner?: { readonly apiVersion: string; readonly kind: string; readonly name: string };
  readonly node?: string;
  /** Undefined if it is ready. */
  readonly phase?: 'pending' | 'unready';
  readonly containers?: number;
  readonly requests: Amounts;
  readonly limits?: Amounts;
  readonly neverPreempts?: boolean;
  /** It has all the settings that the Pod Security level `restricted` asks for. */
  readonly isHardened?: boolean;
  readonly hostPorts?: readonly HostPort[];
  readonly claims?: readonly string[];
  readonly fleeting?: readonly FleetingVolume[];
  /** Undefined for Kubernetes' default. */
  readonly shutdownSeconds?: number;
  /** The annotation by which it forbids an autoscaler to remove its node. */
  readonly keepsNode?: string;
  /** A snapshot sums up the pods that no policy is about. This is how many the sketch stands for. */
  readonly sumOf?: number;
  /** In place of a sum's claims: how many volumes of each CSI driver its pods have. */
  readonly attached?: Amounts;
}

const NODE_KEEPERS = Object.entries({
  'karpenter.sh/do-not-disrupt': 'true',
  'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false',
});
const DEFAULT_SHUTDOWN_SECONDS = 30;

/** Undefined for a pod that has finished or is being deleted: it is in nobody's way for long. */
export function sketchOfPod(pod: DeepReadonly<Pod>): PodSketch | undefined {
  const { metadata, spec, status } = pod;
  if (metadata.deletionTimestamp || status?.phase === 'Succeeded' || status?.phase === 'Failed') return undefined;
  const owner = workloadRefOf(pod);
  const isReady = status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True');
  const tolerations = spec.tolerations?.filter((toleration) => !isAddedByAdmission(toleration));
  const claims = spec.volumes?.flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []);
  const shutdownSeconds = spec.terminationGracePeriodSeconds;
  return {
    name: metadata.name,
    namespace: metadata.namespace ?? '',
    labels: metadata.labels,
    owner: owner && { apiVersion: owner.apiVersion, kind: owner.kind, name: owner.name },
    node: spec.nodeName,
    phase: status?.phase === 'Pending' ? 'pending' : isReady ? undefined : 'unready',
    containers: spec.containers.length + (spec.initContainers?.length ?? 0),
    requests: requestsOf(spec),
    limits: orNone(limitsOf(spec)),
    priority: spec.priority || undefined,
    priorityClassName: spec.priorityClassName,
    neverPreempts: spec.preemptionPolicy === 'Never' || undefined,
    isHardened: missingHardeningOf(spec) ? undefined : true,
    activeDeadlineSeconds: spec.activeDeadlineSeconds,
    nodeSelector: spec.nodeSelector,
    affinity: orNone(spec.affinity),
    tolerations: orNone(tolerations),
    topologySpreadConstraints: spec.topologySpreadConstraints,
    hostPorts: orNone(hostPortsOf(spec)),
    claims: orNone(claims),
    fleeting: fleetingVolumesOf(spec),
    shutdownSeconds: shutdownSeconds === DEFAULT_SHUTDOWN_SECONDS ? undefined : shutdownSeconds,
    keepsNode: metadata.annotations && NODE_KEEPERS.find(([key, value]) => metadata.annotations?.[key] === value)?.[0],
  };
}

function orNone<T>(value: T): T | undefined {
  return isEmpty(value) ? undefined : value;
}

function hostPortsOf({ containers, initContainers, hostNetwork }: Spec): HostPort[] {
  const hostPorts: HostPort[] = [];
  const sidecars = initContainers?.filter(({ restartPolicy }) => restartPolicy === 'Always');
  for (const { ports = [] } of sidecars ? [...sidecars, ...containers] : containers) {
    for (const { hostPort, containerPort, protocol = 'TCP', hostIP } of ports ?? []) {
      const port = hostNetwork ? containerPort : hostPort;
      if (port) hostPorts.push({ port, protocol, address: hostIP === '0.0.0.0' ? undefined : hostIP });
    }
  }
  return hostPorts;
}
