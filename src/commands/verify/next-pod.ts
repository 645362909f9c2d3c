import type { DeepReadonly } from '../../core/base/json.js';
import { digest } from '../../core/base/json.js';
import { idOf } from '../../core/kube/identity.js';
import type { Pod, PodSpec, PodTemplate, Workload } from '../../core/kube/types.js';
import { JOB_LABELS } from '../../core/kube/workloads.js';

interface Stamp {
  readonly name: string;
  readonly owner: { readonly apiVersion: string; readonly kind: string; readonly name: string };
  readonly labels: Readonly<Record<string, string>>;
  readonly spec?: Partial<PodSpec>;
}

/**
 * A pod as a workload's controller would send it. Its name is the same for every version of the template, and is not
 * that of a pod that runs: a StatefulSet's is the one that a scale-up would make.
 */
export function nextPodOf(workload: DeepReadonly<Workload>, template: PodTemplate): Pod {
  const { namespace, uid = '' } = workload.metadata;
  const { name, owner, labels, spec } = stampOf(workload, template);
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      namespace,
      labels: { ...template.metadata?.labels, ...labels },
      annotations: template.metadata?.annotations,
      ownerReferences: [{ ...owner, uid, controller: true }],
    },
    spec: { ...template.spec, ...spec },
  };
}

function stampOf(workload: DeepReadonly<Workload>, template: PodTemplate): Stamp {
  const { apiVersion, kind, metadata } = workload;
  const hash = digest(idOf(workload), 8);
  const revision = `${metadata.name}-${hash}`;
  const itself = { apiVersion, kind, name: metadata.name };
  const name = `${revision}-trial`;
  switch (workload.kind) {
    case 'Deployment':
      return { name, owner: { apiVersion, kind: 'ReplicaSet', name: revision }, labels: { 'pod-template-hash': hash } };
    case 'DaemonSet':
      return { name, owner: itself, labels: { 'controller-revision-hash': hash } };
    case 'CronJob':
      return {
        name,
        owner: { apiVersion, kind: 'Job', name: revision },
        labels: Object.fromEntries(JOB_LABELS.map((key) => [key, revision])),
      };
    case 'StatefulSet': {
      const { ordinals, replicas = 1, serviceName, volumeClaimTemplates = [] } = workload.spec;
      const ordinal = (ordinals?.start ?? 0) + replicas;
      const member = `${metadata.name}-${ordinal}`;
      const claims = volumeClaimTemplates.map(({ metadata: { name = '' } = {} }) => ({
        name,
        persistentVolumeClaim: { claimName: `${name}-${member}` },
      }));
      const others = template.spec.volumes?.filter((volume) => !claims.some((claim) => claim.name === volume.name));
      return {
        name: member,
        owner: itself,
        labels: {
          'controller-revision-hash': revision,
          'statefulset.kubernetes.io/pod-name': member,
          'apps.kubernetes.io/pod-index': String(ordinal),
        },
        spec: { hostname: member, subdomain: serviceName, volumes: [...claims, ...(others ?? [])] },
      };
    }
  }
}
