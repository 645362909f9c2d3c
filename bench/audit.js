import { deepStrictEqual, ok } from 'node:assert';
import { join } from 'node:path';
import { createJiti } from 'jiti';
import pMap from 'p-map';
import { missingAmong } from '../test/system/peers/path.js';
import { estate, workloadsOf } from './estate.js';
import { writeFleet } from './fleet.js';

/** 203 nodes make 11,000 objects. */
export const NODES = Number(process.env.TRUEUP_NODES ?? 203);

export const trueupAudit = (...flags) => [
  process.execPath,
  join(import.meta.dirname, '../dist/bin.js'),
  'audit',
  ...flags,
];

/** The command lines of the scanners that are on the PATH. Polaris has no flag for a kubeconfig, and Popeye reads no files. */
export function scannersOf(kubeconfig) {
  const commands = {
    polaris: ['env', `KUBECONFIG=${kubeconfig}`, 'polaris', 'audit', '--format=json', '--only-show-failed-tests'],
    popeye: [
      'popeye',
      `--kubeconfig=${kubeconfig}`,
      '--all-namespaces',
      '--out=json',
      '--force-exit-zero',
      '--logs=popeye.log',
    ],
  };
  for (const name of missingAmong(Object.keys(commands))) {
    console.log(`| | ${name} | skipped, since it is not on the PATH | | |`);
    delete commands[name];
  }
  return commands;
}

/** The audit of a generated cluster. It has to find what follows from the way that the cluster was made. */
export function auditOf(nodes, source) {
  const workloads = workloadsOf(nodes).filter(({ kind }) => kind !== 'DaemonSet');
  const amountOf = (test) => workloads.filter(test).length;
  return {
    command: trueupAudit(source, '--format=json'),
    check(output) {
      const [{ findings }] = JSON.parse(output).clusters;
      const fixed = (wanted) => findings.filter(({ check, policy }) => check === wanted && policy).length;
      deepStrictEqual(['delete-volume', 'blocking-budget', 'no-budget'].map(fixed), [
        3 * amountOf(({ isBroken }) => isBroken),
        amountOf(({ isStuck }) => isStuck),
        amountOf(({ role }) => role === 'worker'),
      ]);
      ok(!findings.some(({ check }) => check === 'cannot-restart' || check === 'not-ready'));
    },
  };
}

export function auditOfExport(folder, nodes) {
  writeFleet(join(folder, 'estate.json'), 'json', estate(nodes));
  return auditOf(nodes, '--state=estate.json');
}

/** Puts objects on an API server that has no controllers, each with its status. */
export async function load(cluster, objects) {
  const { Api } = await createJiti(import.meta.url).import('../test/system/cluster/lab/api.ts');
  const api = new Api(cluster);
  const create = async ({ metadata: { resourceVersion, uid, ...metadata }, ...object }) => {
    const stored = await api.create({ ...object, metadata });
    if (object.status && object.kind !== 'Node') await api.setStatus(stored, object.status);
  };
  const all = [...objects, ...replicaSetsFor(objects)].filter(({ metadata }) => metadata.name !== 'kube-system');
  const turnOf = ({ kind }) => (/^(Namespace|PriorityClass)$/.test(kind) ? 0 : 1);
  try {
    for (const turn of [0, 1])
      await pMap(
        all.filter((one) => turnOf(one) === turn),
        create,
        { concurrency: 16 },
      );
  } finally {
    api.close();
  }
}

/** trueup needs no ReplicaSets, but the scanners follow them from a pod to its Deployment. */
function replicaSetsFor(objects) {
  const owners = objects.flatMap(
    ({ metadata }) => metadata.ownerReferences?.filter(({ kind }) => kind === 'ReplicaSet') ?? [],
  );
  const names = new Map(owners.map(({ name }) => [name.replace(/-\w+$/, ''), name]));
  return objects
    .filter(({ kind, metadata }) => kind === 'Deployment' && names.has(metadata.name))
    .map(({ apiVersion, kind, metadata: { name, namespace }, spec: { replicas, selector, template } }) => ({
      apiVersion,
      kind: 'ReplicaSet',
      metadata: {
        name: names.get(name),
        namespace,
        ownerReferences: [{ apiVersion, kind, name, uid: name, controller: true }],
      },
      spec: { replicas, selector, template },
      status: { replicas, readyReplicas: replicas, availableReplicas: replicas },
    }));
}
