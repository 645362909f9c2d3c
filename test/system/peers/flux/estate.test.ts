import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { expect, it, onTestFinished } from 'vitest';
import { readKubernetesYaml } from '../../../../src/core/kube/read-yaml.js';
import { scripted } from '../../../support/gitops.ts';
import {
  AGENT_IMAGE,
  agent,
  DEDICATED,
  MAINTENANCE,
  namesOf,
  reasonsOf,
  TEMPLATE_TOLERATIONS,
  tolerate,
} from '../../../support/policies.ts';
import { newProject } from '../../../support/project.ts';
import { databaseChart } from '../../cluster/lab/estate.ts';
import { changedFields, eventually, serveCharts } from '../../cluster/lab/index.ts';
import { expectBuiltAsApplied } from '../../cluster/lab/judge.ts';
import { BUNDLE_FILES, fluxEstateFiles, LONG_NAMESPACE, WAREHOUSE_FILES } from './estate.ts';
import { describeOnFlux } from './suite.ts';

/** No chart has a value for the grace period, so that takes a post-renderer. */
const GRACE = scripted('grace', "if (object.metadata.namespace === 'estate') pod.terminationGracePeriodSeconds = 120;");
const CORRECTED = {
  [AGENT_IMAGE]: 'registry.example.com/agent:2.0',
  [TEMPLATE_TOLERATIONS]: [MAINTENANCE],
  'spec.template.spec.terminationGracePeriodSeconds': 120,
};
const KUSTOMIZATIONS = [
  'plain',
  'overlay',
  'variables',
  'included',
  'warehouse',
  'bundle',
  'bucket',
  'generated',
  'replaced-image',
];
const RELEASES = [
  'helm-repository',
  'oci-helm-repository',
  'oci-repository',
  'helm-chart',
  'values-files',
  'values-from',
  'target-path',
];
/** Each database has its app's name. */
const CHANGES = {
  ...Object.fromEntries([...KUSTOMIZATIONS, ...RELEASES].map((name) => [name, CORRECTED])),
  overrides: {
    ...CORRECTED,
    [AGENT_IMAGE]: 'mirror.example.com/agent:2.0',
    [TEMPLATE_TOLERATIONS]: [DEDICATED, MAINTENANCE],
  },
  pinned: {},
};

// The controllers start after the chart servers, whose certificate they have to trust.
const env = {};
const charts = {};

function estateSuite(lab) {
  const { cluster, controller: flux } = lab;
  const databasesIn = (namespace) =>
    Object.fromEntries(cluster.list('statefulsets', namespace).map((one) => [one.metadata.name, one]));

  async function deployEstate() {
    await flux.startArtifactGenerators();
    await cluster.namespace('sandbox');
    await cluster.namespace(LONG_NAMESPACE);
    // The controllers run outside the cluster here. Their Deployments only tell their versions.
    const installed = readKubernetesYaml(cluster.run('flux', ['install', '--export']));
    for (const one of installed.filter((object) => object?.kind === 'Deployment'))
      cluster.create({ ...one, spec: { ...one.spec, replicas: 0 } });
    const project = await lab.project('estate');
    const [warehouse, bundle] = [newProject(WAREHOUSE_FILES), newProject(BUNDLE_FILES)];
    const workerData = { bundle: bundle.directory, bucket: project.directory };
    const server = new Worker(new URL('./folder-server.worker.js', import.meta.url), { workerData });
    onTestFinished(() => server.terminate());
    const published = `127.0.0.1:${(await once(server, 'message'))[0]}`;
    const addresses = { warehouse: flux.repoUrlOf(warehouse), bundle: `oci://${published}/bundle`, bucket: published };

    Object.assign(project.env, env);
    warehouse.commit();
    project.write(fluxEstateFiles({ repoURL: project.repoURL, charts, ...addresses })).commit();
    project.git('tag', 'v1');
    flux.deploy(project, 'root', undefined, { path: 'flux' });
    const repositories = [
      { url: addresses.warehouse, path: warehouse.directory },
      { url: addresses.bundle, path: bundle.directory },
    ];
    async function merge() {
      warehouse.commit();
      project.commit();
      await flux.fetch(project);
      await flux.refreshSources();
      await project.merge();
    }
    await eventually(() => expect(Object.keys(databasesIn('estate')).sort()).toEqual(Object.keys(CHANGES).sort()));
    await merge();
    return { project, repositories, merge, others: () => [warehouse.files('deploy'), bundle.files('.')] };
  }

  it('is corrected in one run, and that is undone', async () => {
    const { project, repositories, merge, others } = await deployEstate();
    const [start, othersBefore] = [project.git('rev-parse', 'HEAD'), others()];
    const [before, unselected] = [databasesIn('estate'), databasesIn('sandbox').overlay];
    const changes = () =>
      Object.fromEntries(
        Object.entries(databasesIn('estate')).map(([name, now]) => {
          // A chart in Git has the commit in its version.
          const { 'metadata.labels["helm.sh/chart"]': _, ...fields } = changedFields(before[name], now);
          return [name, fields];
        }),
      );

    await project.policies(agent(), tolerate()).write(GRACE).succeed('snapshot');
    const elsewhere = ['warehouse', 'included', 'bundle', 'bucket'].map((name) => [name, 'other-repository']);
    expect(reasonsOf(await project.plan())).toEqual({ ...Object.fromEntries(elsewhere), pinned: 'other-app' });

    await project.settings({ repositories, sources: [{ owner: 'bucket', path: 'apps/bucket' }] }).succeed('snapshot');
    await expectBuiltAsApplied(project, cluster, 'estate', { except: ['pinned'] });
    await expectBuiltAsApplied(project, cluster, LONG_NAMESPACE);
    const plan = await project.plan();
    expect(reasonsOf(plan), JSON.stringify(plan.held)).toEqual({ pinned: 'other-app' });
    expect(namesOf(plan.changes).sort()).toEqual([...KUSTOMIZATIONS, ...RELEASES, 'overrides'].sort());
    await project.synth();
    expect(project.git('status', '--porcelain', 'charts', 'apps/overlay/base', 'apps/overlay/sandbox')).toBe('');
    expect((await project.succeed('verify')).stdout).toContain('only the planned fields would change');

    await merge();
    await eventually(() => expect(changes()).toEqual(CHANGES));
    expect(changedFields(unselected, databasesIn('sandbox').overlay)).toEqual({});
    await project.succeed('snapshot');
    await expectBuiltAsApplied(project, cluster, 'estate', { except: ['pinned'] });
    await project.synth('--check');
    expect((await project.plan()).changes).toEqual([]);

    await project.write({ policies: null }).succeed('undo', 'agent', 'grace', 'tolerate-maintenance');
    expect(project.git('diff', start, '--', 'apps', 'charts', 'flux', 'values')).toBe('');
    expect(others()).toEqual(othersBefore);
    await project.succeed('verify');
    await merge();
    await eventually(() => expect(Object.values(changes())).toEqual(Object.keys(CHANGES).map(() => ({}))));
  });
}

describeOnFlux('an estate with every kind of Flux source', estateSuite, {
  programs: ['source-watcher'],
  env,
  async prepare() {
    Object.assign(charts, await serveCharts([databaseChart()]));
    Object.assign(env, charts.env);
    return () => charts.stop();
  },
});
