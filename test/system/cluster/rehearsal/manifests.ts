import { ZONE } from '../lab/nodes/index.ts';
import { pick } from './recipes.ts';
import { CLUSTER, DEDICATED, rackLabelOf, templateOf, workloadNamesOf } from './templates.ts';

const PRIORITIES = { high: { value: 1000 }, low: { value: 10 }, polite: { value: 500, preemptionPolicy: 'Never' } };

const STRATEGIES = {
  Recreate: { type: 'Recreate' },
  'no surge': { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
  'surge of one': { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
};

/** The recipe's nodes, as the lab's `addNode` takes them. */
export function nodesOf(cluster, { nodes }) {
  return nodes.map(({ zone, pool, rack, taint, maxVolumes, ...allocatable }, i) => ({
    name: `${cluster}-node${i}`,
    labels: { [CLUSTER]: cluster, [ZONE]: zone, pool, [rackLabelOf(cluster)]: rack },
    taints: taint && [{ ...DEDICATED, effect: taint }],
    allocatable,
    maxVolumes,
  }));
}

/** What the pods refer to, by the wish that names it. */
export function referentsOf(cluster) {
  const global = (name) => ({ name: `${cluster}-${name}`, labels: { [CLUSTER]: cluster } });
  return {
    priority: Object.entries(PRIORITIES).map(([name, content]) => ({
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: global(name),
      ...content,
    })),
    runtime: [
      {
        apiVersion: 'node.k8s.io/v1',
        kind: 'RuntimeClass',
        metadata: global('sandbox'),
        handler: 'sandbox',
        overhead: { podFixed: { cpu: '250m' } },
        scheduling: { nodeSelector: { pool: 'db' }, tolerations: [DEDICATED] },
      },
    ],
    account: [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'own', namespace: cluster } }],
    config: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings', namespace: cluster } }],
  };
}

/** The recipe's workloads, each after the claim that it needs. */
export function workloadsOf(cluster, recipe) {
  return workloadNamesOf(recipe).flatMap((name, i) => {
    const { type: kind, replicas, isParallel, storage, isForOnePod, strategy, backoffLimit } = recipe.workloads[i];
    const metadata = { name, namespace: cluster };
    const template = templateOf(cluster, recipe, i);
    const claim = storage && {
      accessModes: [isForOnePod ? 'ReadWriteOncePod' : 'ReadWriteOnce'],
      storageClassName: storage,
      resources: { requests: { storage: '1Gi' } },
    };
    const app = (more) => ({
      apiVersion: 'apps/v1',
      kind,
      metadata,
      spec: { replicas, selector: { matchLabels: { app: name } }, template, ...more },
    });
    switch (kind) {
      case 'StatefulSet':
        return app({
          podManagementPolicy: isParallel ? 'Parallel' : 'OrderedReady',
          volumeClaimTemplates: claim ? [{ metadata: { name: 'data' }, spec: claim }] : [],
        });
      case 'Deployment':
        return [
          ...(claim ? [{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: claim }] : []),
          app({ strategy: STRATEGIES[strategy], replicas: claim ? 1 : replicas }),
        ];
      case 'DaemonSet':
        return app();
      case 'Job':
        return { apiVersion: 'batch/v1', kind, metadata, spec: { template, backoffLimit } };
      default:
        return { apiVersion: 'v1', kind, metadata: { ...metadata, ...template.metadata }, spec: template.spec };
    }
  });
}

export function budgetsOf(cluster, recipe) {
  return recipe.budgets.map(({ workload, limit, unhealthyPodEvictionPolicy }, i) => ({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: `budget${i}`, namespace: cluster },
    spec: {
      selector: workload === undefined ? {} : { matchLabels: { app: pick(workloadNamesOf(recipe), workload) } },
      unhealthyPodEvictionPolicy,
      ...limit,
    },
  }));
}
