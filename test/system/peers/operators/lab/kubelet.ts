import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

/** A pod without a node is gone at once. With this finalizer it takes a moment, as a real one does. */
export const SHUTDOWN = 'example.com/shutdown';
const SUCCEEDED = { phase: 'Succeeded' };

/**
 * Plays the kubelet and a storage driver: pods get ready, jobs succeed, and claims are bound and grown. `startPod`
 * plays what an operator expects inside a pod, and may give a server, which then listens on that pod's address.
 */
export class Kubelet {
  servers = new Map();
  addresses = new Map();

  constructor(api, startPod) {
    this.api = api;
    this.startPod = startPod;
    this.running = this.run();
  }

  async run() {
    for (; !this.isStopped; await sleep(400)) {
      const pods = await this.api.list('v1', 'Pod');
      const claims = await this.api.list('v1', 'PersistentVolumeClaim');
      // An object may be deleted at any time. Whatever else fails is tried again.
      await Promise.allSettled([
        ...claims.map((claim) => this.serve(claim)),
        ...pods.map((pod) => (pod.metadata.deletionTimestamp ? this.end(pod) : this.start(pod))),
      ]);
    }
  }

  async stop() {
    this.isStopped = true;
    await this.running;
    for (const server of this.servers.values()) server.close().closeAllConnections();
  }

  closeServerOf({ metadata }) {
    this.servers.get(metadata.uid).close().closeAllConnections();
  }

  async start(pod) {
    const { uid, ownerReferences } = pod.metadata;
    if (pod.status.phase !== 'Pending') return;
    if (ownerReferences?.[0].kind === 'Job') return this.api.setStatus(pod, SUCCEEDED);
    if (!this.addresses.has(uid)) {
      const played = await this.startPod?.(pod, this.api);
      const address = `127.1.${Math.floor(this.addresses.size / 250)}.${(this.addresses.size % 250) + 1}`;
      this.addresses.set(uid, address);
      if (played) {
        this.servers.set(uid, played.server);
        await once(played.server.listen(played.port, address), 'listening');
      }
    }
    await this.api.setStatus(pod, {
      phase: 'Running',
      podIP: this.addresses.get(uid),
      conditions: ['ContainersReady', 'Ready'].map((type) => ({ type, status: 'True' })),
    });
  }

  async end(pod) {
    if (!pod.metadata.finalizers?.includes(SHUTDOWN)) return;
    await sleep(500);
    await this.api.patch(pod, { metadata: { finalizers: null } });
  }

  async serve(claim) {
    const { metadata, spec, status } = claim;
    const { storage } = spec.resources.requests;
    if (metadata.deletionTimestamp || status.capacity?.storage === storage) return;
    await this.api.apply({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: `pvc-${metadata.uid}` },
      spec: {
        accessModes: spec.accessModes,
        storageClassName: spec.storageClassName,
        capacity: { storage },
        csi: { driver: 'disk.example.com', volumeHandle: metadata.uid },
        claimRef: { name: metadata.name, namespace: metadata.namespace, uid: metadata.uid },
      },
    });
    if (status.phase === 'Bound') await this.api.setStatus(claim, { capacity: { storage } });
  }
}
