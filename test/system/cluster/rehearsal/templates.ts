import { HOST, ZONE } from '../lab/nodes/index.ts';
import { pick } from './recipes.ts';

/** The label that keeps each generated cluster to its own nodes. */
export const CLUSTER = 'example.com/cluster';
export const DEDICATED = { key: 'dedicated', value: 'db' };

export const rackLabelOf = (cluster) => `${cluster}.example.com/rack`;
export const workloadNamesOf = ({ workloads }) => workloads.map(({ type }, i) => `${type.toLowerCase()}${i}`);

const HARDENED = {
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

const required = (value) => value && { requiredDuringSchedulingIgnoredDuringExecution: value };

/** The pod template of a recipe's workload, in the cluster of this name. */
export function templateOf(cluster, recipe, i, wishes = recipe.workloads[i].wishes) {
  const { type, storage } = recipe.workloads[i];
  const names = workloadNamesOf(recipe);
  const { pool, zones, tolerates, priority, apart, near, spread, account, runtime, config, hasScratch } = wishes;
  const keyOf = (domain) => ({ host: HOST, zone: ZONE, rack: rackLabelOf(cluster) })[domain];
  const selectorOf = (other = i) => ({ matchLabels: { app: pick(names, other) } });
  const termsOf = (domain, other) => [{ topologyKey: keyOf(domain), labelSelector: selectorOf(other) }];
  const volumes = [
    config && { name: 'config', configMap: { name: config } },
    hasScratch && { name: 'scratch', emptyDir: {} },
    type === 'Deployment' && storage && { name: 'data', persistentVolumeClaim: { claimName: names[i] } },
  ].filter(Boolean);
  const mounts = [...volumes.map(({ name }) => name), ...(type === 'StatefulSet' && storage ? ['data'] : [])];
  const spec = {
    nodeSelector: { [CLUSTER]: cluster, pool },
    affinity: {
      nodeAffinity: required(zones && { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, ...zones }] }] }),
      podAntiAffinity: required(apart && termsOf(apart.domain, apart.from)),
      podAffinity: required(near && termsOf(near.domain, near.to)),
    },
    topologySpreadConstraints: spread && [constraintOf(spread, type, keyOf(spread.domain), selectorOf())],
    tolerations: tolerates && [tolerates === 'everything' ? { operator: 'Exists' } : DEDICATED],
    priorityClassName: priority && `${cluster}-${priority}`,
    runtimeClassName: runtime && `${cluster}-${runtime}`,
    serviceAccountName: account,
    restartPolicy: type === 'Job' ? 'Never' : 'Always',
    volumes,
    ...containersOf(wishes, mounts),
  };
  return JSON.parse(JSON.stringify({ metadata: { labels: { app: names[i], tier: 'all' } }, spec }));
}

function constraintOf(spread, type, topologyKey, labelSelector) {
  const { domain, maxSkew, minDomains, nodeTaintsPolicy, nodeAffinityPolicy, isSoft, byRevision, overAll } = spread;
  return {
    topologyKey,
    maxSkew,
    labelSelector: overAll ? { matchLabels: { tier: 'all' } } : labelSelector,
    whenUnsatisfiable: isSoft ? 'ScheduleAnyway' : 'DoNotSchedule',
    minDomains: isSoft ? undefined : minDomains,
    nodeTaintsPolicy,
    // With Ignore, the nodes of the other clusters would count too, but they lack this cluster's label for racks.
    nodeAffinityPolicy: domain === 'rack' ? nodeAffinityPolicy : undefined,
    matchLabelKeys: byRevision && [type === 'Deployment' ? 'pod-template-hash' : 'controller-revision-hash'],
  };
}

function containersOf({ requests, hasLimits, hostPort, sidecar, isHardened }, mounts) {
  const common = { image: 'registry.example.com/app:1', securityContext: isHardened && HARDENED };
  const main = {
    ...common,
    name: 'main',
    resources: { requests, limits: hasLimits && requests },
    ports: hostPort && [{ containerPort: hostPort, hostPort }],
    volumeMounts: mounts.map((name) => ({ name, mountPath: `/${name}` })),
  };
  const second = sidecar && { ...common, name: 'second', resources: { requests: { cpu: sidecar.cpu } } };
  if (!sidecar || sidecar.form === 'container') return { containers: [main, second].filter(Boolean) };
  const restartPolicy = sidecar.form === 'native' ? 'Always' : undefined;
  return { containers: [main], initContainers: [{ ...second, restartPolicy }] };
}
