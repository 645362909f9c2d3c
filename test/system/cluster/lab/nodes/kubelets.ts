import { setTimeout as sleep } from 'node:timers/promises';
import { ignoring } from '../api.ts';
import { Faults } from './faults.ts';
import { claimNamesOf, isReady, readiness } from './pods.ts';

/** Plays the kubelets of all nodes: a pod that has a node starts and is ready, and a deleted one ends. */
export class Kubelets {
  /** These three have uids of pods. */
  started = new Set();
  ended = new Set();
  lackingConfig = new Set();

  constructor(api, mirror) {
    this.api = api;
    this.mirror = mirror;
    this.faults = new Faults(mirror);
    mirror.on('Pod', (pod, type) => this.onChange(pod, type).catch((error) => mirror.fail(error)));
  }

  /** From now on the pod is not ready, and nor will its replacement be. */
  makeUnready(pod) {
    this.faults.add(pod);
    return this.api.setStatus(pod, readiness(false));
  }

  /** Whether a pod has a node, and cannot start there. */
  isStuck(pod) {
    const { uid } = pod.metadata;
    return this.lackingConfig.has(uid) || (!this.started.has(uid) && this.hasToWait(pod));
  }

  hasToWait(pod) {
    const node = this.mirror.get({ kind: 'Node', metadata: { name: pod.spec.nodeName } });
    return !node || !isReady(node) || this.waitsForVolume(pod);
  }

  async onChange(pod, type) {
    if (!pod.spec.nodeName) return;
    if (type !== 'DELETED') return pod.metadata.deletionTimestamp ? this.end(pod) : this.start(pod);
    // Another pod may have waited for its volume.
    const others = this.mirror.list('Pod', pod.metadata.namespace);
    await Promise.all(others.map((other) => this.onChange(other, 'MODIFIED')));
  }

  async start(pod) {
    const { uid } = pod.metadata;
    if (pod.status.phase !== 'Pending' || this.started.has(uid) || this.hasToWait(pod)) return;
    this.started.add(uid);
    const status = { phase: 'Running', ...readiness(!this.faults.has(pod)) };
    if (await this.lacksConfig(pod)) this.lackingConfig.add(uid);
    else await this.api.setStatus(pod, status).catch(ignoring(404, 409, 422));
  }

  async lacksConfig({ metadata: { namespace }, spec }) {
    const needed = (spec.volumes ?? []).flatMap(({ configMap }) => (configMap && !configMap.optional ? configMap : []));
    if (needed.length === 0) return false;
    const present = await this.api.list('v1', 'ConfigMap', namespace);
    return needed.some(({ name }) => !present.some(({ metadata }) => metadata.name === name));
  }

  /** A ReadWriteOnce volume is attached to one node at a time. */
  waitsForVolume(pod) {
    const { namespace } = pod.metadata;
    const exclusive = claimNamesOf(pod).filter((name) =>
      this.mirror
        .get({ kind: 'PersistentVolumeClaim', metadata: { name, namespace } })
        ?.spec.accessModes.includes('ReadWriteOnce'),
    );
    return this.mirror
      .list('Pod', namespace)
      .filter(({ metadata, spec }) => this.started.has(metadata.uid) && spec.nodeName !== pod.spec.nodeName)
      .some((other) => claimNamesOf(other).some((name) => exclusive.includes(name)));
  }

  async end(pod) {
    const { uid } = pod.metadata;
    if (this.ended.has(uid) || pod.metadata.deletionGracePeriodSeconds === 0) return;
    this.ended.add(uid);
    // A budget notes an evicted pod by its name. If a StatefulSet made the next one before the disruption controller
    // had seen this one end, it would count as evicted for two minutes. A real shutdown leaves time for that.
    while (await this.isNotedByBudget(pod)) await sleep(100);
    await this.remove(pod);
  }

  async isNotedByBudget({ metadata: { name, namespace } }) {
    if (this.mirror.list('PodDisruptionBudget', namespace).length === 0) return false;
    const budgets = await this.api.list('policy/v1', 'PodDisruptionBudget', namespace);
    return budgets.some(({ status }) => status.disruptedPods?.[name]);
  }

  remove(pod) {
    const options = { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } };
    return this.api.delete(pod, options).catch(ignoring(404, 409));
  }
}
