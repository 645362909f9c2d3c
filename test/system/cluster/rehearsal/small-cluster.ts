import pMap from 'p-map';
import { kindOf } from '../../../../src/core/kube/kinds.js';
import { ignoring } from '../lab/api.ts';
import { eventually } from '../lab/processes.ts';
import { budgetsOf, nodesOf, referentsOf, workloadsOf } from './manifests.ts';
import { CLUSTER } from './templates.ts';
import { WEAR } from './wear.ts';

const kinds = (apiVersion, names) => names.map((kind) => ({ apiVersion, kind }));

/** Owners come before what they own, so that this is also an order in which to delete them. */
const RUNNING = [
  ...kinds('policy/v1', ['PodDisruptionBudget']),
  ...kinds('apps/v1', ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet']),
  ...kinds('batch/v1', ['Job']),
  ...kinds('v1', ['Pod']),
];
const AROUND = kinds('v1', ['PersistentVolumeClaim', 'ServiceAccount', 'ConfigMap', 'ResourceQuota', 'LimitRange']);
const LABELLED = [
  ...kinds('v1', ['Namespace', 'Node']),
  ...kinds('scheduling.k8s.io/v1', ['PriorityClass']),
  ...kinds('node.k8s.io/v1', ['RuntimeClass']),
];
const STORAGE = [...kinds('v1', ['PersistentVolume']), ...kinds('storage.k8s.io/v1', ['CSINode', 'StorageClass'])];

/** A recipe on the lab's control plane: a namespace, and nodes that only its pods select. */
class SmallCluster {
  constructor(lab, name, recipe) {
    Object.assign(this, { lab, name, recipe, api: lab.api, nodes: nodesOf(name, recipe) });
    this.namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { [CLUSTER]: name } } };
  }

  get pods() {
    return this.list('Pod');
  }

  list(kind) {
    return this.lab.mirror.list(kind, this.name).sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  }

  node(name) {
    return this.lab.mirror.get({ kind: 'Node', metadata: { name } });
  }

  settle() {
    return this.lab.settle(this.name);
  }

  async build() {
    const { api, lab, name, recipe } = this;
    await api.create(this.namespace);
    const wishes = [...recipe.workloads.map(({ wishes }) => wishes), recipe.change ?? {}];
    const referents = Object.entries(referentsOf(name)).filter(([key]) => wishes.some((one) => one[key]));
    for (const object of referents.flatMap(([, objects]) => objects)) await api.create(object);
    for (const node of this.nodes) await lab.addNode(node);
    await lab.pulse.beat();
    // A bare pod is refused until its service account is there, and if its runtime class contradicts its pool.
    await eventually(() =>
      api.get({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: name } }),
    );
    for (const object of workloadsOf(name, recipe)) await api.create(object).catch(ignoring(403));
    await this.settle();

    for (const budget of budgetsOf(name, recipe)) await api.create(budget);
    for (const wear of recipe.wear) await WEAR[wear.type](this, wear).catch(ignoring(404));
    if (recipe.budgets.length + recipe.wear.length > 0) await this.settle();
  }

  /** The state as trueup gets it: what the server lists, less the objects of the other clusters. */
  async export() {
    const { api, name } = this;
    const lists = await Promise.all([
      ...[...RUNNING, ...AROUND].map(({ apiVersion, kind }) => api.list(apiVersion, kind, name)),
      ...LABELLED.map(({ apiVersion, kind }) => api.list(apiVersion, kind, '', `?labelSelector=${CLUSTER}=${name}`)),
      api.list('storage.k8s.io/v1', 'StorageClass'),
    ]);
    const [volume, csiNode] = STORAGE;
    const volumeNames = this.list('PersistentVolumeClaim').flatMap(({ spec }) => spec.volumeName ?? []);
    const named = await Promise.all([
      ...volumeNames.map((name) => api.get({ ...volume, metadata: { name } })),
      ...this.nodes.map(({ name }) => api.get({ ...csiNode, metadata: { name } })),
    ]);
    const listed = [...RUNNING, ...AROUND, ...LABELLED, ...STORAGE].map((type) => ({ kind: kindOf(type) }));
    return { objects: [...lists.flat(), ...named], listed };
  }

  /** Deletes only what would keep the scheduler and the controllers busy. */
  async remove() {
    for (const kind of RUNNING.filter(({ kind }) => this.list(kind).length > 0))
      await this.api.delete(
        { ...kind, metadata: { namespace: this.name } },
        { gracePeriodSeconds: 0, propagationPolicy: 'Background' },
      );
    await this.api.send('DELETE', `/api/v1/nodes?labelSelector=${CLUSTER}=${this.name}`);
  }
}

/** Builds the cluster of each recipe, many side by side, and gives what `use` makes of each. */
export function onEachCluster(lab, prefix, recipes, use) {
  const one = async (recipe, i) => {
    const cluster = new SmallCluster(lab, `${prefix}${i}`, recipe);
    await cluster.build();
    const result = await use(cluster);
    await cluster.remove();
    return result;
  };
  return pMap(recipes, one, { concurrency: 100 });
}

export const timeoutFor = (recipes) => ({ timeout: (600 + 5 * recipes.length) * 1000 });
