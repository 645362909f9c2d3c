import { unique } from '../../../../src/core/base/collections.js';
import { conditionOf, isDaemon } from '../lab/nodes/index.ts';
import { pick } from './recipes.ts';

/** The scenario of a cluster's recipe, with the names of its nodes. */
export function scenarioOf({ recipe: { scenario }, nodes, pods }) {
  const all = nodes.map(({ name }) => name);
  const busy = all.filter((name) => pods.some((pod) => pod.spec.nodeName === name && !isDaemon(pod)));
  const chosen = scenario.nodes?.map((number) => pick(busy.length > 0 ? busy : all, number)).slice(0, all.length - 1);
  return { ...scenario, nodes: unique(chosen ?? all).sort() };
}

/** Plays a scenario on the control plane, and gives what `observedFates` goes by. */
export async function play(cluster, scenario) {
  const before = cluster.pods;
  const blocked = await PLAYS[scenario.type](cluster, scenario);
  const failed = cluster.list('Job').filter((job) => conditionOf(job, 'Failed'));
  return { before, after: cluster.pods, blocked, failedJobs: failed.map(({ metadata }) => metadata.name) };
}

/** Each gives the pods that could not be evicted. */
const PLAYS = {
  async drain(cluster, { nodes }) {
    const { lab, name } = cluster;
    const drainEach = async (some) => {
      const left = [];
      for (const node of some) left.push(...(await lab.drain(node, name)));
      return left;
    };
    for (const node of nodes) await lab.cordon(node);
    let blocked = await drainEach(nodes);
    // Draining one node may free a pod on another.
    for (let before = Number.POSITIVE_INFINITY; nodes.length > 1 && blocked.length < before; ) {
      before = blocked.length;
      blocked = await drainEach(unique(blocked.map(({ spec }) => spec.nodeName)));
    }
    return blocked;
  },

  async upgrade(cluster, { nodes, surge }) {
    const { lab, name } = cluster;
    const spares = nodes.map((node) => spareFor(node, cluster));
    const addSpares = async (amount) => {
      const added = await Promise.all(spares.splice(0, amount).map((spare) => lab.addNode(spare)));
      if (added.length > 0) await cluster.settle();
    };
    const blocked = [];
    await addSpares(surge);
    for (const node of nodes) {
      const left = await lab.drain(node, name);
      blocked.push(...left);
      if (left.length === 0) {
        await lab.removeNode(node, name);
        await cluster.settle();
      }
      if (left.length === 0 || surge > 0) await addSpares(1);
      else spares.shift();
    }
    return blocked;
  },

  async outage(cluster, { nodes }) {
    await cluster.lab.loseNodes(nodes, cluster.name);
    await cluster.settle();
    return [];
  },
};

function spareFor(name, cluster) {
  const { metadata, spec } = cluster.node(name);
  const taints = spec.taints?.filter(({ key }) => !key.startsWith('node.kubernetes.io/'));
  return { ...cluster.nodes.find((node) => node.name === name), name: `${name}-new`, labels: metadata.labels, taints };
}
