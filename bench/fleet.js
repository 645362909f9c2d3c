import { closeSync, openSync, writeSync } from 'node:fs';
import { dump } from 'js-yaml';

export const OBJECTS_PER_DATABASE = 11;
export const AGENT = 'registry.example.com/agent';
export const TOLERATION = { effect: 'NoSchedule', key: 'maintenance', operator: 'Exists' };

export const CREATED = '2026-01-05T09:00:00Z';
const ORDINALS = [0, 1, 2];

/** What the API server fills in. */
export const POD_DEFAULTS = {
  dnsPolicy: 'ClusterFirst',
  restartPolicy: 'Always',
  schedulerName: 'default-scheduler',
  securityContext: {},
  terminationGracePeriodSeconds: 30,
};

/** What admission adds to each pod. */
export const ADMITTED_TOLERATIONS = ['not-ready', 'unreachable'].map((state) => ({
  effect: 'NoExecute',
  key: `node.kubernetes.io/${state}`,
  operator: 'Exists',
  tolerationSeconds: 300,
}));

/** Deterministic, and as distinct as real ones. */
export const uidOf = (index, part) =>
  `${(index * 16 + part).toString(16).padStart(8, '0')}-4b44-4506-8f62-9ccd50fd021c`;

export function container(name, image, more) {
  return {
    image,
    imagePullPolicy: 'IfNotPresent',
    name,
    resources: { limits: { memory: '1Gi' }, requests: { cpu: '250m', memory: '1Gi' } },
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
    ...more,
  };
}

/** One database's objects by kind. A broken one has an old agent, no toleration and volumes that are deleted. */
function database(index, { brokenEvery = 10, perNamespace = 50 }) {
  const [name, namespace, isBroken] = [
    `db-${index}`,
    `team-${Math.floor(index / perNamespace)}`,
    index % brokenEvery === 0,
  ];
  const labels = { app: name, tier: 'database' };
  const revision = `${name}-7d9f8c6b5`;
  const metadata = (objectName, part, more) => ({
    creationTimestamp: CREATED,
    labels,
    name: objectName,
    namespace,
    resourceVersion: `${index * 16 + part}`,
    uid: uidOf(index, part),
    ...more,
  });
  const podSpec = {
    containers: [
      container('db', 'postgres:16', {
        env: [
          { name: 'PGDATA', value: '/var/lib/postgresql/data/pg' },
          { name: 'POSTGRES_PASSWORD', valueFrom: { secretKeyRef: { key: 'password', name } } },
        ],
        ports: [{ containerPort: 5432, name: 'sql', protocol: 'TCP' }],
        volumeMounts: [
          { mountPath: '/var/lib/postgresql/data', name: 'data' },
          { mountPath: '/etc/db', name: 'config' },
        ],
      }),
      container('agent', `${AGENT}:${isBroken ? '1.0' : '2.0'}`),
    ],
    ...POD_DEFAULTS,
    tolerations: isBroken ? undefined : [TOLERATION],
    volumes: [{ configMap: { defaultMode: 420, name }, name: 'config' }],
  };
  const claimSpec = {
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '10Gi' } },
    storageClassName: 'standard',
    volumeMode: 'Filesystem',
  };
  const volumeName = (i) => `pvc-${uidOf(index, 5 + i)}`;

  return {
    StatefulSet: () => [
      {
        apiVersion: 'apps/v1',
        kind: 'StatefulSet',
        metadata: metadata(name, 0, { generation: 1 }),
        spec: {
          persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' },
          podManagementPolicy: 'OrderedReady',
          replicas: 3,
          revisionHistoryLimit: 10,
          selector: { matchLabels: { app: name } },
          serviceName: name,
          template: { metadata: { labels }, spec: podSpec },
          updateStrategy: { rollingUpdate: { partition: 0 }, type: 'RollingUpdate' },
          volumeClaimTemplates: [
            {
              apiVersion: 'v1',
              kind: 'PersistentVolumeClaim',
              metadata: { labels, name: 'data' },
              spec: claimSpec,
              status: { phase: 'Pending' },
            },
          ],
        },
        status: {
          availableReplicas: 3,
          currentRevision: revision,
          observedGeneration: 1,
          readyReplicas: 3,
          replicas: 3,
          updateRevision: revision,
          updatedReplicas: 3,
        },
      },
    ],
    ConfigMap: () => [
      {
        apiVersion: 'v1',
        data: { 'db.conf': 'max_connections = 200\nshared_buffers = 256MB\n' },
        kind: 'ConfigMap',
        metadata: metadata(name, 1),
      },
    ],
    Pod: () =>
      ORDINALS.map((i) => ({
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: metadata(`${name}-${i}`, 2 + i, {
          generateName: `${name}-`,
          labels: {
            ...labels,
            'controller-revision-hash': revision,
            'statefulset.kubernetes.io/pod-name': `${name}-${i}`,
          },
          ownerReferences: [
            {
              apiVersion: 'apps/v1',
              blockOwnerDeletion: true,
              controller: true,
              kind: 'StatefulSet',
              name,
              uid: uidOf(index, 0),
            },
          ],
        }),
        spec: {
          ...podSpec,
          hostname: `${name}-${i}`,
          nodeName: `node-${(index * 3 + i) % 5000}`,
          priority: 0,
          preemptionPolicy: 'PreemptLowerPriority',
          enableServiceLinks: true,
          serviceAccount: 'default',
          serviceAccountName: 'default',
          subdomain: name,
          tolerations: [...(podSpec.tolerations ?? []), ...ADMITTED_TOLERATIONS],
          volumes: [{ name: 'data', persistentVolumeClaim: { claimName: `data-${name}-${i}` } }, ...podSpec.volumes],
        },
        status: {
          conditions: [{ lastTransitionTime: CREATED, status: 'True', type: 'Ready' }],
          containerStatuses: podSpec.containers.map(({ name, image }) => ({
            image,
            name,
            ready: true,
            restartCount: 0,
            started: true,
            state: { running: { startedAt: CREATED } },
          })),
          hostIP: `10.0.${index % 250}.${i + 1}`,
          phase: 'Running',
          podIP: `10.${64 + i}.${(index >> 8) % 256}.${index % 256}`,
          qosClass: 'Burstable',
          startTime: CREATED,
        },
      })),
    PersistentVolumeClaim: () =>
      ORDINALS.map((i) => ({
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: metadata(`data-${name}-${i}`, 5 + i, {
          annotations: {
            'pv.kubernetes.io/bind-completed': 'yes',
            'volume.kubernetes.io/storage-provisioner': 'disk.example.com',
          },
        }),
        spec: { ...claimSpec, volumeName: volumeName(i) },
        status: { accessModes: ['ReadWriteOnce'], capacity: { storage: '10Gi' }, phase: 'Bound' },
      })),
    PersistentVolume: () =>
      ORDINALS.map((i) => ({
        apiVersion: 'v1',
        kind: 'PersistentVolume',
        metadata: metadata(volumeName(i), 8 + i, {
          annotations: { 'pv.kubernetes.io/provisioned-by': 'disk.example.com' },
          labels: undefined,
          namespace: undefined,
        }),
        spec: {
          accessModes: ['ReadWriteOnce'],
          capacity: { storage: '10Gi' },
          claimRef: {
            apiVersion: 'v1',
            kind: 'PersistentVolumeClaim',
            name: `data-${name}-${i}`,
            namespace,
            uid: uidOf(index, 5 + i),
          },
          csi: { driver: 'disk.example.com', fsType: 'ext4', volumeHandle: `vol-${index}-${i}` },
          persistentVolumeReclaimPolicy: isBroken ? 'Delete' : 'Retain',
          storageClassName: 'standard',
          volumeMode: 'Filesystem',
        },
        status: { phase: 'Bound' },
      })),
  };
}

/** Kind by kind, as kubectl lists them. */
export function* fleet(databases, shape = {}) {
  for (const kind of ['StatefulSet', 'ConfigMap', 'Pod', 'PersistentVolumeClaim', 'PersistentVolume']) {
    for (let index = 0; index < databases; index++) yield* database(index, shape)[kind]();
  }
}

const toYaml = (value) => dump(value, { noRefs: true, seqNoIndent: true, skipInvalid: true });
const FORMS = {
  json: {
    head: '{\n    "apiVersion": "v1",\n    "items": [\n',
    print: (object) => JSON.stringify(object, null, 4).replace(/^/gm, '        '),
    between: ',\n',
    tail: '\n    ],\n    "kind": "List",\n    "metadata": {\n        "resourceVersion": ""\n    }\n}\n',
  },
  yaml: { head: 'apiVersion: v1\nitems:\n', print: (object) => toYaml([object]), between: '', tail: 'kind: List\n' },
  documents: { head: '', print: toYaml, between: '---\n', tail: '' },
};

export function writeFleet(file, form, objects) {
  const { head, print, between, tail } = FORMS[form];
  const descriptor = openSync(file, 'w');
  let separator = head;
  for (const object of objects) {
    writeSync(descriptor, separator + print(object));
    separator = between;
  }
  writeSync(descriptor, tail);
  closeSync(descriptor);
}
