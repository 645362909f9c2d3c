import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { readKubernetesYaml } from '../../../../../src/core/kube/read-yaml.js';
import { listOf, TestProject } from '../../../../support/project.ts';
import { eventually } from '../../../cluster/lab/processes.ts';

const SOURCE = 'apps/db.yaml';
const CHILDREN = [
  ['apps/v1', 'StatefulSet'],
  ['apps/v1', 'Deployment'],
  ['v1', 'Pod'],
  ['v1', 'PersistentVolumeClaim'],
];
/** For so long nothing may change before an operator counts as having nothing more to do. */
const QUIET_MS = 3000;

/** One resource under its running operator, in a namespace of its own, and a project that corrects it. */
export class Trial {
  namespace = `trial-${randomUUID().slice(0, 8)}`;
  project = new TestProject({ 'trueup.yaml': { rollout: { maxWorkloads: 1 } } });

  constructor(lab, { isAtRest = () => true }) {
    this.lab = lab;
    this.api = lab.api;
    this.isAtRest = isAtRest;
  }

  /** With `inGit`, a pipeline deploys the resource from a file, which trueup then edits. */
  async start({ metadata, ...rest }, podCount, inGit = false) {
    const { api, namespace } = this;
    this.resource = { ...rest, metadata: { name: 'db', namespace, ...metadata } };
    Object.assign(this, { podCount, inGit });
    if (inGit) {
      const sources = [{ match: { namespaces: [namespace] }, path: 'apps' }];
      this.project.write({ [SOURCE]: this.resource, 'trueup.yaml': { rollout: { maxWorkloads: 1 }, sources } });
    }
    await api.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    await api.apply(this.resource, 'pipeline');
    return this.rest();
  }

  async stop() {
    this.project.remove();
    await this.api.delete(this.resource);
  }

  async state() {
    const { api, namespace } = this;
    const [statefulSets, deployments, pods, claims] = await Promise.all(
      CHILDREN.map((kind) => api.list(...kind, namespace)),
    );
    return {
      resource: await api.get(this.resource),
      workloads: [...statefulSets, ...deployments],
      pods: pods.filter(({ metadata }) => metadata.ownerReferences?.[0].kind !== 'Job'),
      claims,
    };
  }

  /** The state, once it passes a check, all pods are ready, and it has stopped changing. */
  async rest(check = () => {}) {
    const versionsOf = ({ pods, claims, workloads }) =>
      [...pods, ...claims, ...workloads].map(({ metadata }) => metadata.resourceVersion);
    return eventually(async () => {
      const state = await this.state();
      check(state);
      expect(state.pods.map(({ status }) => status.phase)).toEqual(Array(this.podCount).fill('Running'));
      for (const { spec, status } of state.claims) expect(status.capacity).toEqual(spec.resources.requests);
      expect(this.isAtRest(state.resource), JSON.stringify(state.resource.status)).toBe(true);
      await sleep(QUIET_MS);
      expect(versionsOf(await this.state())).toEqual(versionsOf(state));
      return state;
    }, 120).catch((error) => {
      error.message += `\nThe operator's log ends:\n${this.lab.logOf(this.namespace)}`;
      throw error;
    });
  }

  /** The plan for a new snapshot. */
  async plan(...policies) {
    const { api, project } = this;
    if (policies.length > 0) project.policies(...policies.map((policy, i) => ({ name: `policy-${i}`, ...policy })));
    const objects = [Object.values(await this.state()), await api.list('storage.k8s.io/v1', 'StorageClass')];
    const lists = CHILDREN.map(([apiVersion, kind]) => ({ apiVersion, kind: `${kind}List`, items: [] }));
    project.write({ 'raw.json': [listOf(objects), ...lists].map((list) => JSON.stringify(list)).join('\n') });
    await project.succeed('snapshot', '--state=raw.json', '--cluster=prod');
    return project.plan();
  }

  /** Writes the plan, and applies that as Argo CD or the pipeline would. */
  async deliver(command = ['synth']) {
    const { api, project } = this;
    await project.succeed(...command);
    if (this.inGit) await api.apply(readKubernetesYaml(project.read(SOURCE))[0], 'pipeline');
    for (const manifest of Object.values(project.manifests())) await api.apply(manifest, 'argocd-controller');
  }
}

export function replacedBetween(before, after) {
  return before.pods.filter((old) => !after.pods.some(({ metadata }) => metadata.uid === old.metadata.uid)).length;
}
