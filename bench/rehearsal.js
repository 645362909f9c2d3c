import { deepStrictEqual, ok } from 'node:assert';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createJiti } from 'jiti';
import pMap from 'p-map';
import { POLICIES } from './contestants.js';
import { estate, nodeName, podName, poolOf, workloadsOf, ZONES, zoneOf } from './estate.js';
import { writeFleet } from './fleet.js';

const SCHEDULER_PATIENCE_MS = 20 * 60_000;

const trueup = (...args) => [
  process.execPath,
  join(import.meta.dirname, '../dist/bin.js'),
  ...args,
  '--state=estate.json',
];
const expectSame = (found, expected) => deepStrictEqual(found.toSorted(), expected.toSorted());

/** Writes a cluster, and gives the commands to time on it. Each checks what follows from the way that it was made. */
export function rehearsalsOf(folder, nodes, shape = {}) {
  writeFleet(join(folder, 'estate.json'), 'json', estate(nodes, shape));
  writeFileSync(join(folder, 'policies.yaml'), JSON.stringify(POLICIES));
  const workloads = workloadsOf(nodes, shape).filter(({ kind }) => kind !== 'DaemonSet');
  const podsOf = (test, isGoing) =>
    workloads
      .filter(test)
      .flatMap((one) => one.on.flatMap((n, i) => (isGoing(n) ? `${one.namespace}/${podName(one, i)}` : [])));
  const all = () => true;

  const rehearsal = (args, isGoing, check) => ({
    command: trueup('rehearse', ...args, '--format=json'),
    check(output) {
      const [{ pods, workloads: harmed }] = JSON.parse(output).clusters;
      const withOutcome = (wanted) => pods.filter(({ outcome }) => outcome === wanted).map(({ pod }) => pod);
      const withHarm = (wanted) => harmed.filter(({ harm }) => harm === wanted).map(({ workload }) => workload.name);
      expectSame(
        pods.map(({ pod }) => pod),
        podsOf(all, isGoing),
      );
      check({ withOutcome, withHarm, expected: (test) => podsOf(test, isGoing) });
    },
  });
  const namesOf = (test) => workloads.filter(test).map(({ name }) => name);
  const isStuck = (workload) => workload.isStuck;
  const expectAmong = (found, expected) =>
    deepStrictEqual(
      expected.filter((one) => !found.includes(one)),
      [],
    );

  return {
    plan: {
      command: trueup('plan', '--policies=policies.yaml'),
      check: (output) => ok(output.startsWith(`default: ${4 * namesOf(({ isBroken }) => isBroken).length} changes`)),
    },
    upgrade: rehearsal(['upgrade'], all, ({ withOutcome, withHarm, expected }) => {
      // The first pod of a database on local disks is stranded, and its budget then blocks the other two.
      expectSame(
        [...withOutcome('blocked'), ...withOutcome('stranded')],
        expected((one) => one.isStuck || one.isLocal),
      );
      expectSame(
        withHarm('loses-data'),
        namesOf(({ isLocal }) => isLocal),
      );
      deepStrictEqual(withOutcome('stranded').length, withHarm('loses-data').length);
      expectSame(
        withHarm('down'),
        namesOf(({ on }) => on.length === 1),
      );
    }),
    'upgrade, as HTML': {
      command: trueup('rehearse', 'upgrade', '--format=html'),
      check: (output) => ok(output.includes(`${podsOf(isStuck, all).length} pods blocked`)),
    },
    'drain of one node': rehearsal(
      ['drain', nodeName(3)],
      (n) => n === 3,
      ({ withOutcome, expected }) => {
        expectSame([...withOutcome('blocked'), ...withOutcome('stranded')], expected(isStuck));
      },
    ),
    // The other nodes have too little room for all the pods.
    'drain of a third': rehearsal(
      ['drain', '--selector=pool=old'],
      (n) => poolOf(n) === 'old',
      ({ withOutcome, expected }) => {
        expectAmong(withOutcome('blocked'), expected(isStuck));
        ok(withOutcome('stranded').length > 0);
      },
    ),
    'outage of a zone': rehearsal(
      ['outage', `--zone=${ZONES[0]}`],
      (n) => zoneOf(n) === ZONES[0],
      ({ withOutcome, expected }) => {
        expectAmong(
          withOutcome('stranded'),
          expected(({ kind }) => kind === 'StatefulSet'),
        );
        expectSame(withOutcome('blocked'), []);
      },
    ),
  };
}

/** The seconds that kube-scheduler takes, from its start, to place the pods that an upgrade moves. */
export async function timeScheduler(cluster, nodes) {
  const { Api } = await createJiti(import.meta.url).import('../test/system/cluster/lab/api.ts');
  const api = new Api(cluster);
  const create = ({ metadata: { resourceVersion, uid, ...metadata }, ...object }) => {
    const isToPlace = object.kind === 'Pod' && metadata.namespace !== 'kube-system';
    return api.create({ ...object, metadata, spec: isToPlace ? { ...object.spec, nodeName: undefined } : object.spec });
  };
  try {
    const objects = [...estate(nodes)].filter(({ metadata }) => metadata.name !== 'kube-system');
    for (const kinds of [/^Namespace$/, /^(Node|CSINode|PersistentVolume|PersistentVolumeClaim|Pod)$/])
      await pMap(
        objects.filter(({ kind }) => kinds.test(kind)),
        create,
        { concurrency: 16 },
      );

    const start = performance.now();
    await cluster.startScheduler();
    while ((await api.list('v1', 'Pod', undefined, '?fieldSelector=spec.nodeName%3D&limit=1')).length > 0) {
      ok(performance.now() - start < SCHEDULER_PATIENCE_MS, 'kube-scheduler has not placed every pod');
      await setTimeout(1000);
    }
    return (performance.now() - start) / 1000;
  } finally {
    api.close();
  }
}
