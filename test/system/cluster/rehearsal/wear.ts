import { parseQuantity } from '../../../../src/core/kube/quantity.js';
import { ignoring } from '../lab/api.ts';
import { isReady, ownerOf, readiness } from '../lab/nodes/index.ts';
import { referentsOf } from './manifests.ts';
import { pick } from './recipes.ts';
import { DEDICATED } from './templates.ts';

const LIMITS = {
  max: { max: { memory: '1Gi' } },
  min: { min: { cpu: '200m' }, defaultRequest: { cpu: '200m' } },
  defaultLimit: { default: { cpu: '500m' } },
  defaultRequest: { defaultRequest: { cpu: '1', memory: '1Gi' } },
  ratio: { default: { memory: '2Gi' }, maxLimitRequestRatio: { memory: '4' } },
};

/** By how much a quota leaves room for one more pod, roughly. */
const ONE_POD = { pods: 1, 'requests.cpu': 0.5, 'limits.memory': 2 ** 29 };

/** Each does to a running cluster what the recipe says has happened since its pods were made. */
export const WEAR = {
  async unready({ lab, pods }, { pod }) {
    const chosen = pick(pods.filter(isReady), pod);
    if (chosen) await lab.kubelets.makeUnready(chosen);
  },

  async finished({ api, pods }, { pod }) {
    const mayEnd = (one) => isReady(one) && !['Job', 'DaemonSet'].includes(ownerOf(one)?.kind);
    const chosen = pick(pods.filter(mayEnd), pod);
    if (chosen) await api.setStatus(chosen, { phase: 'Failed', ...readiness(false) });
  },

  async gone({ api, name }, { what }) {
    for (const object of referentsOf(name)[what]) await api.delete(object).catch(ignoring(404));
  },

  /** The running pods keep the priority that their class had. */
  async reprioritized({ api, name }) {
    const [high] = referentsOf(name).priority;
    await api.delete(high);
    await api.create({ ...high, value: 5 });
  },

  /** The claim stays for as long as a pod uses it. */
  async claimDeleted(cluster, { claim }) {
    const chosen = pick(cluster.list('PersistentVolumeClaim'), claim);
    if (chosen) await cluster.api.delete(chosen);
  },

  async quota({ api, lab, name }, { resource, spare }) {
    const metadata = { name: resource, namespace: name };
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard: { [resource]: '1T' } } };
    await api.apply(quota);
    await lab.mirror.until(quota, (now) => now?.status.used);
    const used = parseQuantity(lab.mirror.get(quota).status.used[resource]);
    const hard = Math.max(0, used + spare * ONE_POD[resource]);
    await api.apply({ ...quota, spec: { hard: { [resource]: hard.toFixed(3) } } });
  },

  limitRange({ api, name }, { form }) {
    const spec = { limits: [{ type: 'Container', ...LIMITS[form] }] };
    return api.apply({ apiVersion: 'v1', kind: 'LimitRange', metadata: { name: 'limits', namespace: name }, spec });
  },

  podSecurity({ api, namespace }, { level }) {
    return api.patch(namespace, { metadata: { labels: { 'pod-security.kubernetes.io/enforce': level } } });
  },

  cordoned({ lab, nodes }, { node }) {
    return lab.cordon(pick(nodes, node).name);
  },

  tainted(cluster, { node }) {
    const now = cluster.node(pick(cluster.nodes, node).name);
    const others = (now.spec.taints ?? []).filter(({ key }) => key !== DEDICATED.key);
    return cluster.api.patch(now, { spec: { taints: [...others, { ...DEDICATED, effect: 'NoSchedule' }] } });
  },

  relabelled(cluster, { node }) {
    return cluster.api.patch(cluster.node(pick(cluster.nodes, node).name), { metadata: { labels: { pool: 'old' } } });
  },
};
