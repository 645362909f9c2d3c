import { readFileSync } from 'node:fs';
import { podManifest, statefulSetManifest, volumeManifest } from './workloads.ts';

/** The objects that the projects of an earlier release correct, and a function that reads them. */
export function createObjectsOf(cluster, prefix) {
  const namespaces = [`${prefix}-a`, `${prefix}-b`];
  cluster.create(
    statefulSetManifest('created', namespaces[0], { replicas: 0 }),
    statefulSetManifest('edited', namespaces[1], { replicas: 0 }),
    podManifest('bare', namespaces[0]),
    volumeManifest(`${prefix}-disk`, namespaces[0]),
  );
  cluster.apply(statefulSetManifest('applied', namespaces[1], { replicas: 0 }));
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
