import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { database, statefulSet } from '../../../src/engine/testing/index.js';
import { blocksWith, exampleUnder } from '../../support/docs.ts';
import { databaseYaml, gitOpsProject } from '../../support/gitops.ts';
import { node } from '../../support/operated.ts';
import { agent, CONTAINERS, namesOf, reasonsOf } from '../../support/policies.ts';
import { listOf } from '../../support/project.ts';

const workload = (name, options) => statefulSet(name, { containers: CONTAINERS, ...options });
const released = (namespace) =>
  workload(namespace, { namespace, annotations: { 'meta.helm.sh/release-name': namespace } });
const routesOf = ({ changes }) => Object.fromEntries(changes.map(({ object, route }) => [object.name, route]));
const warningsOf = async (project) =>
  JSON.parse((await project.succeed('plan', '--format=json')).stdout).warnings.map(({ message }) => message);

async function destinationsOf(project, cluster) {
  await project.synth();
  const apps = Object.values(project.files(`manifests/${cluster}/sync`)).flatMap((text) => readKubernetesYaml(text));
  return new Set(apps.map(({ spec }) => spec.destination.name));
}

/** Each gets a project with those settings, and a policy that upgrades the agent. */
const CHECKS = {
  async 'docs/audit.md: The report'(project) {
    project.state(['cert-manager', 'shop'].map((namespace) => workload('db', { namespace, replicas: 1 })));
    const [{ findings, excepted }] = JSON.parse((await project.succeed('audit', '--format=json')).stdout).clusters;
    const single = findings.filter(({ check }) => check === 'single-replica');
    expect([single.map(({ object }) => object.namespace), excepted]).toEqual([['shop'], 1]);
  },
  async 'docs/ci.md: One for each team'(project) {
    project.state(['billing', 'lab', 'shop'].map((namespace) => workload('db', { namespace }))).commit();
    const { stdout } = await project.succeed('propose', '--dry-run');
    expect(stdout.match(/trueup\/\S+ \(\w+\)/g)).toEqual([
      'trueup/namespace/billing (open)',
      'trueup/namespace/lab (open)',
      'trueup/namespace/shop (queued)',
    ]);
  },
  async 'docs/controllers.md: Several clusters'(project) {
    project.state(workload('db')).write({ 'snapshots/staging.json': listOf(workload('db')) });
    expect(await destinationsOf(project, 'staging')).toEqual(new Set(['staging']));
    expect(await destinationsOf(project, 'prod')).toEqual(new Set([undefined]));
  },
  async 'docs/delivery.md: Routes'(project) {
    const plan = await project.state(released('billing'), released('shop')).plan();
    expect([routesOf(plan), reasonsOf(plan)]).toEqual([{ billing: 'overlay' }, { shop: 'helm-release' }]);
  },
  async 'docs/review.md: Will its pods come back?'(project) {
    project.write({ 'policies/policies.yaml': exampleUnder('docs/rules.md', 'nodePool') });
    project.state(database('db', { labels: { tier: 'database' } }), node('old', {}));
    expect(routesOf(await project.plan())).toEqual({ db: 'overlay' });
    expect(reasonsOf(await project.write({ 'trueup.yaml': null }).plan())).toEqual({ db: 'unschedulable' });
  },
  async 'docs/review.md: Exceptions'(project) {
    const { changes, excepted } = await project.state(workload('db'), workload('metrics')).plan();
    expect([changes, excepted].map(namesOf)).toEqual([['db'], ['metrics']]);
  },
  async 'docs/rollouts.md: Stages'(project) {
    project.state(workload('db'), workload('first', { labels: { canary: 'true' } }));
    const admitted = async (image) => {
      project.write({ 'snapshots/staging.json': listOf(workload('trial', { containers: { agent: image } })) });
      const { clusters } = JSON.parse((await project.succeed('plan', '--format=json')).stdout);
      return clusters.flatMap(({ changes }) => namesOf(changes));
    };
    expect(await admitted(CONTAINERS.agent)).toEqual(['trial']);
    expect(await admitted('registry.example.com/agent:2.0')).toEqual(['first']);
  },
  async 'docs/rollouts.md: Waves'(project) {
    const { changes, waiting } = await project.state([...'abcdef'].map((name) => workload(name))).plan();
    expect([changes, waiting].map(namesOf)).toEqual([[...'abcde'], ['f']]);
  },
  async 'docs/settings.md: trueup.yaml'(project) {
    const plan = await project.state(released('billing'), workload('a'), workload('b')).plan();
    expect([routesOf(plan), namesOf(plan.waiting)]).toEqual([{ billing: 'overlay', a: 'overlay' }, ['b']]);
    expect(await destinationsOf(project, 'prod')).toEqual(new Set(['prod']));
  },
  async 'docs/sources.md: Finding the app'(project) {
    expect(await warningsOf(project.state(workload('db')))).toEqual([
      '../warehouse is missing',
      '../platform-prod is missing',
      'vendor/app-template is missing',
    ]);
  },
  async 'docs/sources.md: sources'(project) {
    project.write({ 'deploy/legacy/db.yaml': databaseYaml() }).state(workload('db', { namespace: 'legacy' }));
    await project.synth();
    expect(project.read('deploy/legacy/db.yaml')).toBe(databaseYaml().replace('agent:1.0', 'agent:2.0'));
    expect(await warningsOf(project)).toEqual(
      ['apps/shop', 'apps/orders/values.yaml'].map(
        (path) => `the source ${path} is missing, or leads out of the repository`,
      ),
    );
  },
};

const blocks = blocksWith(
  'yaml',
  /^(sources|repositories|gitops|rollout|exceptions|takeOver|clusters|nodePools|pullRequests):/m,
);

it('all settings in the docs have their check here', () => {
  expect(blocks.map(({ place }) => place).sort()).toEqual(Object.keys(CHECKS).sort());
});

it.each(blocks.map(({ place, text }) => [place, text]))('%s: the settings have their effect', (place, text) =>
  CHECKS[place](gitOpsProject({}, parse(text)).policies(agent('2.0', { name: 'agent-version' }))),
);
