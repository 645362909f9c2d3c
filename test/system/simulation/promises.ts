import { deepStrictEqual, ok } from 'node:assert';
import { isDeepStrictEqual } from 'node:util';
import { PASSWORD } from './histories.ts';
import { flatten } from './model-cluster.ts';

const BOOKKEEPING =
  /^\["status"|"metadata","(resourceVersion|generation)"|"metadata","annotations","(trueup|argocd|kustomize|kubectl)/;
const CORRECTABLE = /"agent","image"\]|"tolerations"\]|"persistentVolumeReclaimPolicy"\]|"labels","(team|agent)"\]/;

const podSpecOf = (object) => object?.spec?.template?.spec ?? object?.spec;
export const tolerationKeysOf = (object) =>
  (podSpecOf(object)?.tolerations ?? []).map(({ key }) => key).filter((key) => !key.startsWith('node.'));
const agentOf = (object) => podSpecOf(object)?.containers?.find(({ name }) => name === 'agent')?.image;
export const revisionOf = (object) => object?.metadata.annotations?.['trueup/revision'];
/** A manifest that sets Delete is made for one resourceVersion. With another, it has had a review of its own. */
const isSameReview = (one, other) =>
  revisionOf(one) === revisionOf(other) && one.metadata.resourceVersion === other.metadata.resourceVersion;
const contentOf = (object) => new Map(flatten(object).filter(([field]) => !BOOKKEEPING.test(field)));

/**
 * Promises 1, 2, 3, 5 and 7, for one manifest that has just been applied or refused. `reviewed` is the object in each
 * snapshot that its revision was made from, and `synced` the manifests that have reached the object before.
 */
export function checkSync({ manifest, before, after, isAccepted, commit, reviewed, synced }) {
  ok(Boolean(before) === Boolean(after), 'a sync neither deletes an object nor brings one back');
  if (!isAccepted) {
    const isUnchanged = before && before.metadata.resourceVersion === reviewed.at(-1)?.metadata.resourceVersion;
    return ok(!isUnchanged, 'the server accepts a manifest for the very object that it was made for');
  }

  const [old, now] = [before, after].map(contentOf);
  const isRetained = [before, after].map(({ spec }) => spec.persistentVolumeReclaimPolicy).join() === 'Delete,Retain';
  const isRetain = (field) => field.endsWith('"persistentVolumeReclaimPolicy"]') && now.get(field) === 'Retain';
  const changed = [...new Set([...old.keys(), ...now.keys()])].filter(
    (field) => !isDeepStrictEqual(old.get(field), now.get(field)) && !isRetain(field),
  );
  for (const field of changed) {
    ok(CORRECTABLE.test(field), `${field} stays as it is`);
    const mayGo = field.endsWith('"tolerations"]') || (commit.hasEverUnlabelled && field.includes('"labels"'));
    // A manifest for an earlier volume of that name may have set what the review did not see.
    const wasUnseen = isRetained && !contentOf(reviewed.at(-1)).has(field);
    ok(now.has(field) || mayGo || wasUnseen, `${field} is not let go`);
    ok(!synced.some((earlier) => isSameReview(earlier, manifest)), `${field} is corrected once`);
    const known = [...reviewed, ...synced].map((version) => contentOf(version).get(field) ?? []);
    ok(
      // The guard lets a Retain through to any volume of that name, with the rest of its manifest.
      isRetained || known.some((value) => isDeepStrictEqual(value, old.get(field) ?? [])),
      `${field} was as reviewed, or as trueup had set it`,
    );
  }
  const lost = tolerationKeysOf(before).filter((key) => !tolerationKeysOf(after).includes(key));
  deepStrictEqual(
    lost.filter((key) => key !== 'dedicated' || !commit.hasEverRemoved),
    [],
    'no toleration is lost',
  );
  ok(agentOf(before) !== 'agent:9.0' || agentOf(after) === 'agent:9.0', 'a hand upgrade is not downgraded');

  if (before.spec.persistentVolumeReclaimPolicy === 'Retain' && after.spec.persistentVolumeReclaimPolicy !== 'Retain') {
    ok(
      commit.hasEverAllowedDelete && before.status.phase === 'Bound',
      'only allowDelete reaches a volume, and only a bound one',
    );
  }
}

/** Promises 1, 6, 8 and 9, for one synthesis. */
export function checkOutput({ files, manifests, plan, earlier, snapshot, takesOver, isRevert }) {
  ok(!JSON.stringify([[...files], plan]).includes(PASSWORD), 'no secret leaves');
  for (const manifest of manifests) {
    const { annotations = {} } =
      snapshot.objects.find(({ metadata }) => metadata.name === manifest.metadata.name)?.metadata ?? {};
    const isClaimed =
      annotations['meta.helm.sh/release-name'] || annotations['kubectl.kubernetes.io/last-applied-configuration'];
    ok(takesOver || !isClaimed, "Helm's and kubectl's objects need takeOver");
    ok(
      manifest.spec?.persistentVolumeReclaimPolicy !== 'Delete' || manifest.metadata.resourceVersion,
      'Delete is pinned',
    );
  }
  if (!snapshot.listed.some(({ kind }) => kind === 'PersistentVolume')) {
    const hasVolume = (output) => [...output.keys()].some((file) => file.includes('persistentvolume_'));
    if (!isRevert) ok(hasVolume(files) === hasVolume(earlier), 'the file of an unknown kind stays');
  }
}
