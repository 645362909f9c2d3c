import { expect } from 'vitest';
import { eventually } from './processes.ts';

/** A StatefulSet as a person would write it. */
export function statefulSetManifest(
  name,
  namespace,
  { replicas = 1, image = 'postgres:16', podSpec = {}, spec = {} } = {},
) {
  const labels = { app: name, tier: 'database' };
  const containers = [
    {
      name: 'db',
      image,
      ports: [{ name: 'sql', containerPort: 5432 }],
      volumeMounts: [{ name: 'data', mountPath: '/var/lib/postgresql/data' }],
    },
    { name: 'agent', image: 'registry.example.com/agent:1.0', resources: { requests: { cpu: '100m' } } },
  ];
  const claim = {
    accessModes: ['ReadWriteOnce'],
    storageClassName: 'standard',
    resources: { requests: { storage: '10Gi' } },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name, namespace, labels },
    spec: {
      replicas,
      serviceName: name,
      podManagementPolicy: 'Parallel',
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels }, spec: { containers, ...podSpec } },
      volumeClaimTemplates: [{ metadata: { name: 'data', labels }, spec: claim }],
      ...spec,
    },
  };
}

export function podManifest(name, namespace) {
  const spec = { containers: [{ name: 'tool', image: 'postgres:16' }] };
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace, labels: { tier: 'database' } }, spec };
}

/** The files of a small chart whose values set the database's image, the agent's, and the tolerations. */
export function chartFiles(folder) {
  const manifest = statefulSetManifest('{{ .Release.Name }}', undefined, {
    image: '{{ .Values.image }}',
    podSpec: { tolerations: 'TOLERATIONS' },
  });
  manifest.spec.template.spec.containers[1].image = '{{ .Values.agent.repository }}:{{ .Values.agent.tag }}';
  const tolerations = '{{ with .Values.primary.tolerations }}"tolerations": {{ toJson . }},{{ end }}';
  const template = JSON.stringify(manifest, null, 2)
    .replace(/,\s*"tolerations": "TOLERATIONS"/, '')
    .replace('"containers":', `${tolerations}\n"containers":`);
  return {
    [`${folder}/Chart.yaml`]: 'apiVersion: v2\nname: database\nversion: 1.0.0\n',
    [`${folder}/templates/statefulset.yaml`]: `# A StatefulSet.\n${template}\n`,
    [`${folder}/values.yaml`]:
      'image: postgres:16\nagent:\n  repository: registry.example.com/agent\n  tag: "1.0" # the sidecar\nprimary:\n  tolerations: []\n',
  };
}

function volumeFor({ metadata: { name, namespace, uid }, spec }) {
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: `pvc-${uid}`, annotations: { 'pv.kubernetes.io/provisioned-by': 'disk.example.com' } },
    spec: {
      accessModes: spec.accessModes,
      storageClassName: spec.storageClassName,
      capacity: { storage: spec.resources.requests.storage },
      csi: { driver: 'disk.example.com', volumeHandle: `vol-${uid.slice(0, 8)}` },
      claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, namespace, uid },
      persistentVolumeReclaimPolicy: 'Delete',
    },
  };
}

/** Plays the provisioner until a namespace has this many bound claims. */
export function provision(cluster, namespace, amount) {
  const served = new Set();
  return eventually(() => {
    const claims = cluster.list('pvc', namespace);
    const waiting = claims.filter(({ metadata, spec }) => !spec.volumeName && !served.has(metadata.uid));
    if (waiting.length > 0) cluster.create(waiting.map(volumeFor));
    for (const { metadata } of waiting) served.add(metadata.uid);
    expect(claims.map(({ status }) => status.phase)).toEqual(Array(amount).fill('Bound'));
  });
}

/** Plays the kubelet until every StatefulSet of a namespace is rolled out and ready. */
export function runPods(cluster, namespace) {
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  return eventually(() => {
    for (const pod of cluster.list('pods', namespace).filter((candidate) => candidate.status.phase === 'Pending')) {
      cluster.patch('pod', pod.metadata.name, namespace, { status }, '--subresource=status');
    }
    for (const { metadata, spec, status } of cluster.list('statefulsets', namespace)) {
      const done = {
        observedGeneration: metadata.generation,
        readyReplicas: spec.replicas,
        currentRevision: status.updateRevision,
      };
      expect(status).toMatchObject(done);
    }
  });
}

/** A StatefulSet, a Deployment, a DaemonSet and a CronJob, all called db. */
export function workloadManifests(namespace) {
  const statefulSet = statefulSetManifest('db', namespace);
  const { metadata } = statefulSet;
  const containers = statefulSet.spec.template.spec.containers.map(({ name, image }) => ({ name, image }));
  const rolling = (kind) => {
    const labels = { kind };
    return {
      apiVersion: 'apps/v1',
      kind,
      metadata,
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
    };
  };
  const jobTemplate = { spec: { template: { spec: { containers, restartPolicy: 'Never' } } } };
  return [
    statefulSet,
    rolling('Deployment'),
    rolling('DaemonSet'),
    { apiVersion: 'batch/v1', kind: 'CronJob', metadata, spec: { schedule: '0 3 29 2 *', jobTemplate } },
  ];
}

export function volumeManifest(name, namespace) {
  const spec = {
    accessModes: ['ReadWriteOnce'],
    capacity: { storage: '1Gi' },
    csi: { driver: 'disk.example.com', volumeHandle: name },
    claimRef: { name, namespace },
    persistentVolumeReclaimPolicy: 'Delete',
  };
  return { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name }, spec };
}
