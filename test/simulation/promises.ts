import { deepStrictEqual, ok } from 'node:assert';
import { FIRST_AGENT, PASSWORD } from './histories.ts';
import { flatten } from './model-cluster.ts';

const BOOKKEEPING =
  /^\["status"|"metadata","(resourceVersion|generation)"|"metadata","annotations","(trueup|argocd|kustomize|kubectl)/;
const CORRECTABLE = /"agent","image"\]|"tolerations"\]|"persistentVolumeReclaimPolicy"\]|"labels","(team|agent)"\]/;

const podSpecOf = (object) => object?.spec?.template?.spec ?? object?.spec;
export const tolerationKeysOf = (object) =>
  (podSpecOf(object)?.tolerations ?? []).map(({ key }) => key).filter((key) => !key.startsWith('node.'));
const agentOf = (object) => podSpecOf(object)?.containers?.find(({ name }) => name === 'agent')?.image;
const routeOf = (manifest) => manifest.metadata.annotations['trueup/route'];

/** Promises 1, 2, 3, 5 and 7, for one manifest that has just been applied or refused. */
export function checkSync({ manifest, before, after, isAccepted, commit, wasTouched }) {
  const seen = commit.snapshot.objects.find(({ metadata }) => metadata.name === manifest.metadata.name);
  ok(Boolean(before) === Boolean(after), 'a sync neither deletes an object nor brings one back');
  if (!isAccepted) {
    const isUnchanged = before && before.metadata.resourceVersion === seen?.metadata.resourceVersion;
    return ok(!isUnchanged, 'the server accepts a manifest for the very object that it was made for');
  }

  const [old, now] = [before, after].map(
    (object) => new Map(flatten(object).filter(([field]) => !BOOKKEEPING.test(field))),
  );
  // The overlay of a deleted object may reach its successor after the snapshot, and is taken back again.
  const isSuccessor = wasTouched && !seen?.metadata.annotations?.['trueup/route'];
  const isStray = (field) => isSuccessor && CORRECTABLE.test(field) && !new Map(flatten(seen)).has(field);
  for (const [field, value] of old) {
    ok(now.has(field) || field.endsWith('"tolerations"]') || isStray(field), `${field} is not let go`);
    const mayChange =
      CORRECTABLE.test(field) || (routeOf(manifest) === 'adopt' && wasTouched && field.endsWith('"db","image"]'));
    if (!mayChange) deepStrictEqual(now.get(field), value, `${field} stays as it is`);
  }
  // A list is one field, so only an entry that nobody had seen can be lost with it.
  const lost = tolerationKeysOf(before).filter((key) => !tolerationKeysOf(after).includes(key));
  const isExcused = (key) =>
    (key === 'dedicated' && commit.hasEverRemoved) ||
    (isSuccessor && !tolerationKeysOf(seen).includes(key)) ||
    (key === 'by-hand' && (seen?.metadata.uid !== before.metadata.uid || !tolerationKeysOf(seen).includes(key)));
  deepStrictEqual(
    lost.filter((key) => !isExcused(key)),
    [],
    'no toleration is lost',
  );
  ok(wasTouched || agentOf(after) !== FIRST_AGENT || agentOf(before) === FIRST_AGENT, 'the agent is not rolled back');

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
