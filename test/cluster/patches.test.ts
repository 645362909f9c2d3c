import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../src/kube/read-yaml.js';
import { statefulSet } from '../../src/testing/index.js';
import {
  agent,
  agentImageOf,
  CONTAINERS,
  DEDICATED,
  MAINTENANCE,
  podSpecOf,
  SPOT,
  tolerate,
} from '../support/policies.ts';
import { newProject } from '../support/project.ts';
import { trackedBy } from '../support/sync.ts';
import { chartFiles, statefulSetManifest } from './lab/index.ts';

function run(project, program, ...args) {
  return readKubernetesYaml(
    execFileSync(program, args, { cwd: project.directory, env: project.env, encoding: 'utf8', stdio: 'pipe' }),
  );
}

const fluxLabels = (controller, name) => ({
  [`${controller}.toolkit.fluxcd.io/name`]: name,
  [`${controller}.toolkit.fluxcd.io/namespace`]: 'shop',
});

/** What Flux would apply for the folder `apps/shop`. */
function fluxBuild(project) {
  const spec = {
    path: './apps/shop',
    interval: '1m',
    prune: true,
    sourceRef: { kind: 'GitRepository', name: 'flux-system' },
  };
  project.write({
    'flux.yaml': {
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata: { name: 'shop', namespace: 'flux-system' },
      spec,
    },
  });
  return run(
    project,
    'flux',
    'build',
    'kustomization',
    'shop',
    '--path=apps/shop',
    '--kustomization-file=flux.yaml',
    '--dry-run',
  );
}

describe('a Kustomize patch', () => {
  const source = (podSpec) => statefulSetManifest('db', undefined, { podSpec });

  async function patched(policies, live = {}, files = {}) {
    const project = newProject({
      'trueup.yaml': { gitops: { controller: 'flux' }, sources: [{ owner: 'shop', path: 'apps/shop' }] },
      'apps/shop/kustomization.yaml': {
        resources: ['db.yaml'],
        namePrefix: 'eu-',
        namespace: 'shop',
        images: [{ name: 'registry.example.com/agent', newTag: '1.0' }],
      },
      'apps/shop/db.yaml': source(),
      ...files,
    });
    project.state(
      statefulSet('eu-db', {
        namespace: 'shop',
        labels: fluxLabels('kustomize', 'shop'),
        containers: CONTAINERS,
        ...live,
      }),
    );
    await project.policies(...policies).synth();
    return project;
  }
  const buildWith = (project, podSpec) => fluxBuild(project.write({ 'apps/shop/db.yaml': source(podSpec) }))[0];

  it('works under namePrefix, namespace and images, and finds a container that has moved', async () => {
    const project = await patched([agent()]);
    const [db, sidecar] = podSpecOf(source()).containers;
    const built = buildWith(project, { containers: [{ name: 'proxy', image: 'proxy:1' }, db, sidecar] });
    expect(podSpecOf(built).containers.map(({ image }) => image)).toEqual([
      'proxy:1',
      'postgres:16',
      'registry.example.com/agent:2.0',
    ]);
  });

  it('fails the build rather than bring back a container that the source has dropped', async () => {
    const project = await patched([agent()]);
    expect(() => buildWith(project, { containers: [podSpecOf(source()).containers[0]] })).toThrow(/agent/);
  });

  const EVICTED = { key: 'example.com/flaky', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 60 };
  const GPU = { key: 'gpu', operator: 'Equal', value: 'true', effect: 'NoSchedule' };
  const OTHER_TEAM = { ...DEDICATED, value: 'web' };
  it.each([
    ['no list', EVICTED, undefined, [EVICTED]],
    ['an empty list', DEDICATED, [], [DEDICATED]],
    [
      'others',
      MAINTENANCE,
      [DEDICATED, OTHER_TEAM, { operator: 'Exists', effect: 'NoExecute' }],
      [DEDICATED, OTHER_TEAM, { operator: 'Exists', effect: 'NoExecute' }, MAINTENANCE],
    ],
    ['the same', MAINTENANCE, [MAINTENANCE, SPOT], [MAINTENANCE, SPOT]],
    ['one with the same key', DEDICATED, [OTHER_TEAM], [OTHER_TEAM]],
    ['others, beside a value that looks like a boolean', GPU, [SPOT], [SPOT, GPU]],
  ])('neither hides nor duplicates a toleration when the source gains %s', async (_, ours, gained, expected) => {
    const project = await patched([tolerate(ours, { name: 'tolerate' })]);
    expect(podSpecOf(buildWith(project, { tolerations: gained })).tolerations).toEqual(expected);
  });

  it('adds a toleration beside one of the source that has its key', async () => {
    const project = await patched([tolerate(DEDICATED)], { tolerations: [OTHER_TEAM] });
    expect(podSpecOf(buildWith(project, { tolerations: [OTHER_TEAM] })).tolerations).toEqual([OTHER_TEAM, DEDICATED]);
  });

  it('keeps the order of containers and variables when it merges into one', async () => {
    const env = [{ name: 'HOST', value: 'db' }];
    const containers = podSpecOf(source()).containers.map((container) => ({ ...container, env }));
    const policy = `export default { name: 'url', match: { kinds: ['StatefulSet'] }, correct({ spec }) {
      const { env } = spec.template.spec.containers[1];
      if (env.length === 1) env.push({ name: 'RETRY', value: '0644' }); } };`;
    const project = await patched([], { podSpec: { containers } }, { 'policies/url.ts': policy });
    expect(podSpecOf(buildWith(project, {})).containers.map(({ env }) => env)).toEqual([
      undefined,
      [{ name: 'RETRY', value: '0644' }],
    ]);
    const built = buildWith(project, { containers });
    expect(podSpecOf(built).containers).toEqual([
      containers[0],
      { ...containers[1], env: [...env, { name: 'RETRY', value: '0644' }] },
    ]);
  });

  it.each([[[0]], [[1]], [[0, 2]], [[1, 3]], [[1, 2]], [[2, 3]], [[0, 1, 2, 3]]])(
    'keeps the order of init containers when it merges into %j',
    async (chosen) => {
      const initContainers = [...'abcd'].map((name) => ({ name, image: 'init:1' }));
      const policy = `export default { name: 'tty', match: { kinds: ['StatefulSet'] }, correct({ spec }) {
      for (const i of [${chosen}]) spec.template.spec.initContainers[i].tty = true; } };`;
      const built = buildWith(await patched([], { podSpec: { initContainers } }, { 'policies/tty.ts': policy }), {
        initContainers,
      });
      expect(podSpecOf(built).initContainers).toEqual(
        initContainers.map((one, i) => ({ ...one, tty: chosen.includes(i) || undefined })),
      );
    },
  );

  it('tells namesakes in several namespaces apart', async () => {
    const namespaces = ['a', 'b', 'default', 'unselected'];
    const project = newProject({
      'trueup.yaml': { sources: [{ owner: 'shop', path: 'apps/shop' }] },
      'apps/shop/kustomization.yaml': { resources: namespaces },
      'apps/base/db.yaml': statefulSetManifest('db'),
      'apps/base/kustomization.yaml': { resources: ['db.yaml'] },
      ...Object.fromEntries(
        namespaces.map((namespace) => [
          `apps/shop/${namespace}/kustomization.yaml`,
          { resources: ['../../base'], namespace },
        ]),
      ),
    });
    project.state(
      namespaces.map((namespace) => statefulSet('db', { namespace, labels: fluxLabels('kustomize', 'shop') })),
    );
    await project.policies(tolerate(MAINTENANCE, { match: { namespaces: ['a', 'b'] } })).synth();
    expect(
      fluxBuild(project)
        .filter(Boolean)
        .map((built) => podSpecOf(built).tolerations),
    ).toEqual([[MAINTENANCE], [MAINTENANCE], undefined, undefined]);
  });

  it('leaves a valid folder when its last patch goes', async () => {
    const project = await patched([agent()]);
    await project.policies().synth();
    expect(agentImageOf(fluxBuild(project)[0])).toBe('registry.example.com/agent:1.0');
  });
});

describe('a post-renderer on a HelmRelease', () => {
  const own = { kustomize: { images: [{ name: 'postgres', newTag: '16.4' }] } };

  /** As helm-controller does it: each post-renderer is a Kustomize build of what came before. */
  function render(project, postRenderers, tolerations) {
    let objects = run(
      project,
      'helm',
      'template',
      'db',
      'chart',
      `--set-json=primary.tolerations=${JSON.stringify(tolerations)}`,
    );
    for (const { kustomize } of postRenderers) {
      project.write({
        'render/all.json': objects[0],
        'render/kustomization.yaml': { resources: ['all.json'], ...kustomize },
      });
      objects = run(project, 'kustomize', 'build', 'render');
    }
    return podSpecOf(objects[0]);
  }

  it.each([
    [
      'a release with its own, and a chart with tolerations',
      [own],
      [DEDICATED],
      [DEDICATED, SPOT],
      [DEDICATED, SPOT, MAINTENANCE],
    ],
    ['a release and a chart with none', undefined, undefined, [], [MAINTENANCE]],
    ['a chart that gains a toleration', undefined, undefined, [SPOT], [MAINTENANCE, SPOT]],
    ['a chart that gains ours', undefined, undefined, [MAINTENANCE], [MAINTENANCE]],
  ])('corrects %s', async (_, postRenderers, live, later, expected) => {
    const release = {
      apiVersion: 'helm.toolkit.fluxcd.io/v2',
      kind: 'HelmRelease',
      metadata: { name: 'db', namespace: 'shop' },
      spec: { interval: '1m', postRenderers },
    };
    const project = newProject({
      ...chartFiles('chart'),
      'trueup.yaml': { gitops: { controller: 'flux' }, sources: [{ owner: 'db', path: 'apps/shop' }] },
      'apps/shop/kustomization.yaml': { resources: ['release.yaml'] },
      'apps/shop/release.yaml': release,
    });
    project.state(
      statefulSet('db', {
        namespace: 'shop',
        labels: fluxLabels('helm', 'db'),
        containers: CONTAINERS,
        tolerations: live,
      }),
    );
    await project.policies(agent(), tolerate()).synth();

    const built = fluxBuild(project)[0].spec.postRenderers;
    expect(built.slice(0, -1)).toEqual(postRenderers ?? []);
    const pod = render(project, built, later);
    expect(pod.containers.map(({ image }) => image)).toEqual([
      postRenderers ? 'postgres:16.4' : 'postgres:16',
      'registry.example.com/agent:2.0',
    ]);
    expect(pod.tolerations).toEqual(expected);
  });
});

it('holds a values edit with which the chart would change more than the correction', async () => {
  const values = { 'containers[agent].image': { tag: 'agent.tag' } };
  const project = newProject({
    ...chartFiles('chart'),
    'trueup.yaml': { sources: [{ owner: 'db', path: 'chart', values }] },
  });
  project.state(statefulSet('db', { containers: CONTAINERS, annotations: trackedBy('db', 'db') })).policies(agent());
  expect((await project.plan()).held).toEqual([]);

  const file = 'chart/templates/statefulset.yaml';
  project.write({ [file]: project.read(file).replace('{{ .Values.image }}', 'postgres:{{ .Values.agent.tag }}') });
  expect((await project.plan()).held).toMatchObject([
    { message: expect.stringContaining('would also change spec.template.spec.containers[db].image') },
  ]);
});
