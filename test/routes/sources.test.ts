import { symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../src/kube/read-yaml.js';
import { boundClaim, statefulSet } from '../../src/testing/index.js';
import { tidbCluster } from '../support/operators.ts';
import {
  agent,
  CONTAINERS,
  DEDICATED,
  MAINTENANCE,
  podSpecOf,
  reasonsOf,
  retain,
  tolerate,
} from '../support/policies.ts';
import { listOf, newProject } from '../support/project.ts';
import { appliedByKubectl, edited, synced, trackedBy } from '../support/sync.ts';

const SOURCE = `# The shop's database.
apiVersion: v1
kind: Service
metadata: {name: db}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
      - name: db
        image: postgres:16
      - name: agent
        image: 'registry.example.com/agent:1.0'   # the sidecar
`;
const FILE = 'apps/shop/db.yaml';
const SHOP = { owner: 'shop', path: 'apps/shop' };
const bumped = SOURCE.replace('agent:1.0', 'agent:2.0');
const tracked = (options = {}) =>
  statefulSet('db', { containers: CONTAINERS, annotations: trackedBy('shop', 'db', options.namespace), ...options });
const shop = (files = {}, source = SHOP) =>
  newProject({ 'trueup.yaml': { sources: [source] }, [FILE]: SOURCE, ...files })
    .state(tracked())
    .policies(agent());

describe('plain YAML', () => {
  it.each(['\n', '\r\n'])('gets a one-line diff for an image, with line ends %j, and then settles', async (newline) => {
    const project = shop({ [FILE]: SOURCE.replaceAll('\n', newline) });
    expect((await project.trueup('synth', '--check')).stdout).toContain(`changed ${FILE}`);
    await project.synth();
    expect(project.read(FILE)).toBe(bumped.replaceAll('\n', newline));
    expect(project.manifests()).toEqual({});
    expect((await project.plan()).changes).toMatchObject([{ route: 'source', status: 'pending', restarts: 3 }]);

    await project
      .state(tracked({ containers: { ...CONTAINERS, agent: 'registry.example.com/agent:2.0' } }))
      .succeed('synth', '--check');
    expect((await project.plan()).changes).toEqual([]);
  });

  it('is corrected by what it says, since Git may be ahead', async () => {
    const ahead = `${SOURCE.replace('registry.example.com', 'mirror.example.com')}      tolerations:\n      - {key: spot, operator: Exists}\n`;
    const project = shop({ [FILE]: ahead })
      .state(tracked({ tolerations: [DEDICATED, MAINTENANCE] }))
      .policies(agent(), tolerate());
    await project.synth();
    expect(project.read(FILE)).toBe(
      `${ahead.replace('agent:1.0', 'agent:2.0')}      - key: maintenance\n        operator: Exists\n        effect: NoSchedule\n`,
    );
  });

  it.each([
    [
      'a shared anchor',
      SOURCE.replace("image: 'reg", "image: &agent 'reg").concat('      - {name: twin, image: *agent}\n'),
      /YAML anchor/,
    ],
    ['SOPS', `${SOURCE}sops: {mac: 'ENC[x]'}\n`, /SOPS/],
    ['a template', SOURCE.replace('postgres:16', '{{ .Values.image }}:{{ .Values.tag }}'), /no plain YAML|template/],
    ['a quoted template', SOURCE.replace('postgres:16', '"{{ .Values.image }}"'), /template/],
    ['a variable', SOURCE.replace('agent:1.0', `agent:\${AGENT_TAG}`), /variable/],
    ['UTF-16', Buffer.from(`\ufeff${SOURCE}`, 'utf16le'), /no plain YAML/],
  ])('with %s is never edited', async (_, text, message) => {
    const project = shop({ [FILE]: text });
    const before = project.files('apps');
    await project.synth();
    expect(project.files('apps')).toEqual(before);
    expect((await project.plan()).held).toMatchObject([
      { reason: 'other-app', message: expect.stringMatching(message) },
    ]);
  });

  it.each(['a path', 'a link'])('is not edited through %s that leaves the repository', async (way) => {
    const outside = newProject({ 'db.yaml': SOURCE });
    const project = shop(
      { [FILE]: null, 'apps/shop/README': '' },
      way === 'a path' ? { ...SHOP, path: outside.directory } : SHOP,
    );
    symlinkSync(outside.path('db.yaml'), project.path(FILE));
    await project.synth();
    expect(outside.read('db.yaml')).toBe(SOURCE);
    expect(reasonsOf(await project.plan())).toEqual({ db: 'other-app' });
  });

  it("takes an operator's resource and a pipeline's object, but not the volumes beside them", async () => {
    const tidb =
      'apiVersion: pingcap.com/v1alpha1\nkind: TidbCluster\nmetadata: {name: basic}\nspec:\n  pvReclaimPolicy: Delete\n';
    const project = shop({ 'apps/shop/tidb.yaml': tidb }, { match: { namespaces: ['default'] }, path: 'apps/shop' });
    project.state(
      appliedByKubectl(tracked({ annotations: {} })),
      tidbCluster('basic', { pvReclaimPolicy: 'Delete' }),
      boundClaim('data'),
    );
    await project.policies(agent(), retain(), { name: 'tidb', rule: 'tidbReclaimPolicy', policy: 'Retain' }).synth();
    expect(project.files('apps/shop')).toEqual({ 'db.yaml': bumped, 'tidb.yaml': tidb.replace('Delete', 'Retain') });
    expect(Object.keys(project.manifests())).toEqual(['default/volumes/persistentvolume_pv-default-data.yaml']);
  });

  it('gets what an overlay wrote, even if the file was exported with our annotations', async () => {
    const untracked = tracked({ annotations: {} });
    const stamp =
      "export default { name: 'stamp', match: { kinds: ['StatefulSet'] }, correct({ spec }) { spec.template.metadata.annotations = { stamp: 'one' }; } };";
    const project = shop({ 'policies/stamp.ts': stamp }).state(untracked);
    await project.synth();
    const [live] = synced(project, untracked);
    Object.assign(live.metadata.annotations, trackedBy('shop', 'db'));
    await project.write({ 'policies/stamp.ts': null }).state(live).synth();
    expect(project.read(FILE)).toBe(
      bumped.replace('{labels: {app: db}}', '{labels: {app: db}, annotations: { stamp: one }}'),
    );
    expect(project.manifests()).toEqual({});
  });

  it('waits for its wave', async () => {
    const project = shop({ 'trueup.yaml': { sources: [SHOP], rollout: { maxWorkloads: 1 } } });
    await project.state(tracked(), statefulSet('a', { containers: CONTAINERS })).synth();
    expect(project.read(FILE)).toBe(SOURCE);
  });
});

describe('a shared file', () => {
  const fleet = (files = {}) =>
    shop({ 'snapshots/staging.json': listOf(tracked()), ...files }, { ...SHOP, clusters: ['prod', 'staging'] });

  it('is edited if every cluster wants the value', async () => {
    const project = fleet();
    await project.synth();
    expect(project.read(FILE)).toBe(bumped);
  });

  it("takes the common policy, and holds staging's", async () => {
    const project = fleet().policies(agent(), tolerate(MAINTENANCE, { match: { clusters: ['staging'] } }));
    expect((await project.synth()).stdout).toMatch(/shared-source[\s\S]*also deploys cluster prod/);
    expect(project.read(FILE)).toBe(bumped);
  });

  it.each([
    [
      'the clusters want different values',
      () =>
        fleet().policies(
          ...['prod', 'staging'].map((name, i) => agent(`${i + 2}.0`, { name, match: { clusters: [name] } })),
        ),
      [],
    ],
    ['only one cluster is in the run', fleet, ['--cluster', 'staging']],
    [
      'it would get a patch for one cluster',
      () => fleet({ 'apps/shop/kustomization.yaml': { resources: ['db.yaml'], images: [] } }),
      [],
    ],
    [
      'it also deploys an unselected namespace',
      () =>
        shop()
          .state(tracked(), tracked({ namespace: 'other' }))
          .policies(agent('2.0', { match: { namespaces: ['other'] } })),
      [],
    ],
    ...[{}, { 'apps/shop/kustomization.yaml': { resources: ['db.yaml'], images: [] } }].map((files) => [
      `another owner deploys it, with ${Object.keys(files).length} kustomizations`,
      () => shop({ 'trueup.yaml': { sources: [SHOP, { ...SHOP, owner: 'twin' }] }, ...files }),
      [],
    ]),
    [
      'another owner has the same values file',
      () => {
        const sources = ['shop', 'twin'].map((owner) => ({
          owner,
          path: 'apps/values.yaml',
          values: { image: 'image' },
        }));
        return shop({ 'trueup.yaml': { sources }, 'apps/values.yaml': 'replicas: 1\n' }).state(
          tracked({ containers: { agent: 'agent:1.0' } }),
        );
      },
      [],
    ],
    [
      "another cluster's overlay builds on it",
      () => {
        const sources = [
          { ...SHOP, clusters: ['prod'] },
          { owner: 'shop', path: 'apps/eu', clusters: ['eu'] },
        ];
        return shop({
          'trueup.yaml': { sources },
          'apps/shop/kustomization.yaml': { resources: ['db.yaml'] },
          'apps/eu/kustomization.yaml': { resources: ['../shop'] },
        });
      },
      [],
    ],
  ])('is left alone if %s', async (_, make, flags) => {
    const project = make();
    const before = project.files('apps');
    await project.synth(...flags);
    expect(project.files('apps')).toEqual(before);
    expect(reasonsOf(await project.plan(...flags))).toEqual({ db: 'shared-source' });
  });

  it('has to list its clusters', async () => {
    expect(
      await shop({ 'snapshots/staging.json': listOf(tracked()) }).trueup('synth', '--cluster', 'prod'),
    ).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('trueup.yaml:2: the source apps/shop must list its clusters'),
    });
  });
});

describe('a patch', () => {
  const KUSTOMIZATION = 'apps/shop/kustomization.yaml';
  const kustomized = () => shop({ [KUSTOMIZATION]: 'resources: [db.yaml] # all\nimages:\n- name: postgres\n' });

  it('is listed in the kustomization once', async () => {
    const project = kustomized();
    await project.synth();
    await project.succeed('synth', '--check');
    expect(project.files('apps/shop')).toEqual({
      'db.yaml': SOURCE,
      'kustomization.yaml':
        'resources: [db.yaml] # all\nimages:\n- name: postgres\ntransformers:\n- ../../manifests/prod/patches/shop\n',
    });
  });

  it('has its line printed where there is no entry under sources', async () => {
    const plan = await shop({ 'trueup.yaml': null }).plan();
    expect(plan.steps).toEqual([
      expect.stringMatching(/Application shop .*\ntransformers:\n {2}- .*manifests\/prod\/patches\/shop$/),
    ]);
  });

  it('says that its object goes back when it leaves', async () => {
    const project = kustomized();
    await project.synth();
    expect((await project.policies().plan()).withdrawn).toMatchObject([
      { message: expect.stringContaining('goes back to what its source says') },
    ]);
    await project.synth();
    expect(Object.values(project.files('manifests/prod/patches')).flatMap(readKubernetesYaml)).toMatchObject([
      { resources: [] },
    ]);
  });

  it('that retains a volume never leaves', async () => {
    const [claim, volume] = boundClaim('data');
    volume.metadata.annotations = trackedBy('shop', volume.metadata.name, '', '/PersistentVolume');
    const project = kustomized().state(claim, volume).policies(retain());
    await project.synth();
    await project.policies().succeed('synth', '--check');
  });

  /** The object once its patch has been built and synced. */
  function patchedBy(project, object, change) {
    const [text] = Object.entries(project.files('manifests/prod/patches')).flatMap(([file, content]) =>
      file.includes('statefulset') ? [content] : [],
    );
    const { annotations } = readKubernetesYaml(readKubernetesYaml(text)[0].patch)[0].metadata;
    return edited(object, (copy) => {
      Object.assign(copy.metadata.annotations, annotations);
      podSpecOf(copy).containers[1].image = 'registry.example.com/agent:2.0';
      change?.(copy);
    });
  }
  const EXCEPTED = { sources: [SHOP], exceptions: [{ policy: 'agent', reason: 'pinned' }] };

  it.each([
    [
      'its source has a variable',
      (project) =>
        project.write({
          [KUSTOMIZATION]: 'resources: [db.yaml]\ntransformers: [../../manifests/prod/patches/shop]\n',
          [FILE]: SOURCE.replace('registry.example.com', '$REGISTRY'),
        }),
    ],
    [
      'it is excepted and its source could be edited',
      (project) =>
        project.write({
          'trueup.yaml': EXCEPTED,
          [KUSTOMIZATION]: 'resources: [db.yaml]\ntransformers: [../../manifests/prod/patches/shop]\n',
        }),
    ],
    [
      'it is excepted and the record is lost',
      (project) => project.write({ 'trueup.yaml': EXCEPTED, 'manifests/prod/record.json': null }),
    ],
    [
      'the state no longer tells its owner',
      (project, live) =>
        project.state(edited(live, ({ metadata }) => delete metadata.annotations['argocd.argoproj.io/tracking-id'])),
    ],
  ])('stays once it has worked, although %s', async (_, change) => {
    const project = kustomized();
    await project.synth();
    const [output, live] = [project.files(), patchedBy(project, tracked())];
    await change(project.state(live), live).synth();
    expect(project.files()).toEqual(output);
  });

  it('stays although its own label takes the object out of the match', async () => {
    const project = kustomized().policies(agent('2.0', { match: { labels: 'agent!=2.0' }, labels: { agent: '2.0' } }));
    await project.synth();
    await project
      .state(patchedBy(project, tracked(), ({ metadata }) => Object.assign(metadata.labels, { agent: '2.0' })))
      .succeed('synth', '--check');
  });

  it('gives way to an edit once the source can have all its fields', async () => {
    const project = kustomized();
    await project.synth();
    await project
      .write({ [KUSTOMIZATION]: 'resources: [db.yaml]\n' })
      .state(patchedBy(project, tracked()))
      .synth();
    expect([project.read(FILE), Object.keys(project.files('manifests/prod/patches'))]).toEqual([
      bumped,
      ['shop/kustomization.yaml'],
    ]);
    await project.succeed('synth', '--check');
  });

  it('leaves within a wave, and counts its restarts', async () => {
    const project = kustomized();
    await project.synth();
    project
      .state(patchedBy(project, tracked()), statefulSet('a', { containers: CONTAINERS }))
      .policies(agent('2.0', { match: { names: ['a'] } }));
    expect((await project.succeed('plan')).stdout).toContain('1 change, 6 pod restarts, 1 withdrawn');
    await project.write({ 'trueup.yaml': { sources: [SHOP], rollout: { maxWorkloads: 1 } } }).synth();
    expect(await project.plan()).toMatchObject({ withdrawn: [], waiting: [{ object: { name: 'db' } }] });
    expect(Object.keys(project.files('manifests/prod/patches'))).toHaveLength(2);
  });

  it('stops adding a toleration that the object has twice', async () => {
    const project = kustomized().policies(tolerate());
    await project.synth();
    await project.state(tracked({ tolerations: [MAINTENANCE, MAINTENANCE] })).synth();
    expect(project.read('manifests/prod/patches/shop/statefulset_default_db.yaml')).not.toContain(
      'ReplacementTransformer',
    );
  });

  it("does not take away one of the source's tolerations", async () => {
    const project = kustomized()
      .state(tracked({ tolerations: [DEDICATED] }))
      .policies({ name: 'remove', rule: 'tolerations', remove: [DEDICATED] });
    expect(reasonsOf(await project.plan())).toEqual({ db: 'cannot-remove' });
  });
});

describe('Helm values', () => {
  const VALUES = 'agent:\n  registry: mirror.example.com # ahead of the cluster\n  tag: "1.0"\n';
  const image = { registry: 'agent.registry', repository: 'agent.repository', tag: 'agent.tag' };
  const charted = (values) =>
    shop({ 'values.yaml': VALUES }, { owner: 'shop', path: 'values.yaml', values }).state(
      tracked({ labels: { 'helm.sh/chart': 'db-1.0.0' }, tolerations: [DEDICATED] }),
    );

  it('get the mapped keys, and only those that change', async () => {
    const project = charted({ 'containers[agent].image': image, tolerations: 'primary.tolerations' }).policies(
      agent(),
      tolerate(),
    );
    await project.synth();
    expect(project.read('values.yaml')).toContain(VALUES.replace('1.0', '2.0'));
    expect(readKubernetesYaml(project.read('values.yaml'))[0].primary).toEqual({
      tolerations: [DEDICATED, MAINTENANCE],
    });
    await project.succeed('synth', '--check');
  });

  it('get no toleration that the object has from elsewhere', async () => {
    const project = charted({ tolerations: 'tolerations' })
      .write({ 'values.yaml': 'tolerations: []\n' })
      .policies(tolerate(DEDICATED));
    await project.synth();
    expect(project.read('values.yaml')).toBe('tolerations: []\n');
  });

  it('hold what is not mapped, with the change and how to map it', async () => {
    const plan = await charted({ 'containers[agent].image': image }).policies(agent(), tolerate()).plan();
    expect(plan.changes[0].fields).toMatchObject([{ to: 'mirror.example.com/agent:2.0' }]);
    expect(plan.held).toMatchObject([
      {
        reason: 'unmapped-value',
        fields: [{ to: [DEDICATED, MAINTENANCE] }],
        message: expect.stringContaining('values: { tolerations: KEY }'),
      },
    ]);
  });
});
