import { ignoring } from '../api.ts';

export const ZONE = 'topology.kubernetes.io/zone';
export const HOST = 'kubernetes.io/hostname';
export const DRIVER = 'disk.example.com';

/** For each storage class, the label of the nodes that reach one of its volumes. */
const REACH = { zonal: ZONE, local: HOST, network: undefined };

/** The node for which the scheduler has asked for a claim's volume, until the claim is bound. */
export const awaitedNodeOf = ({ metadata, status }) =>
  status.phase === 'Pending' ? metadata.annotations?.['volume.kubernetes.io/selected-node'] : undefined;

/** Plays a storage driver with the classes `zonal`, `local` and `network`. */
export async function provideStorage(api, mirror) {
  mirror.on('PersistentVolumeClaim', (claim) => {
    const node = mirror.get({ kind: 'Node', metadata: { name: awaitedNodeOf(claim) } });
    if (!node) return;
    api
      .create(volumeFor(claim, node))
      .catch(ignoring(409))
      .catch((error) => mirror.fail(error));
  });
  for (const name of Object.keys(REACH)) {
    const content = { provisioner: DRIVER, volumeBindingMode: 'WaitForFirstConsumer', reclaimPolicy: 'Retain' };
    await api.create({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', metadata: { name }, ...content });
  }
}

function volumeFor({ metadata: { name, namespace, uid }, spec: { accessModes, storageClassName, resources } }, node) {
  const key = REACH[storageClassName];
  const matchExpressions = [{ key, operator: 'In', values: [node.metadata.labels[key]] }];
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: `pvc-${uid}` },
    spec: {
      accessModes,
      storageClassName,
      capacity: resources.requests,
      csi: { driver: DRIVER, volumeHandle: uid },
      claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, namespace, uid },
      nodeAffinity: key && { required: { nodeSelectorTerms: [{ matchExpressions }] } },
    },
  };
}
