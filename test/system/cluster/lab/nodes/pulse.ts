import { setTimeout as sleep } from 'node:timers/promises';
import { conditionOf } from './pods.ts';

const metadata = { name: 'pulse', namespace: 'kube-public' };
const labels = { app: 'pulse' };
const selector = { matchLabels: labels };
const podSpec = { containers: [{ name: 'pulse', image: 'pulse' }], nodeSelector: { pool: 'none' } };

const POD = { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, labels }, spec: podSpec };
const QUOTA = { apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard: { pods: '9' } } };
const BUDGET = { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec: { selector, minAvailable: 1 } };
const WORKLOADS = ['StatefulSet', 'Deployment', 'DaemonSet'].map((kind) => {
  const labels = { kind };
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec } };
  return { apiVersion: 'apps/v1', kind, metadata, spec: { ...spec, ...(kind !== 'DaemonSet' && { replicas: 0 }) } };
});

/**
 * A clock that runs only as fast as the control plane. In each beat the scheduler and every controller answer a change
 * of ours, so they have been through all that was in their queues before it, however busy the machine is.
 */
export class Pulse {
  beats = 0;

  constructor(api, mirror) {
    this.api = api;
    this.mirror = mirror;
  }

  async start() {
    for (const object of [QUOTA, BUDGET, ...WORKLOADS]) await this.api.create(object);
    await this.mirror.until(QUOTA, (quota) => quota?.status.used);
    await this.beat();
  }

  /** Waits for a whole beat that starts after this call. All who wait at the same time share it. */
  beat() {
    this.next ??= Promise.resolve(this.current).then(async () => {
      // Those who have waited for the last beat get a moment to join this one.
      await sleep(200);
      this.next = undefined;
      // That makes a second, the longest that the scheduler keeps a pod back before it tries again.
      this.current = Promise.all([this.passPod(), this.passWorkloads(++this.beats), sleep(800)]);
      return this.current;
    });
    return this.next;
  }

  async passPod() {
    const { api, mirror } = this;
    const counted = (amount) =>
      Promise.all([
        mirror.until(BUDGET, (budget) => budget?.status.expectedPods === amount),
        mirror.until(QUOTA, ({ status }) => status.used.pods === String(amount)),
      ]);
    await api.create(POD);
    await Promise.all([mirror.until(POD, (pod) => pod && conditionOf(pod, 'PodScheduled')), counted(1)]);
    await api.delete(POD);
    await Promise.all([mirror.until(POD, (pod) => !pod), counted(0)]);
  }

  async passWorkloads(minReadySeconds) {
    const isSeen = (workload) =>
      workload?.spec.minReadySeconds === minReadySeconds &&
      workload.status.observedGeneration === workload.metadata.generation;
    await Promise.all(WORKLOADS.map((workload) => this.api.patch(workload, { spec: { minReadySeconds } })));
    await Promise.all(WORKLOADS.map((workload) => this.mirror.until(workload, isSeen)));
    // A Deployment passes the setting on to its ReplicaSet.
    const [replicaSet] = await this.api.list('apps/v1', 'ReplicaSet', metadata.namespace);
    await this.mirror.until(replicaSet, isSeen);
  }
}
