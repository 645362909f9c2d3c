import { podManifest, statefulSetManifest, volumeManifest } from './workloads.ts';

/** The objects that `test/format-1/argocd.json` corrects. */
export function createFormat1Objects(cluster) {
  cluster.create(
    statefulSetManifest('created', 'old-a', { replicas: 0 }),
    statefulSetManifest('edited', 'old-b', { replicas: 0 }),
    podManifest('bare', 'old-a'),
    volumeManifest('old-disk', 'old-a'),
  );
  cluster.apply(statefulSetManifest('applied', 'old-b', { replicas: 0 }));
  return () => [
    ...['old-a', 'old-b'].flatMap((namespace) => cluster.list('statefulsets,pods', namespace)),
    ...cluster.list('pv'),
  ];
}
