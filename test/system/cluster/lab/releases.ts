import { readFileSync } from 'node:fs';
import { podManifest, statefulSetManifest, volumeManifest } from './workloads.ts';

/** The manifests of 0.2.0 have a hash of the template that they were reviewed for, which mounts its claim at /data. */
function reviewedStatefulSet(name, namespace) {
  const manifest = statefulSetManifest(name, namespace, { replicas: 0 });
  manifest.spec.template.spec.containers[0].volumeMounts[0].mountPath = '/data';
  return manifest;
}

/** The objects that the projects of an earlier release correct, and a function that reads them. */
export function createObjectsOf(cluster, prefix) {
  const namespaces = [`${prefix}-a`, `${prefix}-b`];
  cluster.create(
    reviewedStatefulSet('created', namespaces[0]),
    reviewedStatefulSet('edited', namespaces[1]),
    podManifest('bare', namespaces[0]),
    volumeManifest(`${prefix}-disk`, namespaces[0]),
  );
  cluster.apply(reviewedStatefulSet('applied', namespaces[1]));
  return () => [
    ...namespaces.flatMap((namespace) => cluster.list('statefulsets,pods', namespace)),
    cluster.get('pv', `${prefix}-disk`),
  ];
}

/** A project's files as a release wrote them, but for the address of the repository and the uids. */
export function filesOfRelease(fixture, repoURL, objects) {
  const text = readFileSync(new URL(`../../../support/${fixture}.json`, import.meta.url), 'utf8');
  const records = Object.entries(JSON.parse(text))
    .filter(([file]) => file.includes('/record'))
    .map(([, content]) => JSON.parse(content))
    .flatMap((record) => record.objects ?? record);
  const uidOf = (name) => objects.find(({ metadata }) => metadata.name === name).metadata.uid;
  const replacements = records.map(({ object, uid, cluster }) => [
    uid ?? cluster,
    uidOf(object?.name ?? 'kube-system'),
  ]);
  return JSON.parse(
    [...replacements, ['file:///repository', repoURL]].reduce((all, [old, now]) => all.replaceAll(old, now), text),
  );
}
