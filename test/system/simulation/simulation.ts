import { deepStrictEqual } from 'node:assert';
import { Store } from '../../../src/cluster/store/store.js';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { siteOf } from '../../../src/deliver/owners/facts.js';
import { decisionsOf } from '../../../src/engine/plan/decision.js';
import { resultOf } from '../../../src/engine/plan/result.js';
import { settleWithoutRepository } from '../../../src/engine/settle.js';
import { survey } from '../../../src/engine/survey.js';
import { clusterFiles } from '../../../src/output/files/cluster-files.js';
import { recordsIn } from '../../../src/output/files/earlier-output.js';
import { settingsFor } from '../../../src/policy/settings/settings.js';
import { databaseManifest, otherManifests, POLICIES } from './histories.ts';
import { checkOutput, checkSync, revisionOf, tolerationKeysOf } from './promises.ts';

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
const CORRECTIONS = /^apply\/(?!_cluster\/guard)/;
const KINDS = ['StatefulSet', 'Pod', 'PersistentVolumeClaim', 'PersistentVolume'];

function manifestsIn(files) {
  return [...files].filter(([file]) => CORRECTIONS.test(file)).map(([, text]) => readKubernetesYaml(text)[0]);
}

/** Plays one history against a cluster, model or real, and checks the promises as it goes. */
export class Simulation {
  /** The commits of the main branch. */
  commits = [];
  snapshots = [];
  /** By the text of a manifest, the snapshots that it was made from. */
  reviews = new Map();
  /** By the name of an object, the manifests that have been applied to it. */
  synced = new Map();
  app = 'trueup.prod.all';

  constructor(cluster, namespace, history) {
    Object.assign(this, { cluster, namespace, history, others: otherManifests(namespace, history.reclaimPolicy) });
  }

  /** Gives what could be seen in the cluster after each step. */
  run() {
    for (const name of ['a', 'b', 'bare', 'claim', 'volume']) this.make(name);
    this.snapshot();
    this.commits.push({ policies: [], snapshot: this.snapshots[0], files: new Map() });
    const trace = this.history.steps.map((step) => {
      this[step.type](step);
      return this.observe();
    });
    this.checkSettles();
    return [...trace, this.observe()];
  }

  observe() {
    const summaries = this.cluster.objects().map((object) => {
      const { metadata, spec } = object;
      const images = spec.template?.spec.containers.map(({ image }) => image);
      const facts = [
        spec.replicas,
        images,
        tolerationKeysOf(object),
        spec.persistentVolumeReclaimPolicy,
        metadata.annotations?.['trueup/route'],
      ];
      return `${metadata.name} ${JSON.stringify(facts)} ${Object.keys({ ...metadata.labels, ...spec.template?.metadata.labels }).sort()}`;
    });
    return summaries.sort();
  }

  live(name) {
    const wanted = this.others[name]?.metadata.name ?? name;
    return this.cluster.objects().find(({ metadata }) => metadata.name === wanted);
  }

  make(name, image) {
    const origin = this.history.origins[name];
    const manifest = origin ? databaseManifest(name, this.namespace, origin, image) : this.others[name];
    if (origin?.by === 'kubectl') this.cluster.clientSideApply(manifest);
    else if (origin?.by === 'helm') this.cluster.serverSideApply(manifest, 'helm');
    else this.cluster.create(manifest);
    if (name === 'volume') this.cluster.setPhase(this.live(name), 'Bound');
  }

  change(name, edit) {
    const object = this.live(name);
    if (!object) return;
    edit(object.spec.template?.spec ?? object.spec, object.spec);
    this.cluster.update(object);
  }

  synthesize({ policies, snapshot, files: earlier }, base = earlier) {
    const { takesOver } = this.history;
    const settings = settingsFor({ takeOver: takesOver ? [{}] : [] }, 'prod');
    const state = structuredClone(snapshot);
    const surveyed = survey({
      store: new Store('prod', state),
      site: siteOf('prod', state, settings, 'manifests/prod'),
      policies: policies.map((key) => POLICIES[key]),
      history: { current: recordsIn(earlier, 'output'), base: base === earlier ? undefined : recordsIn(base, 'base') },
      today: '2026-01-05',
    });
    const settled = settleWithoutRepository(surveyed);
    const { plan, entries } = resultOf(surveyed, settled, decisionsOf(surveyed, settled));
    const files = clusterFiles(entries, {
      cluster: 'prod',
      gitops: settings.gitops,
      path: 'manifests/prod',
      earlier: [...earlier.keys()],
    });
    checkOutput({
      files,
      manifests: manifestsIn(files),
      plan,
      earlier,
      snapshot,
      takesOver,
      isRevert: base !== earlier,
    });
    return { files, plan };
  }

  /** As CI does it: with the record of the main branch as its base. */
  propose(branch) {
    const main = this.commits.at(-1);
    const { files, plan } = this.synthesize(branch, main.files);
    for (const text of files.values())
      if (![...main.files.values()].includes(text))
        this.reviews.set(text, [...(this.reviews.get(text) ?? []), branch.snapshot]);
    this.commits.push({
      ...branch,
      files,
      hasEverRemoved: main.hasEverRemoved || branch.policies.includes('undedicate'),
      hasEverUnlabelled: main.hasEverUnlabelled || branch.policies.includes('unlabel'),
      hasEverAllowedDelete: main.hasEverAllowedDelete || branch.policies.includes('allowedDelete'),
    });
    return plan;
  }

  /** Promises 4 and 11. */
  checkSettles() {
    const { held } = this.merge({ snapshot: 'fresh', syncs: true });
    // The sync may have replaced someone's newer image with an earlier one of ours, which a policy may lower.
    if (held.some(({ reason }) => reason === 'downgrade')) this.merge({ snapshot: 'fresh', syncs: true });
    // Only a sync shows that a restored label has another manager, and cannot be taken away.
    if (this.commits.at(-1).hasEverUnlabelled && this.history.steps.some(({ how }) => how === 'restore'))
      this.merge({ snapshot: 'fresh', syncs: true });
    const main = this.commits.at(-1);
    const reordered = {
      ...main,
      policies: main.policies.toReversed(),
      snapshot: { ...main.snapshot, objects: main.snapshot.objects.toReversed() },
    };
    deepStrictEqual(this.synthesize(reordered).files, main.files, 'the same input gives the same bytes');

    const { files, plan } = this.synthesize({ ...main, snapshot: this.snapshot() });
    deepStrictEqual(plan.changes, [], 'nothing is left to change');
    deepStrictEqual(files, new Map([...main.files].filter(([file]) => !file.includes('/one-off/'))), 'it settles');
  }

  // The steps of a history.

  snapshot() {
    this.snapshots.push({ objects: this.cluster.objects(), listed: KINDS.map((kind) => ({ kind })) });
    return this.snapshots.at(-1);
  }

  merge({ policies, snapshot, syncs }) {
    const main = this.commits.at(-1);
    const isKept = ({ kind }) => kind !== 'PersistentVolume';
    const choices = {
      fresh: () => this.snapshot(),
      same: () => this.snapshots.at(-1),
      old: () => this.snapshots.at(-2) ?? this.snapshots[0],
      withoutVolumes: () => ({
        objects: this.snapshot().objects.filter(isKept),
        listed: this.snapshots[0].listed.filter(isKept),
      }),
    };
    const plan = this.propose({ ...main, policies: policies ?? main.policies, snapshot: choices[snapshot]() });
    if (syncs) this.sync();
    return plan;
  }

  revert() {
    if (this.commits.length > 1) this.propose(this.commits.at(-2));
  }

  /** Straight to the main branch, with no run of trueup. */
  pushRevert() {
    const { hasEverRemoved, hasEverUnlabelled, hasEverAllowedDelete } = this.commits.at(-1);
    if (this.commits.length > 1)
      this.commits.push({ ...this.commits.at(-2), hasEverRemoved, hasEverUnlabelled, hasEverAllowedDelete });
    this.sync();
  }

  commitSomethingElse() {
    this.sync();
  }

  renameApps() {
    this.app = this.app === 'corrections' ? 'trueup.prod.all' : 'corrections';
    this.sync();
  }

  /** With nothing left in Git, only a fresh snapshot can tell what was written. */
  loseOutput() {
    this.snapshots = [];
    this.commits = [{ ...this.commits.at(-1), snapshot: this.snapshot(), files: new Map() }];
  }

  sync(folder = CORRECTIONS) {
    const commit = this.commits.at(-1);
    for (const [file, text] of [...commit.files].filter(([path]) => folder.test(path))) {
      const [manifest] = readKubernetesYaml(text);
      const { name, namespace = '', annotations } = manifest.metadata;
      annotations[TRACKING_ID] =
        `${this.app}:${manifest.kind === 'StatefulSet' ? 'apps' : ''}/${manifest.kind}:${namespace}/${name}`;
      const before = this.live(name);
      const isOutOfSync =
        revisionOf(before) !== revisionOf(manifest) ||
        before.metadata.annotations[TRACKING_ID] !== annotations[TRACKING_ID];
      if (!isOutOfSync && !this.history.appliesAll && /\/(workloads|pods)\//.test(file)) continue;
      // Our Applications tell Argo CD to take the replica count from the live object.
      if (file.includes('/adopted/') && before) manifest.spec.replicas = before.spec.replicas;
      const isAccepted = this.cluster.serverSideApply(manifest, 'argocd-controller');
      const reviewed = this.reviews
        .get(text)
        .map(({ objects }) => objects.find(({ metadata }) => metadata.name === name));
      const synced = this.synced.get(name) ?? [];
      checkSync({ manifest, before, after: this.live(name), isAccepted, commit, reviewed, synced });
      if (isAccepted) this.synced.set(name, [...synced, manifest]);
    }
  }

  selfHeal() {
    this.sync(/\/volumes\//);
  }

  setAgentByHand({ name, image }) {
    this.change(name, ({ containers }) => Object.assign(containers[1], { image }));
  }

  untolerateByHand({ name }) {
    this.change(name, (pod) => {
      pod.tolerations &&= pod.tolerations.filter(({ key }) => key !== 'maintenance');
    });
  }

  applyLater({ name }) {
    const origin = this.history.origins[name];
    if (origin.by !== 'script' || !this.live(name)) return;
    const manifest = databaseManifest(name, this.namespace, origin, 'postgres:17');
    const [db] = manifest.spec.template.spec.containers;
    db.env = [...(db.env ?? []), { name: 'MODE', value: 'fast' }];
    this.cluster.clientSideApply(manifest);
  }

  scale({ name, replicas }) {
    this.change(name, (_, spec) => Object.assign(spec, { replicas }));
  }

  upgrade({ name, image }) {
    if (this.history.origins[name].by === 'script')
      this.change(name, ({ containers }) => Object.assign(containers[0], { image }));
    else this.make(name, image);
  }

  tolerateByHand({ name }) {
    this.change(name, (pod) => {
      if (!pod.tolerations?.some(({ key }) => key === 'by-hand'))
        pod.tolerations = [...(pod.tolerations ?? []), { key: 'by-hand', operator: 'Exists' }];
    });
  }

  reclaimByHand({ policy }) {
    this.change('volume', (spec) => Object.assign(spec, { persistentVolumeReclaimPolicy: policy }));
  }

  release() {
    if (this.live('claim')) this.cluster.delete(this.live('claim'));
    if (this.live('volume')) this.cluster.setPhase(this.live('volume'), 'Released');
  }

  replace({ name, how }) {
    const object = this.live(name);
    if (how !== 'restore') this.synced.delete(object?.metadata.name);
    if (object) this.cluster.delete(object);
    if (how === 'recreate') this.make(name);
    if (how !== 'restore' || !object) return;
    const { namespace, labels, annotations } = object.metadata;
    this.cluster.create({
      ...object,
      status: undefined,
      metadata: { name: object.metadata.name, namespace, labels, annotations },
    });
    if (name === 'volume') this.cluster.setPhase(this.live(name), object.status.phase);
  }
}
