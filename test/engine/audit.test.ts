import { describe, expect, it } from 'vitest';
import { defineCheck, disruptionBudget } from '../../src/index.js';
import { recommendedFile } from '../../src/output/files/recommended.js';
import { summarize } from '../../src/output/reports/audit/summary.js';
import { CHECKS } from '../../src/policy/checks/catalog.js';
import { budget, disk, HOST, mounting, nodes, plain, pod, workload, ZONE } from '../rehearsal/estate.ts';
import {
  APART,
  auditOf,
  BASE,
  db,
  findingsIn,
  inEmptyDir,
  neglected,
  RESOURCES,
  web,
  withPolicy,
} from '../support/audit.ts';
import { cloudNativePg } from '../support/operated.ts';

const ALONE = { limits: null };
const inNamespace = (objects, name) =>
  JSON.parse(JSON.stringify(plain(objects)).replaceAll('"namespace":"data"', `"namespace":"${name}"`));
const policiesIn = ({ recommended }) => recommended.map(({ policy }) => policy);

describe('a CloudNativePG cluster', () => {
  const postgres = (on, spec) => {
    const [cluster, ...made] = inNamespace(
      cloudNativePg({
        namespace: 'data',
        instances: on.length,
        spec: { resources: RESOURCES, priorityClassName: 'database', ...spec },
      }),
      'data',
    );
    const pods = made.filter(({ kind }) => kind === 'Pod');
    for (const [i, { metadata, spec }] of pods.entries()) {
      metadata.labels['cnpg.io/instanceRole'] = i === 0 ? 'primary' : 'replica';
      Object.assign(spec, { nodeName: on[i], terminationGracePeriodSeconds: 1800, ...mounting(metadata.name) });
    }
    const selecting = (role) => ({ matchLabels: { 'cnpg.io/cluster': 'orders', 'cnpg.io/instanceRole': role } });
    return [
      BASE,
      cluster,
      pods,
      withPolicy(
        pods.map(({ metadata }, i) => disk(metadata.name, { [ZONE]: on[i][0] })),
        'Retain',
      ),
      budget('orders-primary', { selector: selecting('primary'), minAvailable: 1 }),
      on.length > 2 ? budget('orders', { selector: selecting('replica'), minAvailable: on.length - 2 }) : [],
    ];
  };

  it('has no finding if it is well run, although its primary may never be evicted', () => {
    expect(auditOf(postgres(APART))).toMatchObject({ findings: [], workloads: 1, unseen: [] });
  });

  it("is one subject, and its budget gets the operator's own advice", () => {
    const audit = auditOf(postgres(['a1']));
    expect(findingsIn(audit)).toEqual([
      'single-replica orders goes-down',
      'blocking-budget orders-primary blocks-maintenance',
    ]);
    expect(audit.findings[1].fix).toContain('spec.enablePDB');
  });

  it("gets no budget but its operator's, even beside a workload that does", () => {
    const bare = plain(postgres(APART, { enablePDB: false })).filter(({ kind }) => kind !== 'PodDisruptionBudget');
    const audit = auditOf([bare, web(APART, ALONE)]);
    expect(findingsIn(audit)).toEqual([
      'no-budget orders blocks-maintenance',
      'no-budget web blocks-maintenance by one-pod-at-a-time',
    ]);
    expect(audit.findings[0].fix).toContain('spec.enablePDB');
    expect(policiesIn(audit)[0].match.exclude).toMatchObject([{ names: ['orders'] }]);
  });

  it('is spread in its own resource', () => {
    expect(findingsIn(auditOf(postgres(['a1', 'a1'])))).toEqual(['one-node orders goes-down by spread-replicas']);
  });

  it('is not taken for sound if only its pods can be seen', () => {
    const kind = 'Cluster.postgresql.cnpg.io';
    expect(auditOf(postgres(APART), { unlisted: [kind] }).unseen).toEqual([kind]);
  });
});

describe('a workload whose data would not survive', () => {
  const HASTY = { terminationGracePeriodSeconds: 5, limits: { maxUnavailable: 0 } };
  const warnedIn = ({ findings }) =>
    findings.filter(({ fix }) => fix.startsWith('Move its data first')).map(({ check }) => check);

  it.each([
    ['in an emptyDir', inEmptyDir('postgres:17')],
    ["in a private image's emptyDir", inEmptyDir('example.com/orders:1')],
    ['without a volume', { container: { image: 'postgres:17' }, priorityClassName: 'database' }],
  ])('%s gets no policy, and a warning with each step', (_, options) => {
    const audit = auditOf([BASE, web(APART, { ...options, ...HASTY })]);
    expect([warnedIn(audit), audit.recommended]).toEqual([['short-shutdown', 'blocking-budget'], []]);
  });

  it('is not restarted to spread it', () => {
    const audit = auditOf([BASE, web(['a1', 'a1'], { container: { image: 'postgres:17' } })]);
    expect([warnedIn(audit), audit.recommended]).toEqual([['one-node', 'no-priority'], []]);
  });

  it("on a node's disk may be restarted, but not evicted", () => {
    const audit = auditOf([BASE, db(['a1'], { disks: HOST, ...HASTY })]);
    expect(warnedIn(audit)).toEqual(['blocking-budget']);
    expect(policiesIn(audit).map(({ name }) => name)).toEqual(['time-to-shut-down']);
  });

  it('is left out of the policies that its sound neighbour gets', () => {
    const volumeless = web(APART, { container: { image: 'postgres:17' }, ...HASTY }, 'scratch');
    const audit = auditOf([BASE, volumeless, db(APART, HASTY)]);
    expect(findingsIn(audit).filter((line) => line.includes(' by '))).toEqual([
      'short-shutdown db goes-down by time-to-shut-down',
      'blocking-budget db blocks-maintenance by one-pod-at-a-time',
    ]);
    expect(policiesIn(audit)[1].match.exclude).toMatchObject([{ names: ['scratch'] }]);
  });

  it('is reported apart from it', () => {
    const audit = auditOf([BASE, web(['b1'], inEmptyDir('postgres:17'), 'scratch'), web(['a1'])]);
    const groups = summarize(audit).sections.flatMap((section) => section.groups);
    expect(groups.filter(({ check }) => check === 'single-replica').map(({ fix }) => fix.slice(0, 13))).toEqual([
      'Move its data',
      'Add a replica',
    ]);
  });
});

describe('a database', () => {
  const HASTY = { terminationGracePeriodSeconds: 5, limits: { maxUnavailable: 0 } };
  const running = (image, mountPath, rest) => ({
    container: { image, volumeMounts: [{ name: 'data', mountPath }], ...rest },
  });
  const ETCD = running('quay.io/coreos/etcd:v3.5.0', '/data');
  const POSTGRES = running('postgres:17', '/var/lib/postgresql/data');
  const stepsIn = ({ findings }, start) =>
    findings.filter(({ fix }) => fix.startsWith(start)).map(({ check }) => check);

  it('whose data may not be in its claim gets no policy, and no finding for that alone', () => {
    const doubtful = running('example.com/postgres:17', '/data');
    const audit = auditOf([BASE, db(APART, { ...doubtful, ...HASTY })]);
    expect(stepsIn(audit, 'A restart may erase its data')).toEqual(['short-shutdown', 'blocking-budget']);
    expect(audit.recommended).toEqual([]);
    expect(auditOf([BASE, db(APART, doubtful)]).findings).toEqual([]);
  });

  it('with two members that vote is told to add a third, and gets no policy', () => {
    const audit = auditOf([BASE, db(['a1', 'b1'], { ...ETCD, ...HASTY })]);
    expect(stepsIn(audit, 'Add a third member')).toEqual(['single-replica', 'short-shutdown', 'blocking-budget']);
    expect([audit.findings.length, audit.recommended]).toEqual([3, []]);
  });

  it('with two members and perhaps an arbiter gets no policy, and no finding for that alone', () => {
    const mongo = running('mongo:7', '/data/db');
    expect(auditOf([BASE, db(['a1', 'b1'], { ...mongo, ...HASTY })]).recommended).toEqual([]);
    expect(auditOf([BASE, db(['a1', 'b1'], mongo)]).findings).toEqual([]);
  });

  it.each([
    ['three members', APART, ETCD],
    ['a primary and a standby', ['a1', 'b1'], POSTGRES],
  ])('with %s gets its policies without a warning', (_, on, options) => {
    const { recommended } = auditOf([BASE, db(on, { ...options, ...HASTY })]);
    expect(recommended.map(({ warning }) => warning)).toEqual([undefined, undefined]);
  });

  it('with one replica is named by each policy that takes it down', () => {
    const audit = auditOf([BASE, db(['a1'], { ...POSTGRES, ...HASTY })]);
    for (const text of [summarize(audit).policies.join(), recommendedFile([audit], false)]) {
      expect(text).toContain('The restart takes the database StatefulSet/data/db down');
      expect(text).toContain('It lets a drain take the database StatefulSet/data/db down');
    }
  });
});

it('tells of Delete volumes once, and by themselves if their StatefulSet has an exception', () => {
  const spec = { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } };
  const objects = [BASE, withPolicy(db(['a1', 'b1'], { spec }), 'Delete')];
  const checksIn = (settings) => auditOf(objects, { settings }).findings.map(({ check }) => check);
  expect(checksIn({})).toEqual(['claim-retention']);
  expect(checksIn({ exceptions: [{ policy: 'claim-retention', reason: 'meant' }] })).toEqual([
    'delete-volume',
    'delete-volume',
  ]);
});

describe('the scope', () => {
  const objects = [BASE, web(['a1'], ALONE), inNamespace(web(['a1'], ALONE, 'dns'), 'kube-system')];
  const namesIn = (scope) => auditOf(objects, scope).findings.map(({ object }) => object.name);

  it("leaves out the system's namespaces, unless they are asked for", () => {
    expect(namesIn({})).toEqual(['web']);
    expect(namesIn({ system: true })).toEqual(['web', 'dns']);
    expect(namesIn({ namespace: ['kube-system'] })).toEqual(['dns']);
  });

  it('takes in a namespace that is only named like those', () => {
    expect(auditOf([BASE, inNamespace(web(['a1'], ALONE), 'kube-prometheus')]).findings).toHaveLength(1);
  });

  it('misses the Secrets only where a pod needs one, and no exception covers that', () => {
    const needy = [BASE, web(APART, { container: { envFrom: [{ secretRef: { name: 'login' } }] } })];
    const unlisted = ['Secret'];
    const settings = { exceptions: [{ policy: 'missing-secret', reason: 'no right to list them' }] };
    const clean = { findings: [], unseen: [], skipped: [] };
    expect(auditOf(needy, { unlisted })).toMatchObject({
      findings: [],
      unseen: ['Secret'],
      skipped: [{ check: 'missing-secret' }],
    });
    expect(auditOf(needy, { unlisted, settings })).toMatchObject(clean);
    expect(auditOf([BASE, web()], { unlisted })).toMatchObject(clean);
  });

  it('skips the checks whose kinds cannot be seen, and runs the others', () => {
    const audit = auditOf(neglected(), { unlisted: ['PodDisruptionBudget', 'Node'] });
    expect(audit.unseen).toEqual(['Node', 'PodDisruptionBudget']);
    expect(audit.skipped.map(({ check }) => check)).toEqual(expect.arrayContaining(['no-budget', 'one-node']));
    expect(new Set(audit.findings.map(({ check }) => check))).toEqual(
      new Set(['delete-volume', 'delete-class', 'single-replica', 'no-owner', 'latest-image']),
    );
    expect(policiesIn(audit).map(({ name }) => name)).toEqual(['keep-volumes']);
  });
});

describe('a recommended policy', () => {
  it('selects by label if it restarts pods, and counts them', () => {
    const { recommended } = auditOf([BASE, web(['a1', 'a1']), db()]);
    const labels = { matchExpressions: [{ key: 'app', operator: 'In', values: ['web'] }] };
    expect(recommended).toMatchObject([{ policy: { match: { namespaces: ['data'], labels } }, fixes: 1, restarts: 2 }]);
  });

  it('restarts nothing that has no finding, where no label tells them apart', () => {
    const unlabelled = workload('Deployment', 'api', ['a1', 'a1'], { container: { resources: RESOURCES } });
    const { recommended } = auditOf([BASE, unlabelled, budget('api', { maxUnavailable: 1 }), db()]);
    expect(recommended).toMatchObject([{ policy: { match: { names: ['api'] } }, restarts: 2 }]);
  });

  it('leaves out a workload whose restart would be held', () => {
    const audit = auditOf([BASE, web(['a1', 'a1']), web(['b1', 'b1'], { serviceAccountName: 'gone' }, 'api')]);
    expect(findingsIn(audit)).toEqual([
      'cannot-restart api goes-down',
      'one-node api goes-down',
      'one-node web goes-down by spread-replicas',
    ]);
    expect(policiesIn(audit)[0].match.labels.matchExpressions[0].values).toEqual(['web']);
  });

  it('restarts no workload that is not fully ready', () => {
    const hasty = { terminationGracePeriodSeconds: 5 };
    const audit = auditOf([BASE, db(['a1', 'b1', 'c1!'], hasty, 'sick'), db(APART, hasty)]);
    expect(findingsIn(audit)).toEqual([
      'not-ready sick goes-down',
      'short-shutdown db goes-down by time-to-shut-down',
      'short-shutdown sick goes-down',
    ]);
    expect(audit.findings[2].fix).toMatch(/^Get all its pods ready first/);
    expect(audit.recommended).toMatchObject([{ restarts: 3 }]);
  });

  it('restarts no pods that would land where they were', () => {
    const pinned = web(['a1', 'a2'], { nodeSelector: { [ZONE]: 'a' } });
    const audit = auditOf([BASE, pinned]);
    expect([findingsIn(audit), audit.recommended]).toEqual([['one-zone web goes-down'], []]);
  });

  it('is dropped if it would add a finding', () => {
    const check = defineCheck({
      name: 'no-constraints',
      title: 'Constraints',
      harm: 'other',
      fix: 'Remove them.',
      inspect: ({ spec, object }, _cluster, { report }) => {
        if (spec.topologySpreadConstraints && object.metadata.name === 'api') report('It has some.');
      },
    });
    const audit = auditOf([BASE, web(['a1', 'a1']), web(['b1', 'b1'], {}, 'api')], { checks: [...CHECKS, check] });
    expect(findingsIn(audit)).toEqual(['one-node api goes-down', 'one-node web goes-down by spread-replicas']);
  });

  it('stays away from what an exception covers', () => {
    const exceptions = [{ policy: 'no-budget', match: { names: ['api'] }, reason: 'may go down' }];
    const audit = auditOf([BASE, web(APART, ALONE), web(APART, ALONE, 'api')], { settings: { exceptions } });
    expect(audit).toMatchObject({ excepted: 1, findings: [{ object: { name: 'web' } }] });
    expect(policiesIn(audit)[0].match.exclude).toEqual([
      { kinds: ['Deployment'], namespaces: ['data'], names: ['api'] },
    ]);
  });

  it('makes no budget for a workload that has no such finding', () => {
    const audit = auditOf([BASE, web(APART, ALONE), web(['a1'], ALONE, 'single')]);
    expect(audit.recommended).toMatchObject([{ fixes: 1, policy: { match: { exclude: [{ names: ['single'] }] } } }]);
  });

  it('is only for what the saved one does not cover', () => {
    const saved = (names) => [disruptionBudget({ name: 'one-pod-at-a-time', maxUnavailable: 1, match: { names } })];
    const objects = [BASE, web(APART, ALONE), web(APART, ALONE, 'api')];
    const covered = auditOf(objects, { policies: saved(['web', 'api']) });
    expect(covered.recommended).toEqual([]);
    expect(covered.findings[0].fix).toMatch(/^Your policy one-pod-at-a-time covers it/);
    expect(policiesIn(auditOf(objects, { policies: saved(['web']) }))).toMatchObject([
      { name: 'one-pod-at-a-time-2', match: { exclude: [{ names: ['web'] }] } },
    ]);
  });

  it('takes no name that the project has', () => {
    const audit = auditOf([BASE, web(APART, ALONE)], { taken: ['one-pod-at-a-time'] });
    expect(policiesIn(audit)[0].name).toBe('one-pod-at-a-time-2');
  });
});

it('the loss of one node leaves no trace in that of the next', () => {
  // Each loss fills the one spare node.
  const big = { container: { resources: { requests: { cpu: '3', memory: '1Gi' } } } };
  const names = ['a1', 'a2', 'a3', 'a4'];
  const logs = workload('DaemonSet', 'logs', names, { container: { resources: RESOURCES } });
  expect(auditOf([nodes(...names), logs, web(names.slice(0, 3), big)]).findings).toEqual([]);
  const filler = pod('filler', 'a4', big);
  expect(findingsIn(auditOf([nodes(...names), logs, web(names.slice(0, 3), big), filler]))).toContain(
    'no-spare-node web other',
  );
});
