import { afterAll, beforeAll } from 'vitest';
import { Api } from '../api.ts';
import { ControlPlane } from '../control-plane.ts';
import { drain } from './drain.ts';
import { Kubelets } from './kubelets.ts';
import { Mirror } from './mirror.ts';
import { Overlooked } from './overlooked.ts';
import { Pulse } from './pulse.ts';
import { settle } from './settle.ts';
import { DRIVER, HOST, provideStorage } from './storage.ts';

export * from './pods.ts';
export { HOST, ZONE } from './storage.ts';

export const POD_CONTROLLERS = [
  ...['statefulset', 'deployment', 'replicaset', 'daemonset', 'job', 'disruption', 'resourcequota', 'serviceaccount'],
  ...['persistentvolume-binder', 'persistentvolumeclaim-protection', 'node-lifecycle', 'root-ca-certificate-publisher'],
].map((name) => `${name}-controller`);

const nodeCalled = (name) => ({ apiVersion: 'v1', kind: 'Node', metadata: { name } });
const csiNodeCalled = (name) => ({ apiVersion: 'storage.k8s.io/v1', kind: 'CSINode', metadata: { name } });
const hasTaint = (node, name) => node.spec.taints?.some(({ key }) => key === `node.kubernetes.io/${name}`);

/** Gives a control plane nodes: the real scheduler and kubectl, with stand-ins for the kubelets and the storage. */
export class NodeLab {
  constructor(cluster) {
    this.cluster = cluster;
  }

  async start() {
    await this.cluster.startScheduler();
    this.api = new Api(this.cluster);
    this.mirror = new Mirror(this.api);
    this.kubelets = new Kubelets(this.api, this.mirror);
    this.overlooked = new Overlooked(this.mirror);
    this.pulse = new Pulse(this.api, this.mirror);
    await provideStorage(this.api, this.mirror);
    await this.pulse.start();
    return this;
  }

  stop() {
    this.mirror?.stop();
    this.api?.close();
  }

  async addNode({ name, labels, taints, allocatable, maxVolumes }) {
    const resources = { cpu: '4', memory: '16Gi', pods: '110', ...allocatable };
    const driver = { name: DRIVER, nodeID: name, allocatable: maxVolumes && { count: maxVolumes } };
    await this.api.create({ ...csiNodeCalled(name), spec: { drivers: [driver] } });
    const node = await this.api.create({
      ...nodeCalled(name),
      metadata: { name, labels: { ...labels, [HOST]: name } },
      spec: { taints },
      status: { capacity: resources, allocatable: resources, conditions: [{ type: 'Ready', status: 'True' }] },
    });
    await this.mirror.until(node, (now) => now && !hasTaint(now, 'not-ready'));
  }

  /** Also waits for the taint that a controller adds, since spread constraints go by that. */
  async cordon(name) {
    const node = await this.api.patch(nodeCalled(name), { spec: { unschedulable: true } });
    await this.mirror.until(node, (now) => hasTaint(now, 'unschedulable'));
  }

  async removeNode(name, namespace) {
    await Promise.all([this.api.delete(nodeCalled(name)), this.api.delete(csiNodeCalled(name))]);
    await this.removePodsOn([name], namespace);
  }

  /** The nodes stop answering, and their pods are deleted by force. */
  async loseNodes(names, namespace) {
    for (const name of names) {
      const node = await this.api.setStatus(nodeCalled(name), { conditions: [{ type: 'Ready', status: 'Unknown' }] });
      await this.mirror.until(node, (now) => hasTaint(now, 'unreachable'));
    }
    await this.removePodsOn(names, namespace);
  }

  /** Kubernetes would wait a minute or more before it gave these pods up. */
  async removePodsOn(nodes, namespace) {
    await this.pulse.beat();
    const pods = this.mirror.list('Pod', namespace).filter(({ spec }) => nodes.includes(spec.nodeName));
    await Promise.all(pods.map((pod) => this.kubelets.remove(pod)));
  }

  settle(namespace) {
    return settle(this, namespace);
  }

  drain(node, namespace) {
    return drain(this, node, namespace);
  }
}

/** Starts a cluster with nodes for the tests of one file. To save CPU, it has only the controllers that pods need, and no Events. */
export function useNodeLab() {
  const lab = new NodeLab(new ControlPlane());
  beforeAll(async () => {
    await lab.cluster.start({ controllers: POD_CONTROLLERS, events: false });
    await lab.start();
  });
  afterAll(() => {
    lab.stop();
    return lab.cluster.stop();
  });
  return lab;
}
