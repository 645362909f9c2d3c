// npm run bench [-- PART...]: see docs/performance.md.
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createJiti } from 'jiti';
import { auditOf, auditOfExport, load, NODES, scannersOf } from './audit.js';
import { compareFindings } from './audit-cases.js';
import { COMPANY_KINDS, company } from './company.js';
import { contestantsFor, POLICIES } from './contestants.js';
import { estate } from './estate.js';
import { fleet, OBJECTS_PER_DATABASE, writeFleet } from './fleet.js';
import { helmContestants } from './helm-apps.js';
import { compare } from './measure.js';
import { rehearsalsOf, timeScheduler } from './rehearsal.js';

const folder = mkdtempSync(join(tmpdir(), 'trueup-bench-'));
const FILES = { json: 'fleet.json', yaml: 'list.yaml', documents: 'fleet.yaml' };
const FROM_JSON = ['--state=fleet.json'];
const SPLIT = 'propose, by team';
const targets = [];
const tables = [];

function generate(databases, forms, shape) {
  for (const form of forms) writeFleet(join(folder, FILES[form]), form, fleet(databases, shape));
  const objects = (databases * OBJECTS_PER_DATABASE).toLocaleString('en');
  return {
    ...contestantsFor(folder, databases, shape),
    run: (rounds, contestants, what = '') => compare(`${objects}${what}`, folder, rounds, contestants),
  };
}

function target(name, ratio, limit, isFloor = false) {
  const isMet = isFloor ? ratio >= limit : ratio <= limit;
  targets.push(
    `| ${name} | ${isFloor ? 'at least' : 'at most'} ${limit} | ${ratio.toFixed(2)} | ${isMet ? 'met' : '**missed**'} |`,
  );
}

async function newControlPlane() {
  const { ControlPlane } = await createJiti(import.meta.url).import('../test/system/cluster/lab/control-plane.ts');
  return new ControlPlane();
}

async function onControlPlane(use) {
  const cluster = await newControlPlane();
  try {
    return await use(await cluster.start({ controllers: false }));
  } finally {
    await cluster.stop();
  }
}

/** Times every command on a company's repository. `verify` needs a cluster that has its objects. */
async function timeCompany(amount) {
  const title = `${amount.toLocaleString('en')} releases`;
  const repository = join(folder, `company-${amount}`);
  const cluster = await newControlPlane();
  try {
    await cluster.start({ controllers: false });
    await cluster.defineKinds(COMPANY_KINDS);
    const { live, steps } = company(repository, amount, cluster.kubeconfig);
    const stored = live.filter(({ kind }) => kind !== 'Service');
    const namespaces = new Set(stored.map(({ metadata }) => metadata.namespace));
    cluster.create(
      [...namespaces].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })),
      stored,
    );

    const results = compare(title, repository, 1, steps);
    const ratioOf = (...names) =>
      names.reduce((sum, name) => sum + results[name].seconds, 0) / results['build once'].seconds;
    target(`${title}: snapshot and synth over building once`, ratioOf('snapshot, empty cache', 'synth'), 2);
    for (const name of ['--check, before the sync', '--check, after the sync'])
      target(`${title}: ${name}, over building once`, ratioOf(name), 0.25);
    target(
      `${title}: holding all over delivering all`,
      ratioOf('synth, empty cache, all held') / ratioOf('synth, empty cache'),
      1,
    );
    return results;
  } finally {
    await cluster.stop();
  }
}

const PARTS = {
  peers() {
    const small = generate(100, ['json', 'documents']);
    small.run(3, {
      trueup: small.trueup(FROM_JSON),
      kyverno: small.kyverno,
      kustomize: small.kustomize,
      opa: small.opa,
      'JSON.parse': small.parseJson,
    });

    const { run, trueup, kyverno, opa, parseJson, parseYaml } = generate(1000, ['json', 'documents', 'yaml']);
    const json = run(5, { trueup: trueup(FROM_JSON), kyverno, opa, 'JSON.parse': parseJson });
    target("11,000: Kyverno's time over trueup's", json.kyverno.seconds / json.trueup.seconds, 13, true);
    const yaml = run(3, { trueup: trueup(['--state=list.yaml']), 'js-yaml': parseYaml }, ' as YAML');
    target("11,000 as YAML: time over js-yaml's", yaml.trueup.seconds / yaml['js-yaml'].seconds, 2);
  },

  size() {
    const { run, trueup, opa, parseJson } = generate(10_000, ['json']);
    const large = run(3, { trueup: trueup(FROM_JSON), opa, 'JSON.parse': parseJson });
    target("110,000: time over JSON.parse's", large.trueup.seconds / large['JSON.parse'].seconds, 2.5);
    target("110,000: memory over JSON.parse's", large.trueup.megabytes / large['JSON.parse'].megabytes, 1.3);
    target("110,000: time over OPA's", large.trueup.seconds / large.opa.seconds, 1);

    const limit = generate(50_000, ['json']);
    const largest = limit.run(1, { trueup: limit.trueup(FROM_JSON) });
    target('550,000: memory in GB', (largest.trueup.megabytes * 2 ** 20) / 1e9, 2);
    target('550,000: time over that for 110,000', largest.trueup.seconds / large.trueup.seconds, 6);
  },

  growth() {
    const hundred = Array.from({ length: 100 }, (_, i) => ({ ...POLICIES[i % 3], name: `policy-${i}` }));
    const cases = {
      'all broken': [{ brokenEvery: 1 }],
      'one namespace': [{ perNamespace: Number.POSITIVE_INFINITY }],
      '100 policies': [{}, { policies: hundred }],
      'second run': [{}, { isSecondRun: true }],
    };
    for (const [name, [shape, options]] of Object.entries(cases)) {
      const [small, large] = [1000, 10_000].map((databases) => {
        const { run, trueup } = generate(databases, ['json'], shape);
        const first = options?.isSecondRun && { 'trueup, first': trueup(FROM_JSON) };
        return run(1, { ...first, trueup: trueup(FROM_JSON, options) }, `, ${name}`).trueup.seconds;
      });
      target(`${name}: time for 110,000 over that for 11,000`, large / small, 11);
    }
  },

  helm() {
    const repository = join(folder, 'helm');
    const { helm, cold, warm, complying } = helmContestants(repository, 100);
    // The warm run follows the cold one, whose cache it uses.
    const runs = { 'trueup, empty cache': cold, 'trueup, warm cache': warm, 'trueup, all comply': complying };
    const results = compare('100 Helm apps', repository, 3, { 'helm template': helm, ...runs });
    const ratioOf = (name) => results[`trueup, ${name}`].seconds / results['helm template'].seconds;
    for (const [name, limit] of Object.entries({ 'empty cache': 6, 'warm cache': 0.5, 'all comply': 0.5 }))
      target(`100 Helm apps, ${name}: time over that of rendering each once`, ratioOf(name), limit);
  },

  async company() {
    const amounts = (process.env.TRUEUP_RELEASES ?? '100,1000').split(',').map(Number);
    const [small, large] = [await timeCompany(amounts[0]), amounts[1] && (await timeCompany(amounts[1]))];
    if (!large) return;
    for (const measure of ['seconds', 'megabytes']) {
      const growths = Object.keys(small)
        .filter((name) => name !== 'build once' && name !== SPLIT)
        .map((name) => large[name][measure] / small[name][measure]);
      target(`Releases: the most that any command's ${measure} grow by`, Math.max(...growths), amounts[1] / amounts[0]);
    }
    target(
      'Releases: what propose with a split grows by',
      large[SPLIT].seconds / small[SPLIT].seconds,
      amounts[1] / amounts[0],
    );
  },

  async rehearsal() {
    const { plan, upgrade } = compare('500 nodes', folder, 3, rehearsalsOf(folder, 500));
    target("Upgrade of 500 nodes: time over plan's", upgrade.seconds / plan.seconds, 2);

    const timeUpgrade = (title, ...cluster) =>
      compare(title, folder, 1, { upgrade: rehearsalsOf(folder, ...cluster).upgrade }).upgrade;
    timeUpgrade('500 nodes, 95% full', 500, { fullness: 0.95 });
    timeUpgrade('500 nodes, one namespace', 500, { perNamespace: Number.POSITIVE_INFINITY });
    timeUpgrade('500 nodes, local volumes', 500, { hasLocalDisks: true });
    timeUpgrade('500 nodes, 5,000 replicas', 500, { hugeReplicas: 5000 });
    const largest = timeUpgrade('5,000 nodes', 5000);
    target('Upgrade of 5,000 nodes: time over that of 500', largest.seconds / upgrade.seconds, 12);
    target('Upgrade of 5,000 nodes: memory in GB', (largest.megabytes * 2 ** 20) / 1e9, 2);

    const cluster = await newControlPlane();
    try {
      const seconds = await timeScheduler(await cluster.start({ controllers: false }), 500);
      console.log(`| 500 nodes | kube-scheduler | ${seconds.toFixed(0)} s | | |`);
      target("Upgrade of 500 nodes: kube-scheduler's time over trueup's", seconds / upgrade.seconds, 20, true);
    } finally {
      await cluster.stop();
    }
  },

  async audit() {
    const titleOf = (nodes) => `${nodes.toLocaleString('en')} nodes`;
    const timeExport = (nodes, rounds) =>
      compare(titleOf(nodes), folder, rounds, { 'trueup audit': auditOfExport(folder, nodes) })['trueup audit'].seconds;
    const small = timeExport(NODES, 3);
    target('Audit: time for ten times the objects', timeExport(10 * NODES, 1) / small, 11);

    await onControlPlane(async (cluster) => {
      await load(cluster, [...estate(NODES)]);
      const scanners = Object.entries(scannersOf(cluster.kubeconfig)).map(([name, command]) => [name, { command }]);
      const trueup = auditOf(NODES, `--kubeconfig=${cluster.kubeconfig}`);
      const { trueup: own, ...others } = compare(`${titleOf(NODES)}, live`, folder, 1, {
        trueup,
        ...Object.fromEntries(scanners),
      });
      const fastest = Math.min(...Object.values(others).map(({ seconds }) => seconds));
      if (scanners.length > 0)
        target("Audit, live: the faster scanner's time over trueup's", fastest / own.seconds, 2, true);
    });
  },

  async findings() {
    tables.push(await onControlPlane((cluster) => compareFindings(cluster, folder)));
  },

  async live() {
    const cluster = await newControlPlane();
    try {
      await cluster.start({ controllers: false });
      // The server gives each claim a uid of its own.
      const objects = JSON.parse(
        JSON.stringify([...fleet(1000)], (key, value) =>
          key === 'uid' || key === 'resourceVersion' || key === 'ownerReferences' ? undefined : value,
        ),
      );
      const namespaces = new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []));
      const owner = ({ metadata }) => ({
        apiVersion: 'apps/v1',
        kind: 'StatefulSet',
        name: metadata.labels.app,
        uid: metadata.labels.app,
        controller: true,
      });
      for (const pod of objects.filter(({ kind }) => kind === 'Pod')) pod.metadata.ownerReferences = [owner(pod)];
      cluster.create(
        [...namespaces].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })),
        objects,
      );

      const { run, trueup } = generate(1000, []);
      const kubeconfig = `--kubeconfig=${cluster.kubeconfig}`;
      const kubectl = {
        command: [
          'kubectl',
          kubeconfig,
          'get',
          'statefulsets,deployments,daemonsets,pods,pvc,pv,nodes',
          '-A',
          '-o',
          'json',
        ],
      };
      const live = run(3, { trueup: trueup([kubeconfig]), 'kubectl get': kubectl }, ', live');
      target("11,000, live: time over kubectl's", live.trueup.seconds / live['kubectl get'].seconds, 1);
    } finally {
      await cluster.stop();
    }
  },
};

console.log(
  `${cpus().length} × ${cpus()[0].model}, Node ${process.version}\n\n| Objects | Program | Time | CPU time | Peak memory |\n|---|---|---|---|---|`,
);
try {
  for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[part]();
} finally {
  rmSync(folder, { recursive: true });
}
console.log(`\n| Measure | Target | Result | |\n|---|---|---|---|\n${targets.join('\n')}`);

for (const table of tables) console.log(`\n${table}`);
